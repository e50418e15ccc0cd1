import type { Contents } from "../files/contents.ts";
import { FIND_CALLERS_COMMENT, type Draft } from "./draft.ts";
import { describeTextProblem } from "../../../shared/openapi/document/unreadable.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import {
  describeObject,
  groupOf,
  isService,
  keyOf,
  refOf,
  withoutServerFields,
  type KubeObject,
} from "../../../shared/kubernetes/objects/object.ts";
import { type Warning } from "../../../shared/api/report.ts";
import { isNamespaced } from "../files/known-kinds.ts";
import { hookOf } from "../../../shared/kubernetes/objects/release.ts";
import { clip } from "../../../shared/util/text.ts";
import { configMapsUsedBy, requiredBy } from "../../../shared/kubernetes/objects/workloads.ts";
import { getIn, withValue } from "../../../shared/util/json.ts";
import { storageSettingsOf, whyHoldsData } from "../../../shared/add-ons/stored-data.ts";
import { describeSubject } from "../../../shared/api/describe.ts";

const MANAGED_BY = "app.kubernetes.io/managed-by";

/** A feature that owns these manifests, as `helm template` or `kustomize build` printed them. */
export function draftFromManifests(name: string, { objects, definitions, warnings }: Contents): Draft {
  const [stray] = definitions;
  if (stray) {
    const cause = "problem" in stray ? describeTextProblem(stray.problem) : "it holds no Kubernetes manifest";
    throw new InputError(`${stray.file}: ${cause}`);
  }
  const kept = objects.filter((object) => !whyLeftOut(object, objects));
  const resources = uniqueBy(kept.toReversed(), keyOf)
    .toReversed()
    .map((object) => asResource(object, objects));
  if (resources.length === 0) throw new InputError("the files hold no manifest that a feature could own");

  const leftOut = objects.flatMap((object): Warning[] => {
    const cause = whyLeftOut(object, objects);
    return cause ? [{ subject: refOf(object), reason: "SkippedFile", message: `left out: ${cause}` }] : [];
  });
  const hasService = resources.some(isService);
  const unknownKinds = new Set(
    resources.flatMap((object) => (isNamespaced(object) === undefined && !scopeOf(object, objects) ? object.kind : [])),
  );
  return {
    name,
    spec: { ...(hasService && { findCallers: true }), resources },
    comments: {
      findCallers: FIND_CALLERS_COMMENT,
      resources: [
        "Created while the feature is needed, and deleted once it has been unused for the grace period.",
        ...leftOut.map(({ subject }) => `Left out: ${describeSubject(subject)}`),
      ],
    },
    warnings: [...warnings, ...leftOut, ...resources.flatMap((object) => lossOf(object, resources))],
    notes: [
      ...(hasService
        ? []
        : [
            `The manifests have no Service to call, so nothing asks for ${name}. Add neededWhen, or ask for it by name.`,
          ]),
      ...(unknownKinds.size > 0
        ? [`These kinds were given the namespace; take it off any that has none: ${[...unknownKinds].join(", ")}.`]
        : []),
    ],
  };
}

/** A feature deletes what it owns, and no hold stands in the way of that. */
function lossOf(object: KubeObject, all: readonly KubeObject[]): Warning[] {
  const used = configMapsUsedBy(object);
  const configMaps = all.filter(({ kind, metadata }) => kind === "ConfigMap" && used.includes(metadata.name));
  const cause = whyHoldsData(object, configMaps.flatMap(storageSettingsOf));
  return cause
    ? [{ subject: refOf(object), reason: "HoldsData", message: `each removal of the feature loses data: ${cause}` }]
    : [];
}

function whyLeftOut(object: KubeObject, all: readonly KubeObject[]): string | undefined {
  const hook = hookOf(object);
  if (hook?.startsWith("test")) return "it is a test of the chart, and no part of the service";
  if (hook)
    return `it is a ${clip(hook, 60)} hook, and Housekeeper runs no hooks; if the service needs what it does, do that yourself`;
  if (object.kind !== "Secret") return undefined;
  const user = all.find((other) => !hookOf(other) && requiredBy(other, "Secret").includes(object.metadata.name));
  return `Housekeeper neither reads nor writes Secrets, so create it yourself${user ? `; ${describeObject(user)} cannot start without it` : ""}`;
}

/** The scope that a CRD among the manifests gives an object's kind. */
function scopeOf({ apiVersion, kind }: KubeObject, all: readonly KubeObject[]): unknown {
  const crd = all.find(
    (one) => getIn(one, ["spec", "names", "kind"]) === kind && getIn(one, ["spec", "group"]) === groupOf(apiVersion),
  );
  return getIn(crd, ["spec", "scope"]);
}

function asResource(object: KubeObject, all: readonly KubeObject[]): KubeObject {
  let manifest = withoutServerFields(object);
  if (scopeOf(object, all) === "Cluster") manifest = withValue(manifest, ["metadata", "namespace"], undefined);
  const isHelms = manifest.metadata.labels?.[MANAGED_BY] === "Helm";
  return isHelms ? withValue(manifest, ["metadata", "labels", MANAGED_BY], undefined) : manifest;
}
