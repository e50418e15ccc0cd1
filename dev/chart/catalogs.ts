// The catalogs, as data for the chart's templates. Merging is left to `install`'s own code, so each mix is worked out here.
import { catalogFeatures, NO_CHOICES } from "../../cli/operations/catalog/choices.ts";
import { administered } from "../../cli/operations/install/install-plan.ts";
import { thisRelease, type Release } from "../../infra/catalog/index.ts";
import { SYSTEM_NAMESPACE } from "../../shared/api/names.ts";
import { SOURCE_NAMESPACE } from "../../shared/api/placeholders.ts";
import { defaultSettings } from "../../shared/api/settings.ts";
import { readFeatureService } from "../../shared/features/parse.ts";
import { bareObject, keyOf, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { NAMESPACES } from "../../shared/kubernetes/objects/resources.ts";
import { getOrInsert } from "../../shared/util/collections.ts";
import { asArray, asObject, digest, withValue, type JsonObject } from "../../shared/util/json.ts";
import { podGrants, rightOf } from "./pod-rules.ts";

const HOSTS = ["${instance}.example.com"];
const ROUTES = { httpRoute: { parentRefs: [{ name: "any" }], hostnames: HOSTS }, ingress: { hosts: HOSTS } };

/** Each choice of at least one of the items, in their order. */
function mixesOf<T>(items: readonly T[]): T[][] {
  return items.reduce<T[][]>((mixes, item) => [...mixes, ...mixes.map((mix) => [...mix, item])], [[]]).slice(1);
}

function rightsBeyond(object: KubeObject, base?: KubeObject): JsonObject[] {
  const [all, given] = [object, base].map((one) => podGrants(one ? [readFeatureService(one)] : []).map(rightOf));
  const known = new Set(given?.map((right) => digest(right)));
  return (all ?? []).filter((right) => !known.has(digest(right)));
}

function routeRightsOf(object: KubeObject): JsonObject {
  const { perDefinition, perNamespace } = asObject(object.spec);
  const routes = Object.entries(ROUTES).map(([field, route]) => {
    const given =
      (perDefinition ?? perNamespace) ? route : JSON.parse(JSON.stringify(route).replace("${instance}.", ""));
    return [field, rightsBeyond(withValue(object, ["spec", field], given), object)];
  });
  return Object.fromEntries(routes);
}

/** The Namespaces and the RBAC that `install` would apply for a feature. */
function objectsFor(object: KubeObject, siblings: readonly KubeObject[], release: Release): KubeObject[] {
  const feature = readFeatureService(object);
  const own = administered(feature, {
    features: siblings.map((one) => readFeatureService(one)),
    settings: defaultSettings(),
  });
  const names = new Set(feature.templates.flatMap(({ manifest }) => manifest.metadata.namespace ?? []));
  const namespaces = [...names]
    .filter((name) => name !== SOURCE_NAMESPACE && name !== SYSTEM_NAMESPACE)
    .map((name) => bareObject(NAMESPACES, name))
    .filter((bare) => !own.some((one) => keyOf(one) === keyOf(bare)))
    .map((bare) => release.services.find((one) => keyOf(one) === keyOf(bare)) ?? bare);
  return [...namespaces, ...own];
}

/** Mixes share most of their rules, manifests and rights, so each such part stands once, under its digest. */
export function chartCatalogs(release = thisRelease()): JsonObject {
  const parts = new Map<string, unknown>();
  const idsOf = (values: readonly unknown[]): string[] =>
    values.map((value) => (getOrInsert(parts, digest(value, 8), () => value), digest(value, 8)));
  const catalogs = [...release.catalogs.keys()].toSorted();
  const featuresOf = (chosen: string[]): KubeObject[] => catalogFeatures(release, { ...NO_CHOICES, catalogs: chosen });

  const features = featuresOf(catalogs).map(({ metadata: { name } }) => {
    const offering = catalogs.filter((catalog) =>
      release.catalogs.get(catalog)?.some((one) => one.metadata.name === name),
    );
    const mixes = mixesOf(offering).flatMap((mix) => {
      const siblings = featuresOf(mix);
      const object = siblings.find(({ metadata }) => metadata.name === name);
      if (!object) return [];
      const entries = Object.entries(asObject(object.spec));
      const lists = entries.filter(([field]) => ["neededWhen", "unknownWhen", "resources"].includes(field));
      const bare = { ...object, spec: Object.fromEntries(entries.filter((entry) => !lists.includes(entry))) };
      const entry = {
        feature: idsOf([bare])[0],
        lists: Object.fromEntries(lists.map(([field, items]) => [field, idsOf(asArray(items))])),
        objects: idsOf(objectsFor(object, siblings, release)),
        rights: idsOf(rightsBeyond(object)),
        routeRights: idsOf([routeRightsOf(object)])[0],
      };
      return [[mix.join("."), entry]];
    });
    return [name, { catalogs: offering, mixes: Object.fromEntries(mixes) }];
  });
  return { features: Object.fromEntries(features), parts: Object.fromEntries(parts) };
}
