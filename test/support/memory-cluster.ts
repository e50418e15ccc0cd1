// A cluster with no server, in which passes store their record and scale workloads.
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { preview } from "../../shared/engine/index.ts";
import { keyOf } from "../../shared/kubernetes/objects/object.ts";
import { scriptedClient } from "./scripted-client.ts";
import { NOW } from "./snapshots.ts";
import { writeRecord } from "../../shared/writing/record.ts";

export class MemoryCluster {
  now = NOW;
  /** The reason of each wake so far. */
  wakes = [];
  #objects = new Map();
  #client = Object.assign(scriptedClient(), { apply: async (_, manifest) => this.apply(manifest) });

  constructor(objects) {
    for (const object of objects) this.apply(object);
  }

  apply(object) {
    const generation = (this.#objects.get(keyOf(object))?.metadata.generation ?? 0) + 1;
    const stored = { ...object, metadata: { ...object.metadata, uid: keyOf(object), generation } };
    this.#objects.set(keyOf(object), stored);
    return stored;
  }

  /** A pass, the time, and another pass. */
  async wait(ms) {
    await this.pass();
    this.now += ms;
    await this.pass();
  }

  async pass() {
    for (let round = 0; round < 20; round++) {
      const { decision } = await preview(overlayReader(emptyReader(this.now), [...this.#objects.values()]));
      const scalings = decision.steps.filter(({ replicas }) => replicas !== undefined);
      if (decision.record) await writeRecord(this.#client, decision.snapshot.stored, decision);
      else if (scalings.length === 0) return;
      for (const { live, replicas, change } of decision.record ? scalings.filter((one) => one.replicas) : scalings) {
        this.apply({ ...live, spec: { ...live.spec, replicas } });
        if (replicas) this.wakes.push(change.reason);
      }
    }
    throw new Error("the pass did not come to rest");
  }

  awake() {
    const running = [...this.#objects].filter(([, { kind, spec }]) => kind === "Deployment" && spec.replicas !== 0);
    return running.map(([key]) => key).toSorted();
  }
}
