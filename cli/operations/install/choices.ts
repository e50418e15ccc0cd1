import type { Installation } from "../../../shared/api/installation.ts";
import type { Release } from "../../../infra/catalog/index.ts";
import { UsageError } from "../../errors.ts";
import { didYouMean } from "../../../shared/util/did-you-mean.ts";
import { mapStrings, own } from "../../../shared/util/json.ts";
import { withMetadata, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { ANNOTATION, LABEL } from "../../../shared/api/names.ts";
import { rulesDigest } from "../../../shared/engine/features/catalog-rules.ts";

export type Choices = Pick<Installation, "catalogs" | "images" | "registry">;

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
  return choices.catalogs.flatMap((catalog) =>
    (release.catalogs.get(catalog) ?? []).map((feature) =>
      withMetadata(mapStrings(feature, fill), {
        labels: { [LABEL.catalog]: catalog },
        annotations: { [ANNOTATION.catalogRules]: rulesDigest(feature) },
      }),
    ),
  );
}
