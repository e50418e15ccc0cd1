import type { Installation } from "../../../shared/api/installation.ts";
import type { Release } from "../../../infra/catalog/index.ts";
import { UsageError } from "../../process/exit.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { asArray, asObject, mapStrings, own } from "../../../shared/util/json.ts";
import { isKubeObject, keyOf, withMetadata, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { ANNOTATION, LABEL } from "../../../shared/api/names.ts";
import { applyPatch } from "../../../shared/kubernetes/apply/patch.ts";

export type Choices = Pick<Installation, "catalogs" | "images" | "registry">;

/** In the label of a feature that several catalogs share. A label cannot hold a comma. */
export const CATALOG_SEPARATOR = ".";

export const NO_CHOICES: Choices = { catalogs: [], images: {} };

export function checkChoices(release: Release, { catalogs, images, registry }: Choices): void {
  const check = (what: string, names: string[], known: string[]): void => {
    const name = names.find((one) => !known.includes(one));
    if (name === undefined) return;
    throw new UsageError(`there is no ${what} "${name}"${didYouMean(name, known)}; there are: ${known.join(", ")}`);
  };
  check("catalog", catalogs, [...release.catalogs.keys()]);
  check("image", Object.keys(images), Object.keys(release.images));
  const malformed = [...Object.values(images), registry ?? ""].find((text) => /\s|:\/\//.test(text));
  if (malformed) throw new UsageError(`"${malformed}" is no image or registry: it must have no spaces and no scheme`);
}

/** New choices over the remembered ones. An empty value takes a choice back. */
export function mergeChoices(remembered: Choices, given: Choices): Choices {
  return {
    catalogs: [...new Set([...remembered.catalogs, ...given.catalogs])].toSorted(),
    images: Object.fromEntries(Object.entries({ ...remembered.images, ...given.images }).filter(([, image]) => image)),
    registry: (given.registry ?? remembered.registry) || undefined,
  };
}

export function imageFor(release: Release, { images, registry }: Choices, name: string): string {
  const standard = own(release.images, name);
  if (standard === undefined) throw new Error(`images.yaml has no image "${name}"`);
  const withoutHost = standard.replace(/^(localhost|[^/]*[.:][^/]*)\//, "");
  return own(images, name) ?? (registry ? `${registry.replace(/\/+$/, "")}/${withoutHost}` : standard);
}

export function catalogFeatures(release: Release, choices: Choices): KubeObject[] {
  const fill = (text: string): string =>
    text.replace(/\$\{image:([\w-]+)\}/g, (_, name: string) => imageFor(release, choices, name));
  const parts = choices.catalogs.flatMap((catalog) =>
    (release.catalogs.get(catalog) ?? []).map((part) => ({ catalog, part })),
  );
  return [...groupBy(parts, ({ part }) => keyOf(part))].map(([key, group]) => {
    const shared = release.services.filter((service) => keyOf(service) === key);
    const feature = [...shared, ...group.map(({ part }) => part)].reduce(merged);
    const { gracePeriod } = asObject(feature.spec);
    return withMetadata(mapStrings(feature, fill), {
      labels: { [LABEL.catalog]: [...new Set(group.map(({ catalog }) => catalog))].join(CATALOG_SEPARATOR) },
      annotations: typeof gracePeriod === "string" ? { [ANNOTATION.catalogGracePeriod]: gracePeriod } : undefined,
    });
  });
}

/** Adds what one catalog says of a shared service: more rules, and patches to its manifests. */
function merged(base: KubeObject, part: KubeObject): KubeObject {
  const [before, added] = [asObject(base.spec), asObject(part.spec)];
  const rules = ["neededWhen", "unknownWhen"].flatMap((field) =>
    (before[field] ?? added[field]) ? [[field, [...asArray(before[field]), ...asArray(added[field])]]] : [],
  );
  const patches = asArray(added.resources).filter(isKubeObject);
  const resources = asArray(before.resources)
    .filter(isKubeObject)
    .map((manifest) => patches.filter((patch) => keyOf(patch) === keyOf(manifest)).reduce(applyPatch, manifest));
  return { ...base, spec: { ...before, ...Object.fromEntries(rules), resources } };
}
