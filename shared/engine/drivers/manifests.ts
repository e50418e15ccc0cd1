import { fillPlaceholders } from "../../api/placeholders.ts";
import { scopeKeyOf } from "../../api/record.ts";
import type { Problem, Warning } from "../../api/report.ts";
import { admit, TEXTS_TOO_LARGE } from "./admission.ts";
import type { JudgedUnit } from "./judged-unit.ts";
import type { Hold } from "../judge/graph.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { desiredObjects } from "../../features/desired.ts";
import { isPerInstance, noticeOf, type Feature } from "../../features/feature.ts";
import { describeObject, keyOf } from "../../kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { didYouMean } from "../../util/did-you-mean.ts";

export interface Rendered {
  units: JudgedUnit[];
  problems: Problem[];
  warnings: Warning[];
}

/** Gives each unit its manifests. Of the instances that do not run yet, only the needed ones within the caps are left. */
export function withManifests(all: readonly JudgedUnit[], snapshot: Snapshot): Rendered {
  const rendered: Rendered = { units: [], problems: [], warnings: [] };
  const byId = new Map(snapshot.features.map((feature) => [feature.id, feature]));
  const instancesOf = groupBy(
    all.filter(({ id, owner }) => owner && id.instance),
    ({ feature }) => feature,
  );
  for (const unit of all) {
    const feature = byId.get(unit.feature);
    if (!feature) rendered.units.push(unit);
    if (!feature || unit.id.instance) continue;
    const templates = feature.templates.filter((template) => !isPerInstance(template));
    const desired = desiredObjects(templates, { feature, dependsOn: unit.dependsOn });
    const main = { ...unit, desired, blocked: checkDependencies(feature, unit, byId, rendered) };
    const { admitted, problems } = admit(feature, instancesOf.get(feature.id) ?? []);
    rendered.units.push(main, ...admitted.map((instance) => filled(instance, feature, main, snapshot)));
    // With no instance yet, a per-definition manifest would be checked by nothing.
    rendered.problems.push(...problems, ...(admitted.length > 0 ? [] : mistakesIn(feature, snapshot)));
  }

  // An object goes to the instance that declares it, whatever its labels say.
  const taken = new Map(
    rendered.units.flatMap((one) => (one.id.instance ? one.desired.map(({ key }) => [key, one]) : [])),
  );
  for (const unit of taken.size > 0 ? rendered.units : [])
    unit.objects = unit.objects.filter((object) => (taken.get(keyOf(object)) ?? unit) === unit);
  return { ...rendered, units: sortedBy(rendered.units, ({ key }) => key) };
}

function filled(unit: JudgedUnit, feature: Feature, main: JudgedUnit, { inventory }: Snapshot): JudgedUnit {
  const instance = { ...unit, shared: main.desired, blocked: main.blocked };
  const { source, text } = unit.definition ?? {};
  if (unit.demand !== "Needed" || !source) return instance;
  if (text === undefined) return { ...instance, faulty: TEXTS_TOO_LARGE, holds: [...unit.holds, TOO_LARGE] };
  const name = unit.id.instance ?? "";
  const values = {
    instance: name,
    "source.name": "kind" in source ? source.name : name,
    "source.namespace": "kind" in source ? source.namespace : "",
    definition: text,
  };
  const templates = feature.templates
    .filter(isPerInstance)
    .map((template) => ({ ...template, manifest: fillPlaceholders(template.manifest, values) }));
  const owner = { feature, instance: name, dependsOn: main.dependsOn };
  const desired = desiredObjects(templates, owner, [...templates, ...feature.templates]);
  const live = desired.toReversed().flatMap(({ key }) => inventory.objects.get(key) ?? []);
  return { ...instance, desired, objects: [...new Set([...live, ...unit.objects])] };
}

/** With no text it has no manifests, and all its objects would look dropped. */
const TOO_LARGE: Hold = { says: "kept", reason: "Unknown", message: TEXTS_TOO_LARGE };

function mistakesIn(feature: Feature, { inventory }: Snapshot): Problem[] {
  return feature.templates.filter(isPerInstance).flatMap(({ manifest }) => {
    const scope = inventory.scopes.get(scopeKeyOf(manifest));
    if (scope?.state !== "unavailable" || !scope.isMistake) return [];
    return noticeOf(feature, "CannotCreate" as const, `${describeObject(manifest)} cannot be created: ${scope.cause}`);
  });
}

/** Reports dependencies that are missing or switched off, and returns why the feature is blocked, if it is. */
function checkDependencies(
  feature: Feature,
  { dependsOn, demand }: JudgedUnit,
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
