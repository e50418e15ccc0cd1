import type { AddOn } from "../../../shared/add-ons/add-on.ts";
import { callsTo, type Calls } from "../../../shared/add-ons/callers.ts";
import { NO_SUSPICION, type Suspicion } from "../../../shared/add-ons/suspects.ts";
import { formatServiceName } from "../../../shared/addresses/service-name.ts";
import { describeNotice, type Demand, type Need } from "../../../shared/api/report.ts";
import { countOf, workloadKey } from "../../../shared/api/sleep.ts";
import {
  CallerMatches,
  FEATURE_SERVICE_KIND,
  formerCallersOf,
  isOurs,
  NO_SERVICE,
  observe,
  ownerOf,
  parseFeatureId,
  resolveDemand,
  whyHoldsDataIn,
  type CallerSearch,
  type Configuration,
  type Feature,
  type Reader,
} from "../../../shared/engine/index.ts";
import { bareObject, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { sortedBy } from "../../../shared/util/collections.ts";
import { FEATURE_SERVICES } from "../../../shared/api/names.ts";
import type { Traffic } from "../../../shared/api/traffic.ts";

/** What a pass would conclude about an add-on, if a feature with `findCallers` listed it. */
export interface Finding {
  addOn: AddOn;
  workloads: KubeObject[];
  calls: Calls;
  /** The feature that already owns or lists it. */
  feature?: string;
  demand: Demand;
  unknownBecause?: string;
  usedBy: Need[];
  /** Empty if it is needed, or its feature ignores them. */
  suspicion: Suspicion;
  /** Set if only reading Secrets has ruled its possible callers out. A pass still sees those. */
  isSettledBySecrets: boolean;
  /** The data that a sleep would lose, unless its feature allows that. */
  loss?: string;
  /** Set if a Prometheus was named. */
  traffic?: Traffic;
}

/** `search` must have read every kind, and kept the add-ons' workloads. */
export async function findingsOn(
  addOns: readonly AddOn[],
  reader: Reader,
  search: CallerSearch,
  installed: Configuration,
  listed?: number,
): Promise<Finding[]> {
  const { survey } = search;
  const matcher = new CallerMatches(search, installed);
  const claimantOf = claimantsAmong(installed.features);
  const cases = addOns.map((addOn) => {
    const id = `add-on ${formatServiceName(addOn.name)} ${addOn.workloads[0]?.key}`;
    const workloads = addOn.workloads.flatMap(({ key }) => search.objects.get(key) ?? []);
    const calls = callsTo(survey, addOn.workloads);
    return {
      id,
      addOn,
      workloads,
      calls,
      matches: matcher.of(id, calls),
      feature: workloads.map(claimantOf).find(Boolean),
    };
  });

  // A feature can be needed in ways that no address shows, and a caller that belongs to one counts only through it.
  const isTiedToFeatures = cases.some(
    ({ feature, matches }) => feature ?? !matches.every((one) => matcher.isCertain(one)),
  );
  const snapshot = isTiedToFeatures ? await observe(reader, { search }) : undefined;
  const [failure] = sortedBy(search.problems, describeNotice);
  const demands = resolveDemand(
    [...(snapshot?.features ?? []), ...cases.map(({ id }) => standIn(id))],
    [...(snapshot?.sourceMatches ?? []), ...cases.flatMap(({ matches }) => matches)],
    [
      ...(snapshot?.unknownCauses ?? []),
      ...(failure ? [{ features: cases.map(({ id }) => id), message: describeNotice(failure) }] : []),
      { features: cases.flatMap(({ id, calls }) => (calls.services.length > 0 ? [] : id)), message: NO_SERVICE },
    ],
  );

  const possible = search.possibleCallers();
  const asPassesSee = search.hasReadSecrets ? search.possibleCallers({ asAPass: true }) : undefined;
  const specs = new Map(installed.features.map(({ id, spec }) => [id, spec]));
  return cases.map(({ id, matches: _matches, ...found }): Finding => {
    const { feature = "", calls, workloads } = found;
    const [called, claimed] = [demands.get(id), demands.get(feature)];
    const isByFeature = called?.demand !== "Needed" && claimed && claimed.demand !== "Unused";
    const { demand = "Unknown", unknownBecause, needs = [] } = (isByFeature ? claimed : called) ?? {};
    const byMode =
      demand === "Needed" && needs.length === 0 ? [{ source: parseFeatureId(feature).ref, at: "it always runs" }] : [];

    const former = formerCallersOf(feature, workloads.map(keyOf), installed.stored.memory);
    const { possibleCallers, ephemeralData } = specs.get(feature) ?? {};
    const isHeeded = demand !== "Needed" && possibleCallers !== "Ignore";
    const suspicion = isHeeded ? possible.of(calls, former, listed) : NO_SUSPICION;
    const isSettledBySecrets = isHeeded && suspicion.count === 0 && Boolean(asPassesSee?.of(calls, former).count);
    // What a feature owns is deleted, and has no data to come back to.
    const sleepers = ephemeralData === "Discard" ? [] : workloads.filter((one) => !isOurs(one) && countOf(one) > 0);
    const loss = sleepers.map((one) => whyHoldsDataIn(survey, one)).find(Boolean);
    return { ...found, demand, unknownBecause, usedBy: [...byMode, ...needs], suspicion, isSettledBySecrets, loss };
  });
}

function standIn(id: string): Feature {
  const object = bareObject(FEATURE_SERVICES, id);
  return { id, kind: FEATURE_SERVICE_KIND, object, spec: { byName: false }, templates: [], unmatched: [] };
}

/** Gives the feature that owns or lists a workload. */
export function claimantsAmong(features: readonly Feature[]): (workload: KubeObject) => string | undefined {
  const listers = new Map(
    features.flatMap(({ id, spec }) => (spec.scaleToZero ?? []).map((one) => [workloadKey(one), id])),
  );
  return (workload) => (isOurs(workload) ? ownerOf(workload).feature : listers.get(keyOf(workload)));
}
