import { whole, type Reader } from "./reader.ts";
import { groupBy, mapInParallel, sortedBy } from "../util/collections.ts";
import { objectOfWorkload, resourceOfWorkload, sleeperOfKey, type Workload } from "../api/sleep.ts";
import { refOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { NAMESPACES } from "../kubernetes/objects/resources.ts";
import { failedListIssues, mergeIssues, type Configuration, type ReadIssues } from "./state.ts";
import { declaredBy, type Declared } from "../features/feature.ts";

/** Each workload that a feature lists under `scaleToZero` or that we may have put to sleep. Any not `known` is read by name. */
export async function observeWorkloads(
  reader: Reader,
  configuration: Configuration & { declared?: readonly Declared[]; goneNamespaces?: ReadonlySet<string> },
  known: ReadonlyMap<string, KubeObject> = new Map(),
): Promise<ReadIssues & { workloads: Map<string, KubeObject | null>; goneNamespaces: Set<string> }> {
  const { features, declared = features.map(declaredBy), stored } = configuration;
  const goneNamespaces = new Set(configuration.goneNamespaces);
  const listed = declared.flatMap(({ key: id, workloads }) => [...workloads].map((key) => ({ key, id })));
  const remembered = Object.entries(stored.memory?.sleeping ?? {}).map(([key, { feature }]) => ({ key, id: feature }));
  const workloads = new Map<string, KubeObject | null>();
  const unread: typeof listed = [];
  for (const entry of [...listed, ...remembered]) {
    const live = known.get(entry.key);
    if (live && !goneNamespaces.has(live.metadata.namespace ?? "")) workloads.set(entry.key, live);
    else unread.push(entry);
  }
  const wanted = sortedBy(
    groupBy(unread, ({ key }) => key),
    ([key]) => key,
  );
  const reads = await mapInParallel(wanted, async ([key, group]) => {
    const workload = sleeperOfKey(key);
    if (!workload) {
      workloads.set(key, null);
      return [];
    }
    const { namespace } = workload;
    const found = goneNamespaces.has(namespace) ? null : await readWorkload(reader, workload);
    // The functions' Role goes with the namespace, so a read there may be refused rather than empty.
    const isMissing = found === null || typeof found === "string";
    if (isMissing && !goneNamespaces.has(namespace) && (await isGone(reader, namespace))) goneNamespaces.add(namespace);
    return [{ key, group, workload, found: isMissing && goneNamespaces.has(namespace) ? null : found }];
  });

  const issues: Partial<ReadIssues>[] = [];
  for (const { key, group, workload, found } of reads.flat()) {
    if (typeof found !== "string") workloads.set(key, found);
    else
      issues.push(
        failedListIssues(refOf(objectOfWorkload(workload)), `it could not be read: ${found}`, {
          features: group.map(({ id }) => id),
        }),
      );
  }
  return { ...mergeIssues(...issues), workloads, goneNamespaces };
}

/** The workload, null if there is none, or why that cannot be told. */
async function readWorkload(reader: Reader, workload: Workload): Promise<KubeObject | null | string> {
  const { namespace, name } = workload;
  const listing = await reader.list({ type: resourceOfWorkload(workload), namespace, name }, (object) =>
    object.metadata.deletionTimestamp ? undefined : object,
  );
  return listing.state === "failed" ? listing.message : (listing.items[0] ?? null);
}

async function isGone(reader: Reader, name: string): Promise<boolean> {
  const { state, items } = await reader.list({ type: NAMESPACES, name }, whole);
  return state === "complete" && items.every(({ metadata }) => metadata.deletionTimestamp);
}
