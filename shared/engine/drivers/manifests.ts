import { fillPlaceholders } from "../../api/placeholders.ts";
import { isAlias, scopeKeyOf } from "../../api/record.ts";
import { type Problem, type Subject, type Warning } from "../../api/report.ts";
import type { JudgedUnit } from "./driver.ts";
import type { Hold } from "../judge/graph.ts";
import { MAX_KEPT_BYTES, type Snapshot, type SourceMatch } from "../snapshot/snapshot.ts";
import { desiredObjects } from "../../features/desired.ts";
import { isPerInstance, noticeOf, type Feature } from "../../features/feature.ts";
import { describeObject, keyOf } from "../../kubernetes/objects/object.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { didYouMean } from "../../util/text.ts";
import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import { sourceKey } from "../../features/instance-name.ts";
import { settleNames } from "./names.ts";
import { describeSubject } from "../../api/describe.ts";
import { advice } from "../../util/message.ts";

const NEWCOMERS_NAMED = 5;

const TEXTS_TOO_LARGE = `the definitions of all instances together have more than ${MAX_KEPT_BYTES} bytes`;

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

  rendered.problems.push(...settleNames(rendered.units, snapshot));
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
  const { source, definition } = unit;
  const { perDefinition } = feature.spec;
  if (unit.demand !== "Needed") return instance;
  // With nothing to fill its manifests in from, all its objects would look dropped.
  if (!source || (perDefinition && !definition))
    return perDefinition ? instance : { ...instance, holds: [...unit.holds, NO_NAMESPACE] };
  if (perDefinition && !definition?.text)
    return { ...instance, faulty: TEXTS_TOO_LARGE, holds: [...unit.holds, TOO_LARGE] };

  const name = unit.id.instance ?? "";
  const { name: sourceName = name, namespace = "" } = "kind" in source ? source : {};
  const values = {
    instance: name,
    "source.name": sourceName,
    "source.namespace": perDefinition ? namespace : sourceName,
    definition: definition?.text,
  };
  const templates = feature.templates
    // A plain file has no namespace, to hold an alias or to stand in a host.
    .filter((one) => isPerInstance(one) && (values["source.namespace"] || !(one.isRoute ?? isAlias(one.manifest))))
    .map((template) => ({ ...template, manifest: fillPlaceholders(template.manifest, values) }));
  const owner = { feature, instance: name, dependsOn: main.dependsOn };
  const desired = desiredObjects(templates, owner, [...templates, ...feature.templates]);
  const live = desired
    .toReversed()
    .flatMap(({ key, manifest }) => (isAlias(manifest) ? [] : (inventory.objects.get(key) ?? [])));
  return { ...instance, desired, objects: [...new Set([...live, ...unit.objects])] };
}

const NO_NAMESPACE: Hold = { says: "kept", reason: "Unknown", message: "it is not known which namespace it is for" };
const TOO_LARGE: Hold = { says: "kept", reason: "Unknown", message: TEXTS_TOO_LARGE };

function mistakesIn(feature: Feature, { inventory }: Snapshot): Problem[] {
  return feature.templates.filter(isPerInstance).flatMap(({ manifest }) => {
    const scope = inventory.scopes.get(scopeKeyOf(manifest));
    if (scope?.state !== "unavailable" || !scope.isMistake) return [];
    return noticeOf(
      feature,
      "CannotCreate" as const,
      advice`${describeObject(manifest)} cannot be created: ${scope.cause}`,
    );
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

/** The instances that run, and those newcomers that are needed, in order, as far as the feature's caps allow. */
export function admit(
  feature: Feature,
  instances: readonly JudgedUnit[],
): { admitted: JudgedUnit[]; problems: Problem[] } {
  // An alias alone takes no room, or a team could fill the cap with Services of its own.
  const runs = ({ objects }: JudgedUnit): boolean => objects.some((object) => !isAlias(object));
  const admitted = instances.filter(runs);
  const newcomers = sortedBy(
    instances.flatMap((unit) =>
      !runs(unit) && unit.demand === "Needed" && unit.definition ? { unit, definition: unit.definition } : [],
    ),
    ({ definition }) => sourceKey(definition),
  );
  const { maxInstances = DEFAULT_MAX_INSTANCES, maxInstancesPerNamespace = Infinity } = feature.spec;
  const counts = new Map(
    [...groupBy(admitted, ({ source }) => namespaceOf(source))].map(([namespace, group]) => [namespace, group.length]),
  );
  const refused: { source: Subject; cause: string }[] = [];

  const whyRefused = ({ source, text }: SourceMatch): string | undefined => {
    if (admitted.length >= maxInstances) {
      return `it is at its cap of ${maxInstances} instances (spec.maxInstances)`;
    }
    if ((counts.get(namespaceOf(source)) ?? 0) >= maxInstancesPerNamespace) {
      return `a namespace is at its cap of ${maxInstancesPerNamespace} instances (spec.maxInstancesPerNamespace)`;
    }
    return feature.spec.perDefinition && text === undefined ? TEXTS_TOO_LARGE : undefined;
  };
  for (const { unit, definition } of newcomers) {
    const { source } = definition;
    const cause = whyRefused(definition);
    if (cause) refused.push({ source, cause });
    else {
      admitted.push(unit);
      counts.set(namespaceOf(source), (counts.get(namespaceOf(source)) ?? 0) + 1);
    }
  }

  const problems = [...groupBy(refused, ({ cause }) => cause)].map(([cause, group]) => {
    const named = group.slice(0, NEWCOMERS_NAMED).map(({ source }) => describeSubject(source));
    const more = group.length > named.length ? ` and ${group.length - named.length} more` : "";
    return noticeOf(feature, "TooManyInstances" as const, `${cause}, so there is none for ${named.join(", ")}${more}`);
  });
  const leftovers = instances.filter((unit) => !runs(unit) && unit.objects.length > 0 && unit.demand !== "Needed");
  return { admitted: [...admitted, ...leftovers], problems };
}

function namespaceOf(source: Subject | undefined): string | undefined {
  return source && "kind" in source ? source.namespace : undefined;
}
