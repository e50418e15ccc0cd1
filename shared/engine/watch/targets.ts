import { ANY } from "../../util/field-path.ts";
import { AUTOSCALERS, CONFIG_MAPS, CRDS, NAMESPACES, PODS } from "../../kubernetes/objects/resources.ts";
import { EMPTY_MEMORY, rememberedAskers, resourceOfAsker, unchangedFrom } from "../../api/memory.ts";
import { INSTALLATION_NAME, LABEL, OWN_CRDS, RECORD_NAME, SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../api/names.ts";
import { FLAG_SERVICE_KIND } from "../../features/kinds.ts";
import type { Matcher } from "../../openapi/walker.ts";
import type { Query } from "../../reading/reader.ts";
import { compileRules } from "../../openapi/rules.ts";
import { getIn } from "../../util/json.ts";
import { parseDuration } from "../../util/duration.ts";
import { endOfDoubt, FOLLOWING_MS, MAX_STORE_WAIT_MS, resourceOfWorkload } from "../../api/sleep.ts";
import { uniqueBy } from "../../util/collections.ts";
import { WELL_KNOWN_KINDS, WORKLOAD_KINDS } from "../../add-ons/kinds.ts";
import { groupOf } from "../../kubernetes/objects/object.ts";
import { sourceQueries } from "../../reading/definition-sources.ts";
import type { Configuration } from "../../reading/state.ts";
import { ownerKeyOf, parseUnitKey } from "../../api/unit-id.ts";
import { EVERY_NAMESPACE } from "../../api/record.ts";
import { SCALER_KINDS } from "../../add-ons/waking-marks.ts";
import type { FeatureSpec } from "../../api/feature-service.ts";

/** One metadata-only watch. */
export interface Target {
  query: Query;
  /** Whether a change to the status alone matters, as when a workload turns ready. */
  followsStatus?: boolean;
  /** Whether such a change is passed on all the same, for the watcher to weigh. */
  tellsOfStatus?: boolean;
  /** Whether a change can alter what is to be watched, or when a grace period ends. */
  isConfiguration?: boolean;
  /** Whether its objects hold definitions, or a rule names them. */
  asks?: boolean;
}

/** Each watch is a connection, and Lambda allows 1,024 descriptors. */
export const MAX_WATCHES = 400;

const ownConfigMaps = [SETTINGS_NAME, INSTALLATION_NAME, RECORD_NAME].map((name) => ({
  type: CONFIG_MAPS,
  namespace: SYSTEM_NAMESPACE,
  name,
}));

/** What is watched whatever the features say. */
export const OWN_TARGETS: Target[] = [
  ...[...OWN_CRDS.map((type) => ({ type })), ...ownConfigMaps].map((query) => ({
    query,
    isConfiguration: true,
  })),
  // A kind begins to be served when its CRD's status changes.
  { query: { type: CRDS }, followsStatus: true },
];

export function targetKey({ query: { type, namespace, name, labels }, followsStatus, tellsOfStatus }: Target): string {
  return JSON.stringify([
    type.apiVersion,
    type.kind,
    namespace,
    name,
    labels,
    followsStatus === true,
    tellsOfStatus === true,
  ]);
}

/** Exactly what the features read or hold. What asks for features comes first, in case there are too many. */
export function targetsOf({ features, policies, settings, stored }: Configuration): Target[] {
  const sources = sourceQueries(settings, compileRules(features)).map(
    ({ type, plural, labels, rules, sources: holders }) => ({
      query: { type, plural, labels, anyVersion: holders.length === 0 },
      asks: true,
      followsStatus: rules.some(readsStatus) || holders.some(({ isInStatus }) => isInStatus),
    }),
  );
  const searched = WELL_KNOWN_KINDS.filter(
    ({ apiVersion }) => !settings.ignoredApiGroups?.includes(groupOf(apiVersion)),
  );
  const follows = [...features, ...policies].some(({ spec }) => spec.followCallers);
  const callers = ([...features, ...policies].some(({ spec }) => spec.findCallers) ? searched : []).map(
    ({ apiVersion, kind, plural }) => ({
      query: { type: { apiVersion, kind }, plural, anyVersion: true },
      tellsOfStatus: follows && (kind === "Rollout" || WORKLOAD_KINDS.some((one) => one.kind === kind)),
    }),
  );
  const scalers = SCALER_KINDS.filter(({ kind }) => kind !== "Rollout" && kind !== AUTOSCALERS.kind);
  const ofRest = (follows ? [PODS, ...scalers] : []).map((type) => ({ query: { type, anyVersion: true } }));
  const namespaces = policies.length > 0 ? [{ query: { type: NAMESPACES } }] : [];
  // A rule or a source that no longer leads to an asker must not hide its deletion, which ends the hold.
  const unheard = rememberedAskers(stored.memory ?? EMPTY_MEMORY).flatMap((asker) => {
    const { namespace, name } = asker.source;
    return asker.unheard ? { query: { type: resourceOfAsker(asker), namespace, name, anyVersion: true } } : [];
  });
  const flagFiles = features.flatMap(({ kind, object }) => {
    const name = getIn(object, ["spec", "configMap"]);
    const isFlagFile = kind === FLAG_SERVICE_KIND && typeof name === "string";
    return isFlagFile ? { query: { type: CONFIG_MAPS, namespace: object.metadata.namespace, name } } : [];
  });
  const workloads = features
    .flatMap(({ spec }) => spec.scaleToZero ?? [])
    .map((workload) => ({
      query: { type: resourceOfWorkload(workload), namespace: workload.namespace, name: workload.name },
      followsStatus: true,
    }));
  const held = stored.record.places.map(({ apiVersion, kind, plural, namespace }) => ({
    query: {
      type: { apiVersion, kind, plural, namespaced: namespace !== "" },
      ...(namespace === EVERY_NAMESPACE
        ? { labels: { [LABEL.alias]: true as const } }
        : { namespace, labels: { [LABEL.feature]: true as const } }),
      anyVersion: true,
    },
    followsStatus: true,
  }));
  return uniqueBy<Target>(
    [...OWN_TARGETS, ...sources, ...callers, ...ofRest, ...namespaces, ...unheard, ...flagFiles, ...workloads, ...held],
    targetKey,
  );
}

function readsStatus({ steps: [first], where, equals, oneOf = [], unless }: Matcher): boolean {
  if (first !== undefined) return first === "status" || first === ANY;
  return where.some(readsStatus) || [equals, unless, ...oneOf].some((value) => getIn(value, ["status"]) !== undefined);
}

/** When the next wait of any sort ends, or an `enabledUntil` passes. Infinity if there is none. */
export function nextRemoval({ features, policies, settings, stored }: Configuration, now: number): number {
  const specs = new Map([...features, ...policies].map(({ id, spec }) => [id, spec]));
  const specOf = (instance: string): FeatureSpec | undefined => specs.get(ownerKeyOf(parseUnitKey(instance).owner));
  const gracePeriodOf = (instance: string): number =>
    parseDuration(specOf(instance)?.gracePeriod ?? settings.gracePeriod) ?? Infinity;
  const ends = [
    ...Object.values(stored.record.marks).flatMap(({ instance, since }) =>
      [gracePeriodOf(instance), ...(specOf(instance)?.followCallers ? [FOLLOWING_MS] : [])].map(
        (ms) => Date.parse(since) + ms,
      ),
    ),
    ...Object.entries(stored.memory?.instances ?? {}).flatMap(([instance, { activity }]) => {
      if (!activity) return [];
      const { coveredAt, wakingSince = "" } = activity;
      return [
        unchangedFrom(activity),
        Date.parse(coveredAt) + gracePeriodOf(instance),
        Date.parse(wakingSince) + MAX_STORE_WAIT_MS,
      ];
    }),
    ...Object.values(stored.memory?.sleeping ?? {}).flatMap(({ feature, doubtedSince }) =>
      doubtedSince ? endOfDoubt(doubtedSince, gracePeriodOf(feature)) : [],
    ),
  ];
  const expiries = features.map(({ object }) => Date.parse(String(getIn(object, ["spec", "enabledUntil"]))));
  return [...ends, ...expiries].reduce((earliest, end) => (end > now ? Math.min(earliest, end) : earliest), Infinity);
}
