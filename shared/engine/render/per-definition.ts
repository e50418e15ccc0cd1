import { isPerInstance, type Feature } from "../features/feature.ts";
import type { DefinitionDemand, FeatureDemand } from "../demand/resolve.ts";
import type { Instance } from "./instance.ts";
import { lastNeededBy, type Memory } from "../../api/memory.ts";
import type { Problem, Subject } from "../../api/report.ts";
import { instanceName, mayBeInstanceOf, sourceKey } from "../features/instance-name.ts";
import { own } from "../../util/json.ts";
import { admit, TEXTS_TOO_LARGE } from "./admission.ts";
import { fillPlaceholders } from "../../api/placeholders.ts";
import { desiredObjects } from "./desired.ts";

/**
 * The instances of a per-definition feature: one for each definition that needs it, and each that is running.
 * `shared` is the instance that holds the manifests without a placeholder, on which all the others depend.
 */
export function perDefinitionInstances(
  feature: Feature,
  demand: FeatureDemand,
  shared: Instance,
  running: ReadonlySet<string>,
  memory: Memory | undefined,
): { instances: Instance[]; problems: Problem[] } {
  const asking = new Map(demand.definitions.map((item) => [instanceName(feature.id, item.sourceMatch), item]));
  const sourceOf = (name: string): Subject | undefined =>
    asking.get(name)?.sourceMatch.source ?? lastNeededBy(own(memory?.instances, `${feature.id}/${name}`))[0]?.source;
  const newcomers = [...asking].filter(([name]) => !running.has(name));
  const { admitted, problems } = admit(
    feature,
    newcomers.filter(([, item]) => item.demand === "Needed"),
    [...running].map(sourceOf),
  );

  // An unreadable definition with no instance may be a running instance's definition under a new key.
  const unreadable = newcomers.flatMap(([, item]) => (item.demand === "Unknown" ? item : []));
  const mayBeRenamed = (name: string): DefinitionDemand | undefined => {
    const known = sourceOf(name);
    const isSource = ({ sourceMatch: { source } }: DefinitionDemand): boolean =>
      known ? sourceKey({ source: known }) === sourceKey({ source }) : mayBeInstanceOf(name, source);
    return asking.has(name) ? undefined : unreadable.find(isSource);
  };

  const instances = [...running, ...admitted].toSorted().map((name): Instance => {
    const item = asking.get(name);
    const needed = item?.demand === "Needed";
    const unknownBecause = needed
      ? undefined
      : ((item ?? mayBeRenamed(name))?.unknownBecause ?? demand.allUnknownBecause);
    return {
      ...shared,
      id: `${feature.id}/${name}`,
      name,
      source: sourceOf(name),
      demand: needed ? "Needed" : unknownBecause ? "Unknown" : "Unused",
      unknownBecause,
      askings: item?.askings ?? [],
      through: item?.through ?? [],
      dependsOn: [...shared.dependsOn, feature.id],
      shared: shared.desired,
      ...(needed ? filled(feature, name, item, shared) : { desired: [] }),
    };
  });
  return { instances, problems };
}

function filled(
  feature: Feature,
  name: string,
  { sourceMatch: { source, text } }: DefinitionDemand,
  shared: Instance,
): Pick<Instance, "desired" | "faulty"> {
  if (text === undefined) return { desired: [], faulty: TEXTS_TOO_LARGE };
  const values = {
    instance: name,
    "source.name": "kind" in source ? source.name : name,
    "source.namespace": "kind" in source ? source.namespace : "",
    definition: text,
  };
  const templates = feature.templates
    .filter(isPerInstance)
    .map((template) => ({ ...template, manifest: fillPlaceholders(template.manifest, values) }));
  const owner = { feature, instance: name, dependsOn: shared.dependsOn };
  return { desired: desiredObjects(templates, owner, [...templates, ...feature.templates]) };
}
