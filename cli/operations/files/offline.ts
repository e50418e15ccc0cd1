import type { Release } from "../../../infra/catalog/index.ts";
import { FEATURE_SERVICES } from "../../../shared/api/names.ts";
import { preview, type Preview, type ReportOptions } from "../../../shared/engine/index.ts";
import {
  describeObject,
  groupKindOf,
  groupOf,
  keyOf,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import { asObject, nestedObjects } from "../../../shared/util/json.ts";
import { catalogFeatures, imageFor, NO_CHOICES } from "../catalog/choices.ts";
import { combined, hasOnlyOverrides, isPolicy, isSettings } from "../catalog/choose-features.ts";
import { installationManifest, settingsManifest } from "../catalog/own-manifests.ts";
import { holdsOnlyPolicies, type Contents } from "./contents.ts";
import { emptyReader, proposalOf } from "./overlay-reader.ts";

const DEFAULT_CATALOG = "kusk";
const POLICY_NOTE = "This read no cluster. To see what a SleepPolicy would do, give `plan -f` its file alone.";
const CALLERS_NOTE =
  "This read no cluster, so only the files were searched. To try them on the cluster, give --with in place of -f.";

/** What a pass would decide in an empty cluster that held just these files, and these catalogs. */
export async function previewOffline(
  contents: Contents,
  release: Release,
  catalogs?: string[],
  options: ReportOptions = {},
): Promise<Preview> {
  const own = contents.objects.filter(isFeature);
  // A file of overrides means nothing without the feature that it overrides.
  const overridden = new Set(own.filter(hasOnlyOverrides).map(keyOf));
  const implied = [...release.catalogs].flatMap(([name, features]) =>
    features.some((one) => overridden.has(keyOf(one))) ? name : [],
  );
  const isAssumed = !catalogs && own.length === 0 && !holdsOnlyPolicies(contents);
  const chosen = catalogs ?? (isAssumed ? [DEFAULT_CATALOG] : implied);
  const first = await previewWith(contents, release, chosen, options);
  // A definition may ask by name for a feature of a catalog that was not named.
  const unknown = first.report.warnings.flatMap(({ reason, feature }) =>
    reason === "NoSuchFeature" && !catalogs ? feature : [],
  );
  const named = [...release.catalogs].flatMap(([name, features]) =>
    features.some(({ metadata }) => unknown.includes(metadata.name)) ? name : [],
  );
  const { report, decision } = named[0] ? await previewWith(contents, release, [...chosen, ...named], options) : first;
  const notes = [
    ...(isAssumed
      ? otherCatalogNotes(contents.objects, release).filter((note) => !named.some((name) => note.endsWith(` ${name}.`)))
      : []),
    ...(named[0]
      ? [`The files ask by name for features of ${named.join(", ")}, so this used what those catalogs have too.`]
      : []),
    ...(contents.objects.some(isPolicy) ? [POLICY_NOTE] : []),
    ...(own.some(({ spec }) => asObject(spec).findCallers === true) ? [CALLERS_NOTE] : []),
  ];
  return { decision, report: notes.length > 0 ? { ...report, notes } : report };
}

function isFeature(object: KubeObject): boolean {
  return groupKindOf(object) === groupKindOf(FEATURE_SERVICES);
}

function previewWith(
  contents: Contents,
  release: Release,
  catalogs: string[],
  options: ReportOptions,
): Promise<Preview> {
  const choices = { ...NO_CHOICES, catalogs };
  const [catalog, own] = [catalogFeatures(release, choices), contents.objects.filter(isFeature)];
  const objects = [
    ...contents.objects.filter((object) => !isFeature(object)),
    ...combined(catalog, own),
    ...(contents.objects.some(isSettings) ? [] : [settingsManifest()]),
    installationManifest({
      ...choices,
      version: release.version,
      flagdImage: imageFor(release, choices, "flagd"),
      rbac: [],
      aliases: "granted",
    }),
  ];
  const proposed = { ...proposalOf({ ...contents, objects }), standsAlone: true };
  return preview(emptyReader(Date.now()), { ...options, proposed });
}

/** Names the catalogs that read a gateway's kind which is among the files. */
function otherCatalogNotes(objects: readonly KubeObject[], release: Release): string[] {
  const groupsReadBy = (features: KubeObject[]): string[] =>
    nestedObjects(features.map(({ spec }) => asObject(spec).neededWhen)).flatMap(({ object }) => {
      const group = groupOf(String(asObject(object).apiVersion));
      return group.includes(".") && !group.endsWith(".k8s.io") ? group : [];
    });
  const read = new Set(groupsReadBy(release.catalogs.get(DEFAULT_CATALOG) ?? []));
  return [...release.catalogs].flatMap(([name, features]) => {
    const groups = groupsReadBy(features).filter((group) => !read.has(group));
    const object = objects.find(({ apiVersion }) => groups.includes(groupOf(apiVersion)));
    return object
      ? `With no features in the files, this used the catalog ${DEFAULT_CATALOG}. For ${describeObject(object)}, add --catalog ${name}.`
      : [];
  });
}
