import { isCronJob } from "../../api/sleep.ts";
import { namespaceOfUnit } from "../../api/unit-id.ts";
import { observeCallers } from "../callers/observe-callers.ts";
import { CallerSearch } from "../callers/search.ts";
import { observe, type Surveyed } from "../observe/observe.ts";
import { decide, type Decision } from "../plan/decide.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Means } from "../sources/source.ts";
import { gatherEvidence } from "../sources/verdicts.ts";
import type { Declared } from "../../features/feature.ts";
import { readPolicy } from "../../features/policy.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Reader } from "../../reading/reader.ts";
import { TrafficMeter } from "../../traffic/meter.ts";
import { sortedBy } from "../../util/collections.ts";

/** What `scan` asks beyond how things stand. The answers come from what it has read already, through the same judge. */

export async function underPolicy(
  reader: Reader,
  object: KubeObject,
  surveyed: Surveyed,
  meter?: TrafficMeter,
): Promise<Decision> {
  const policy = readPolicy(object);
  const { configuration } = surveyed;
  const policies = sortedBy([...configuration.policies.filter(({ id }) => id !== policy.id), policy], ({ id }) => id);
  const request = { dryRun: true, looksAhead: true };
  const snapshot = await observe(reader, {
    ...request,
    surveyed: { ...surveyed, configuration: { ...configuration, policies } },
  });
  const decision = decide(snapshot, request);
  const measure: Means["measure"] = meter && ((subjects) => meter.measure(subjects, snapshot.now));
  const evidence = await gatherEvidence(decision.inQuestion, { snapshot, reader, mode: decision.mode, measure });
  return evidence.length > 0 ? decide({ ...snapshot, evidence }, request) : decision;
}

/** The callers of the add-ons that a CronJob may bear on, as they would be if those followed their callers. */
export async function keptByCronJobs(
  reader: Reader,
  snapshot: Snapshot,
  search: CallerSearch,
  units: readonly Declared[],
): Promise<Snapshot["callers"]> {
  const scheduled = new Set(search.survey.workloads.flatMap(({ ref }) => (isCronJob(ref) ? ref.namespace : [])));
  const declared = units.flatMap((unit) => {
    const home = namespaceOfUnit(unit.id) ?? "";
    const callers = snapshot.callers.get(unit.key)?.callers.map(({ source }) => source.namespace) ?? [];
    const isNear = [home, ...callers].some((namespace) => scheduled.has(namespace));
    return isNear ? { ...unit, spec: { ...unit.spec, followCallers: true }, selected: new Set([home]) } : [];
  });
  return (await observeCallers(reader, { ...snapshot, declared }, { search })).callers;
}
