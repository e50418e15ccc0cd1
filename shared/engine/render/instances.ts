import { claimedKeys, type Instance } from "./instance.ts";
import type { Problem, Warning } from "../../api/report.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { Demands, FeatureDemand } from "../demand/resolve.ts";
import { allDependencies, dependencyGraph } from "../features/dependencies.ts";
import { instanceId, isOurs, ownerOf, runningInstances } from "../features/ownership.ts";
import { perDefinitionInstances } from "./per-definition.ts";
import { isPerInstance, noticeOf, type Feature } from "../features/feature.ts";
import { scopeKeyOf } from "../../api/record.ts";
import { describeObject } from "../../kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { ownerlessInstance, suspensionOf } from "./ownerless.ts";
import { parseDuration } from "../../util/duration.ts";
import { desiredObjects } from "./desired.ts";
import { workloadKey } from "../../api/sleep.ts";
import { didYouMean } from "../../util/did-you-mean.ts";

export interface Rendered {
  instances: Instance[];
  problems: Problem[];
  warnings: Warning[];
}

export function renderInstances(snapshot: Snapshot, demands: Demands): Rendered {
  const rendered: Rendered = { instances: [], problems: [], warnings: [] };
  const graph = dependencyGraph(snapshot.features);
  const byId = new Map(snapshot.features.map((feature) => [feature.id, feature]));
  const running = runningInstances(snapshot.inventory.objects.values());

  for (const feature of snapshot.features) {
    const demand = demands.get(feature.id);
    if (!demand) continue;
    const dependsOn = allDependencies(graph, feature.id);
    const main = mainInstance(snapshot, feature, demand, dependsOn);
    main.blocked = checkDependencies(feature, main, byId, rendered);
    rendered.instances.push(main);

    const names = running.get(feature.id) ?? new Set();
    if (feature.spec.perDefinition || names.size > 0) {
      const { instances, problems } = perDefinitionInstances(feature, demand, main, names, snapshot.stored.memory);
      rendered.instances.push(...instances);
      rendered.problems.push(...problems);
    }
  }

  // With no instance yet, a per-definition manifest would be checked by nothing.
  const instantiated = new Set(rendered.instances.flatMap(({ name, feature }) => (name ? feature : [])));
  for (const feature of snapshot.features.filter(({ id }) => !instantiated.has(id))) {
    for (const { manifest } of feature.templates.filter(isPerInstance)) {
      const scope = snapshot.inventory.scopes.get(scopeKeyOf(manifest));
      if (scope?.state !== "unavailable" || !scope.isMistake) continue;
      rendered.problems.push(
        noticeOf(feature, "CannotCreate", `${describeObject(manifest)} cannot be created: ${scope.cause}`),
      );
    }
  }

  const declared = claimedKeys(rendered.instances);
  const ownerless = [...snapshot.inventory.objects]
    .filter(([key, object]) => isOurs(object) && !declared.has(key) && !byId.has(ownerOf(object).feature))
    .map(([, object]) => object);
  for (const [first, ...rest] of groupBy(ownerless, (object) => instanceId(ownerOf(object))).values()) {
    if (first) rendered.instances.push(ownerlessInstance([first, ...rest], snapshot));
  }
  return { ...rendered, instances: sortedBy(rendered.instances, ({ id }) => id) };
}

function mainInstance(snapshot: Snapshot, feature: Feature, demand: FeatureDemand, dependsOn: string[]): Instance {
  const { id, kind, spec, templates, fault } = feature;
  const gracePeriodMs = parseDuration(spec.gracePeriod ?? snapshot.settings.gracePeriod) ?? Infinity;
  const own = templates.filter((template) => !isPerInstance(template));
  return {
    id,
    feature: id,
    kind,
    group: feature.group,
    demand: demand.demand,
    unknownBecause: demand.unknownBecause,
    askings: demand.askings,
    through: demand.through,
    unusedReason: spec.mode === "Disabled" ? "Disabled" : "Unused",
    gracePeriodMs,
    dropGracePeriodMs: kind.dropsAtOnce ? 0 : gracePeriodMs,
    dependsOn,
    featureNeeded: demand.demand === "Needed",
    desired: desiredObjects(own, { feature, dependsOn }),
    workloads: new Map(spec.scaleToZero?.map((workload) => [workloadKey(workload), workload])),
    discardsData: spec.ephemeralData === "Discard",
    ...suspensionOf(spec.suspend === true, feature.group, snapshot),
    faulty: fault?.message,
  };
}

/** Reports dependencies that are missing or switched off, and returns why the feature is blocked, if it is. */
function checkDependencies(
  feature: Feature,
  { dependsOn, demand }: Instance,
  byId: ReadonlyMap<string, Feature>,
  { problems, warnings }: Rendered,
): string | undefined {
  for (const name of feature.spec.dependsOn?.filter((id) => !byId.has(id)) ?? []) {
    const message = `it depends on "${name}", which is no feature${didYouMean(name, byId.keys())}`;
    problems.push(noticeOf(feature, "MissingDependency", message));
  }
  const missing = dependsOn.find((id) => !byId.has(id));
  if (missing) return `it depends on ${missing}, which does not exist`;

  const disabled = dependsOn.find((id) => byId.get(id)?.spec.mode === "Disabled");
  if (!disabled) return undefined;
  const message = `it is blocked: it depends on ${disabled}, which is Disabled`;
  if (demand === "Needed") warnings.push(noticeOf(feature, "Blocked", message));
  return message;
}
