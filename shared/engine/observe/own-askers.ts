import { WORKLOAD_KINDS } from "../../add-ons/kinds.ts";
import { OwnParts } from "../../add-ons/own-parts.ts";
import { withoutHash } from "../../add-ons/secret-uses.ts";
import { Survey } from "../../add-ons/survey.ts";
import { formatServiceName } from "../../addresses/service-name.ts";
import { INSTALL_AGAIN } from "../../api/names.ts";
import { objectOfWorkload, workloadKey, type Workload } from "../../api/sleep.ts";
import { CallerSearch } from "../callers/search.ts";
import type { Snapshot, SourceMatch } from "../snapshot/snapshot.ts";
import type { Feature } from "../../features/feature.ts";
import { describeObject, refKey, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { isSameChart, releaseIdentityOf } from "../../kubernetes/objects/release.ts";
import { CONFIG_MAPS, SERVICES } from "../../kubernetes/objects/resources.ts";
import { configMapsUsedBy } from "../../kubernetes/objects/workloads.ts";
import { compileRules } from "../../openapi/rules.ts";
import { pointedAtBy } from "../../openapi/walker.ts";
import type { Reader } from "../../reading/reader.ts";
import { SourceCache } from "../../reading/source-cache.ts";
import { mapInParallel } from "../../util/collections.ts";
import { bare } from "../../util/message.ts";

/** An add-on often matches its own feature's rules. This takes those matches out. */

/** With more namespaces than this, one search of the whole cluster is tried first. */
const FEW_NAMESPACES = 4;

interface Context extends Pick<Snapshot, "features" | "workloads" | "settings"> {
  cache: SourceCache;
  /** The search for callers, if the pass has made one. */
  search?: CallerSearch;
}

export async function withoutOwnAskers(
  reader: Reader,
  matches: readonly SourceMatch[],
  context: Context,
): Promise<Pick<Snapshot, "sourceMatches" | "excused">> {
  const scaling = new Map(
    context.features.flatMap((one) => (one.spec.scaleToZero?.length ? [[one.id, scalingOf(one)]] : [])),
  );
  const cases = matches.flatMap((match) =>
    [...new Set(match.result.matches.flatMap(({ feature }) => scaling.get(feature) ?? []))].flatMap((feature) =>
      "kind" in match.source
        ? { match, source: match.source, feature, is: belongingOf(match.source, match, feature, context) }
        : [],
    ),
  );
  const undecided = new Set(cases.flatMap(({ source, is }) => (is === "ofRelease" ? source.namespace : [])));
  const surveys = await surveysOf(reader, undecided, context);

  const excused = new Map<string, Set<string>>();
  const results = new Map<SourceMatch, SourceMatch["result"]>();
  for (const { match, source, feature, is } of cases) {
    const settled = is === "ofRelease" ? settle(source, match, feature, surveys.get(source.namespace)) : is;
    if (settled === "foreign") continue;
    const result = { ...(results.get(match) ?? match.result) };
    result.matches = result.matches.filter((one) => one.feature !== feature.id);
    if (settled === "own") excused.set(feature.id, (excused.get(feature.id) ?? new Set()).add(refKey(source)));
    else result.undecided = [...result.undecided, [feature.id, settled.doubt]];
    results.set(match, result);
  }
  const sourceMatches = matches.map((match) =>
    results.has(match) ? { ...match, result: results.get(match) ?? match.result } : match,
  );
  return { sourceMatches, excused };
}

interface ScalingFeature {
  id: string;
  listed: readonly Workload[];
  /** By the id of a rule: the Service that it points at. */
  pointedAt: ReadonlyMap<string, string>;
}

/** "ofRelease" is only a suspicion: an application can share a release, or a ConfigMap, with its cache. */
type Belonging = "own" | "ofRelease" | "foreign" | { doubt: string };

function scalingOf(feature: Feature): ScalingFeature {
  const { object, document, operation } = compileRules([feature]);
  const pointedAt = [...object, ...document, ...operation].flatMap((rule) => {
    const service = pointedAtBy(rule);
    return service ? [[rule.id, formatServiceName(service)] as const] : [];
  });
  return { id: feature.id, listed: feature.spec.scaleToZero ?? [], pointedAt: new Map(pointedAt) };
}

function belongingOf(
  source: ObjectRef,
  { release, result }: SourceMatch,
  { id, listed, pointedAt }: ScalingFeature,
  { workloads }: Context,
): Belonging {
  const live = listed.flatMap((workload) => workloads.get(workloadKey(workload)) ?? []);
  if (listed.some((workload) => workloadKey(workload) === refKey(source))) return "own";
  if (live.some((workload) => isSameChart(release, releaseIdentityOf(workload)) || bearsNameOf(source, workload))) {
    const byAddress = result.matches.some(
      ({ feature, rules }) => feature === id && rules.some((rule) => pointedAt.has(rule)),
    );
    if (!byAddress) return "own";
    return listed.some(({ namespace }) => namespace === source.namespace) ? "ofRelease" : "foreign";
  }

  // If it counted for now, rule 9 would hold the feature once the workload is back and it stops counting.
  const mayBelongTo = ({ namespace, name }: Workload): boolean =>
    source.namespace === namespace &&
    (release !== undefined || (source.kind === CONFIG_MAPS.kind && source.name.includes(name)));
  const isBlind = live.length === 0 || listed.some((one) => !workloads.has(workloadKey(one)));
  const unseen = isBlind && listed.find((one) => mayBelongTo(one) && !workloads.get(workloadKey(one)));
  if (!unseen) return "foreign";
  return { doubt: `it may be part of the release of ${describeObject(objectOfWorkload(unseen))}, which was not found` };
}

/** With no release to go by, its own ConfigMap is one that it uses and that bears its name. Any other may be shared. */
function bearsNameOf({ kind, namespace, name }: ObjectRef, workload: KubeObject): boolean {
  return (
    kind === CONFIG_MAPS.kind &&
    namespace === workload.metadata.namespace &&
    name.includes(workload.metadata.name) &&
    configMapsUsedBy(workload).some((used) => withoutHash(String(used)) === withoutHash(name))
  );
}

function settle(
  source: ObjectRef,
  { release }: SourceMatch,
  { listed, pointedAt }: ScalingFeature,
  survey: Survey | undefined,
): Exclude<Belonging, "ofRelease"> {
  if (!survey) {
    // It is an administrator who grants those rights, so the step does not get this reader's flags.
    return {
      doubt: `it may be the add-on's own, which cannot be told without listing the workloads and Services of ${source.namespace}; ${bare(INSTALL_AGAIN)}`,
    };
  }
  // No rule would see the callers of a proxy or a replica that has a Service of its own. So that one counts.
  const covered = new Set(pointedAt.values());
  const parts = new OwnParts(
    survey,
    listed.flatMap((workload) => survey.get(workloadKey(workload)) ?? []),
    (sibling) => survey.servicesOf(sibling).every((service) => covered.has(formatServiceName(service))),
  );
  return parts.has(source, release) ? "own" : "foreign";
}

/** By each namespace whose workloads and Services could all be read. The functions may have no rights beyond those. */
async function surveysOf(
  reader: Reader,
  namespaces: ReadonlySet<string>,
  context: Context,
): Promise<Map<string, Survey | undefined>> {
  const { settings, cache } = context;
  const ifComplete = (search?: CallerSearch): Survey | undefined =>
    [SERVICES, ...WORKLOAD_KINDS].every((kind) => search?.hasListed(kind)) ? search?.survey : undefined;
  const read = async (within?: string): Promise<Survey | undefined> => {
    const options = { settings, cache, within, namespaces: new Set<string>(), features: [] };
    const search = new CallerSearch(reader, { ...options, kept: { keeps: () => false } });
    await search.readWorkloads();
    return ifComplete(search);
  };
  if (namespaces.size === 0) return new Map();
  const all = context.search ? ifComplete(context.search) : namespaces.size > FEW_NAMESPACES ? await read() : undefined;
  return new Map(await mapInParallel(namespaces, async (one) => [one, all ?? (await read(one))] as const));
}
