import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import { fillPlaceholders } from "../../api/placeholders.ts";
import { describeSubject, type Problem } from "../../api/report.ts";
import type { DefinitionDemand, FeatureDemand } from "../demand/resolve.ts";
import { isPerInstance, noticeOf, type Feature } from "../features/feature.ts";
import { instanceName } from "../features/instance-name.ts";
import { desiredObjects } from "./desired.ts";
import type { Instance } from "./instance.ts";

const NEWCOMERS_NAMED = 5;

/**
 * The instances of a per-definition feature: one for each definition that needs it, and each that is running.
 * `shared` is the instance that holds the manifests without a placeholder, on which all the others depend.
 */
export function perDefinitionInstances(
  feature: Feature,
  demand: FeatureDemand,
  shared: Instance,
  running: ReadonlySet<string>,
): { instances: Instance[]; problems: Problem[] } {
  const asking = new Map(demand.definitions.map((item) => [instanceName(feature.id, item.sourceMatch), item]));
  const cap = feature.spec.maxInstances ?? DEFAULT_MAX_INSTANCES;
  const newcomers = [...asking].filter(([name, item]) => item.demand === "Needed" && !running.has(name));
  const admitted = newcomers
    .filter(([, { sourceMatch }]) => sourceMatch.text !== undefined)
    .slice(0, Math.max(0, cap - running.size))
    .map(([name]) => name);

  const instances = [...running, ...admitted].toSorted().map((name): Instance => {
    const item = asking.get(name);
    const needed = item?.demand === "Needed";
    const unknownBecause = needed ? undefined : (item?.unknownBecause ?? demand.allUnknownBecause);
    return {
      ...shared,
      id: `${feature.id}/${name}`,
      name,
      source: item?.sourceMatch.source,
      demand: needed ? "Needed" : unknownBecause ? "Unknown" : "Unused",
      unknownBecause,
      dependsOn: [...shared.dependsOn, feature.id],
      ...(needed ? filled(feature, name, item, shared) : { desired: [] }),
    };
  });

  const refused = newcomers.filter(([name]) => !admitted.includes(name));
  if (refused.length === 0) return { instances, problems: [] };
  const named = refused.slice(0, NEWCOMERS_NAMED).map(([, { sourceMatch }]) => describeSubject(sourceMatch.source));
  const more = refused.length > named.length ? ` and ${refused.length - named.length} more` : "";
  const message = `it is at its cap of ${cap} instances (spec.maxInstances), so there is none for ${named.join(", ")}${more}`;
  return { instances, problems: [noticeOf(feature, "TooManyInstances", message)] };
}

function filled(
  feature: Feature,
  name: string,
  { sourceMatch: { source, text } }: DefinitionDemand,
  shared: Instance,
): Pick<Instance, "desired" | "faulty"> {
  if (text === undefined) return { desired: [], faulty: "the definition's text was not kept" };
  const values = {
    instance: name,
    "source.name": "kind" in source ? source.name : name,
    "source.namespace": "kind" in source ? source.namespace : "",
    definition: text,
  };
  const own = feature.templates.filter(isPerInstance).map((template) => fillPlaceholders(template, values));
  const owner = { feature, instance: name, dependsOn: shared.dependsOn };
  return { desired: desiredObjects(own, owner, [...own, ...feature.templates]) };
}
