// A cluster with no server, in which passes store their record and scale workloads.
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { preview } from "../../shared/engine/index.ts";
import { keyOf } from "../../shared/kubernetes/objects/object.ts";
import { scriptedClient } from "./scripted-client.ts";
import { NOW } from "./snapshots.ts";
import { jsonClone } from "../../shared/util/json.ts";
import { writeStored } from "../../cli/access/write-stored.ts";

export class MemoryCluster {
  now = NOW;
  /** The reason of each wake so far. */
  wakes = [];
  #objects = new Map();
  #store = async (_, manifest) => this.apply(jsonClone(manifest));
  #client = Object.assign(scriptedClient(), {
    apply: this.#store,
    create: this.#store,
    replace: this.#store,
    delete: async (_, object) => void this.#objects.delete(keyOf(object)),
  });

  constructor(objects) {
    for (const object of objects) this.apply(object);
  }

  apply(object) {
    const generation = (this.#objects.get(keyOf(object))?.metadata.generation ?? 0) + 1;
    const stored = {
      ...object,
      metadata: { ...object.metadata, resourceVersion: undefined, uid: keyOf(object), generation },
    };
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
      const stores = decision.storage.record ?? decision.storage.reports.size > 0;
      if (stores) await writeStored(this.#client, decision.snapshot.stored, decision.content);
      else if (scalings.length === 0) return;
      for (const { live, replicas, change } of stores ? scalings.filter((one) => one.replicas) : scalings) {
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
