import { isAddOn, type AddOn } from "../../add-ons/add-on.ts";
import type { Calls } from "../../add-ons/callers.ts";
import type { FormerCallers } from "../../add-ons/possible-callers.ts";
import type { Warning } from "../../api/report.ts";
import { unitKeyOf, type UnitId } from "../../api/unit-id.ts";
import type { Verdict } from "../judge/graph.ts";
import { modeOf } from "../judge/mode.ts";
import { formerCallersOf } from "../callers/former-callers.ts";
import { scaledKeysOf } from "../callers/observe-callers.ts";
import { CallerSearch, unsearchedWarnings } from "../callers/search.ts";
import { callsToUnit } from "../callers/weigh.ts";
import { observe } from "../observe/observe.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { gatherEvidence, judgeAll } from "../sources/verdicts.ts";
import { unitsIn } from "../units/units.ts";
import type { Declared } from "../../features/feature.ts";
import { ownerRefOf } from "../../features/kinds.ts";
import { featureOf, isOurs, unitIdOf } from "../../features/ownership.ts";
import { keyOf, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { observeConfiguration } from "../../reading/configuration.ts";
import type { Reader } from "../../reading/reader.ts";
import { TrafficMeter } from "../../traffic/meter.ts";
import { groupBy, indexBy } from "../../util/collections.ts";
import { sleeperOfKey } from "../../api/sleep.ts";
import type { ExamineOptions } from "../callers/examine.ts";
import { keptByCronJobs, underPolicy } from "./what-if.ts";
import type { Decision } from "../plan/decide.ts";
import type { Unit } from "../units/unit.ts";

/** `scan`: the verdicts on add-ons that need have no owner. */

export interface SurveyOptions {
  /** The workloads that may be add-ons, and any other objects to keep whole. */
  keeps: ExamineOptions["keeps"];
  /** Picks the add-ons, once every kind has been read. */
  choose: (search: CallerSearch) => AddOn[];
  /** Only `scan --read-secrets` does this, with a person's own rights. */
  readSecrets?: boolean;
  /** How many possible callers of each add-on to name. */
  listed?: number;
  meter?: TrafficMeter;
  /** For how long traffic must have been quiet, in place of what a feature says. */
  window?: string;
  onProgress?: (message: string) => void;
}

/** What a pass would conclude about an add-on, if a feature with `findCallers` listed it. */
export interface JudgedAddOn extends Verdict {
  addOn: AddOn;
  workloads: KubeObject[];
  calls: Calls;
  /** The unit that already owns or lists it. */
  owned?: Pick<Unit, "feature" | "policy">;
  /** Set if only reading Secrets has ruled its possible callers out. A pass still sees those. */
  isSettledBySecrets: boolean;
  /** Set if these are all its callers that are not at rest. */
  keptByCronJobs?: ObjectRef[];
}

export interface Surveying {
  addOns: JudgedAddOn[];
  search: CallerSearch;
  snapshot: Snapshot;
  /** The objects that could not be searched whole. */
  warnings: Warning[];
  /** What would follow from a SleepPolicy once its grace periods are over. It reads no more than it must. */
  foresee: (policy: KubeObject) => Promise<Decision>;
}

/** It only reads, and needs no installation. */
export async function survey(reader: Reader, options: SurveyOptions): Promise<Surveying> {
  const { meter, listed } = options;
  const [installed] = await Promise.all([observeConfiguration(reader), reader.kinds()]);
  // Nothing is removed, so it does not matter that a pass could not.
  const configuration = { ...installed, pruneBlockedReason: undefined };
  const { settings, features, policies } = configuration;
  const scaled = scaledKeysOf(configuration);
  const keeps: SurveyOptions["keeps"] = (object, profile) =>
    scaled.has(profile.key) ||
    options.keeps(object, profile) ||
    (policies.length > 0 && isAddOn(profile)) ||
    (policies.some(({ covers }) => covers?.applications) && sleeperOfKey(profile.key) !== undefined && "inOutline");
  const search = new CallerSearch(reader, { settings, features, kept: { keeps } });
  await Promise.all([search.readEveryKind(), options.readSecrets && search.readSecrets()]);

  const chosen = new Map(options.choose(search).map((addOn) => [unitKeyOf(idOf(addOn)), addOn]));
  const unowned = (owned: readonly Declared[]): Declared[] => {
    const [byKey, byWorkload] = [groupBy(owned, ({ key }) => key), indexBy(owned, ({ workloads }) => workloads)];
    return [...chosen].map(([key, addOn]) => {
      const live = addOn.workloads.flatMap((one) => search.objects.get(one.key) ?? []);
      const ours = live.find(isOurs);
      const [owner] =
        (ours ? byKey.get(featureOf(ours)) : live.flatMap((one) => byWorkload.get(keyOf(one)) ?? [])) ?? [];
      const { possibleCallers, ephemeralData, traffic } = owner?.spec ?? {};
      const measured = meter && { ...traffic, ...(options.window && { quietFor: options.window }) };
      return {
        id: idOf(addOn),
        key,
        spec: { findCallers: true, possibleCallers, ephemeralData, traffic: measured },
        templates: [],
        workloads: new Set(addOn.workloads.map((one) => one.key)),
        partOf: ours ? unitKeyOf(unitIdOf(ours)) : owner?.key,
      };
    });
  };
  const snapshot = await observe(reader, { surveyed: { configuration, search, unowned, listed } });

  const mode = modeOf({ dryRun: true });
  if (meter) options.onProgress?.("Asking Prometheus");
  const evidence = await gatherEvidence(
    unitsIn(snapshot, mode).filter(({ key }) => chosen.has(key)),
    { snapshot, mode, reader, measure: meter && ((subjects) => meter.measure(subjects, snapshot.now)) },
  );
  const { units, verdicts } = judgeAll({ ...snapshot, evidence }, mode);
  const byKey = new Map(units.map((unit) => [unit.key, unit]));
  const scheduled = await keptByCronJobs(
    reader,
    snapshot,
    search,
    units.filter(({ key }) => chosen.has(key)),
  );
  const asPassesSee = search.hasReadSecrets ? search.possibleCallers({ asAPass: true }) : undefined;

  const addOns = [...chosen].flatMap(([key, addOn]): JudgedAddOn | [] => {
    const [unit, verdict] = [byKey.get(key), verdicts.get(key)];
    if (!unit || !verdict) return [];
    const { partOf = "", workloads, spec } = unit;
    const calls = callsToUnit(unit, search.survey);
    const isOpen = verdict.demand !== "Needed" && verdict.suspicion.count === 0 && spec.possibleCallers !== "Ignore";
    const former = (): FormerCallers => formerCallersOf(partOf, [...workloads], snapshot.stored.memory);
    return {
      ...inOwnersWords(verdict, verdicts.get(partOf), partOf),
      addOn,
      calls,
      workloads: [...workloads].flatMap((one) => search.objects.get(one) ?? []),
      owned: byKey.get(partOf),
      keptByCronJobs: scheduled.get(key)?.following?.cronJobs,
      isSettledBySecrets: isOpen && Boolean(asPassesSee?.of(calls, former()).count),
    };
  });
  const foresee = (policy: KubeObject): Promise<Decision> =>
    underPolicy(reader, policy, { configuration, search, unowned: () => [] }, meter);
  return { addOns, search, snapshot, foresee, warnings: unsearchedWarnings(search.possibleCallers()) };
}

function idOf({ workloads, name }: AddOn): UnitId {
  return { addOn: workloads[0]?.ref ?? name };
}

/** A feature can be needed in ways that no address shows. Its own verdict then says how. */
function inOwnersWords(verdict: Verdict, owners: Verdict | undefined, key: string): Verdict {
  if (owners?.demand !== verdict.demand || verdict.needs.length > 0) return verdict;
  const always = owners.demand === "Needed" ? [{ source: ownerRefOf(key), at: "it always runs" }] : [];
  return { ...verdict, needs: owners.needs.length > 0 ? owners.needs : always, unknownBecause: owners.unknownBecause };
}
