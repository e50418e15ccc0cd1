// A cluster with no server, in which passes store their record and scale workloads.
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { preview } from "../../shared/engine/index.ts";
import { keyOf } from "../../shared/kubernetes/objects/object.ts";
import { scriptedClient } from "./scripted-client.ts";
import { NOW } from "./snapshots.ts";
import { jsonClone } from "../../shared/util/json.ts";
import { writeStored } from "../../cli/access/write-stored.ts";
import { countOf, sleeperOfKey, withCount } from "../../shared/api/sleep.ts";

export class MemoryCluster {
  now = NOW;
  /** The reason of each wake so far. */
  wakes = [];
  /** Each scaling so far, as `wake name` or `sleep name`. */
  scalings = [];
  /** Whether a workload is ready as soon as it is scaled. */
  startsAtOnce = true;
  /** The kinds that cannot be listed. */
  unlistable = [];
  /** The last preview. */
  report;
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

  /** `writer` is the field manager that then has its count. */
  apply(object, writer?) {
    const before = this.#objects.get(keyOf(object))?.metadata;
    const metadata = {
      creationTimestamp: before?.creationTimestamp ?? new Date(this.now).toISOString(),
      ...object.metadata,
      resourceVersion: undefined,
      uid: keyOf(object),
      generation: (before?.generation ?? 0) + 1,
      ...(writer && { managedFields: [{ manager: writer, fieldsV1: { "f:spec": { "f:replicas": {} } } }] }),
    };
    this.#objects.set(keyOf(object), { ...object, metadata });
    return this.get(object);
  }

  get(object) {
    return this.#objects.get(keyOf(object));
  }

  remove(object) {
    this.#objects.delete(keyOf(object));
  }

  scale(object, count, writer?) {
    this.apply({ ...withCount(this.get(object), count), status: undefined }, writer);
    if (this.startsAtOnce) this.makeReady(object);
  }

  makeReady(object) {
    const live = this.get(object);
    const counts = ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"].map((field) => [
      field,
      countOf(live),
    ]);
    if (live.kind !== "CronJob")
      live.status = { ...Object.fromEntries(counts), observedGeneration: live.metadata.generation };
  }

  reader() {
    const reader = overlayReader(emptyReader(this.now), [...this.#objects.values()]);
    const list = async (query, pick) =>
      this.unlistable.includes(query.type.kind)
        ? { items: [], state: "failed", message: "500" }
        : reader.list(query, pick);
    return { ...reader, list };
  }

  /** A pass, the time, and another pass. */
  async wait(ms) {
    await this.pass();
    this.now += ms;
    await this.pass();
  }

  /** It is killed once it has made `limit` scalings. */
  async pass(limit = Infinity) {
    const last = this.scalings.length + limit;
    for (let round = 0; round < 20; round++) {
      const { decision, report } = await preview(this.reader());
      this.report = report;
      const scalings = decision.steps.filter(({ replicas }) => replicas !== undefined);
      const stores = decision.storage.record ?? decision.storage.reports.size > 0;
      if (stores) await writeStored(this.#client, decision.snapshot.stored, decision.content);
      else if (scalings.length === 0) return;
      for (const { live, replicas, change } of stores ? scalings.filter((one) => one.replicas) : scalings) {
        if (this.scalings.length >= last) return;
        this.scale(live, replicas);
        this.scalings.push(`${change.action} ${live.metadata.name}`);
        if (replicas) this.wakes.push(change.reason);
      }
    }
    throw new Error("the pass did not come to rest");
  }

  /** The names of the workloads that run, or are not suspended. */
  running(namespace) {
    const all = [...this.#objects].filter(([key, one]) => sleeperOfKey(key) && countOf(one) > 0);
    return all
      .flatMap(([, { metadata }]) => (metadata.namespace === (namespace ?? metadata.namespace) ? metadata.name : []))
      .toSorted();
  }

  awake() {
    const running = [...this.#objects].filter(([, { kind, spec }]) => kind === "Deployment" && spec.replicas !== 0);
    return running.map(([key]) => key).toSorted();
  }
}
