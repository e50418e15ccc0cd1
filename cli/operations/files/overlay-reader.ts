import { type Proposal } from "../../../shared/engine/index.ts";
import { guessResource } from "./known-kinds.ts";
import { groupKindOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { groupBy, uniqueBy } from "../../../shared/util/collections.ts";
import { FEATURE_SERVICES } from "../../../shared/api/names.ts";
import { DEPLOYMENTS, SERVICES, STATEFUL_SETS } from "../../../shared/kubernetes/objects/resources.ts";
import { asObject } from "../../../shared/util/json.ts";
import { OPERATOR_FIELDS } from "../../../shared/api/feature-service.ts";
import type { Contents } from "./contents.ts";
import { scopeMismatch, type Query, type Reader } from "../../../shared/reading/reader.ts";

/** A cluster with nothing in it, which serves every kind. */
export function emptyReader(now: number): Reader {
  return {
    now: () => now,
    kinds: () => Promise.resolve({ resources: [DEPLOYMENTS, STATEFUL_SETS, SERVICES], failures: [] }),
    list({ type, namespace }) {
      const resource = "plural" in type ? type : guessResource(type, namespace);
      const message = scopeMismatch(resource, namespace);
      return Promise.resolve(
        message ? { items: [], state: "wrongScope", message } : { items: [], state: "complete", resource },
      );
    },
  };
}

/** What `base` would read if these objects had been applied. */
export function overlayReader(base: Reader, objects: readonly KubeObject[]): Reader {
  return {
    now: () => base.now(),
    async kinds() {
      const { resources, failures } = await base.kinds();
      const guessed = uniqueBy(objects, groupKindOf).map((object) => guessResource(object, object.metadata.namespace));
      return { resources: uniqueBy([...resources, ...guessed], groupKindOf), failures };
    },
    async list(query, pick) {
      const ofKind = objects.filter((object) => groupKindOf(object) === groupKindOf(query.type));
      // A cluster would say that it has no such kind. With none to ask, an object of the right spelling says so.
      const isMiscased = (object: KubeObject): boolean =>
        groupKindOf(object).toLowerCase() === groupKindOf(query.type).toLowerCase();
      if (ofKind.length === 0 && objects.some(isMiscased)) return { items: [], state: "noSuchKind" };
      // Two files may hold one object, as overlays for two environments do. Both count.
      const laid = groupBy(ofKind, ({ metadata }) => metadata.name);
      const listing = await base.list(query, (live) => {
        const { name, namespace } = live.metadata;
        // As for kubectl, no namespace means `default`, and a namespace on a cluster-scoped object is ignored.
        const isOver = ({ metadata }: KubeObject): boolean =>
          !namespace || namespace === (metadata.namespace ?? "default");
        const files = laid.get(name) ?? [];
        if (!files.some(isOver)) return pick(live);
        laid.set(
          name,
          files.map((file) => (isOver(file) ? appliedOver(live, file) : file)),
        );
        return undefined;
      });
      const added = [...laid.values()]
        .flat()
        .filter((object) => answers(query, object))
        .map((object) => pick(object));
      return { ...listing, items: [...listing.items, ...added.filter((item) => item !== undefined)] };
    },
  };
}

/** An apply keeps the UID, and an author's file leaves the operator's fields in place. */
function appliedOver(live: KubeObject, file: KubeObject): KubeObject {
  const object: KubeObject = {
    ...file,
    metadata: { ...file.metadata, uid: live.metadata.uid, namespace: live.metadata.namespace },
  };
  if (groupKindOf(object) !== groupKindOf(FEATURE_SERVICES)) return object;
  const kept = Object.entries(asObject(live.spec)).filter(([field]) => OPERATOR_FIELDS.includes(field));
  return { ...object, spec: { ...Object.fromEntries(kept), ...asObject(object.spec) } };
}

function answers({ namespace, name, labels = {} }: Query, { metadata }: KubeObject): boolean {
  return (
    (!namespace || namespace === metadata.namespace) &&
    (!name || name === metadata.name) &&
    Object.entries(labels).every(([key, value]) =>
      value === true ? metadata.labels?.[key] !== undefined : String(metadata.labels?.[key]) === value,
    )
  );
}

/** Makes an observation see these files as applied. */
export function proposalOf({ objects, definitions }: Pick<Contents, "objects" | "definitions">): Proposal {
  const names = new Set(objects.map(({ metadata }) => metadata.name));
  return { overlay: (base) => overlayReader(base, objects), names, definitions };
}
