import { isTelling, profileOf, type Profile } from "../../add-ons/profile.ts";
import type { AddressBook } from "../../addresses/address-book.ts";
import { groupOf, versionOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { featureOf, isOurs, unitIdOf } from "../../features/ownership.ts";
import { charactersIn, type Evaluated } from "../../reading/source-cache.ts";
import type { DefinitionSource } from "../../reading/definition-sources.ts";
import { isBookkeeping } from "../snapshot/snapshot.ts";
import { askerDigest } from "../../api/service-report.ts";
import { unitKeyOf } from "../../api/unit-id.ts";
import { isCronJob } from "../../api/sleep.ts";
import { picked } from "../../api/stored.ts";
import { asObject, getIn, objectsIn, withValue } from "../../util/json.ts";

/** What the search keeps of one version of one object. For most objects, that is only the version. */
export interface Examined extends Evaluated {
  profile?: Profile;
  /** Set if it holds an address: what it takes to remember it as an asker. */
  digest?: string;
  /** The per-definition feature that made it. */
  madeBy?: string;
  /** The key of the instance that it was made for. */
  madeFor?: string;
  /** Set if it holds a definition, which a gateway may read whoever else does. */
  isDefinition?: boolean;
  object?: KubeObject;
}

export interface ExamineOptions {
  book: AddressBook;
  /** The sources of definitions among objects of this kind. */
  sources: readonly DefinitionSource[];
  /** Of an application, an outline is enough. */
  keeps: (object: KubeObject, profile: Profile) => boolean | "inOutline";
}

export function examine(object: KubeObject, { book, sources, keeps }: ExamineOptions): Examined {
  const [version, characters] = [versionOf(object), charactersIn(object)];
  if (hasStoppedCalling(object) || isBookkeeping(object)) return { version, characters };
  const holding = sources.filter(({ labels = {} }) =>
    Object.entries(labels).every(([key, value]) => object.metadata.labels?.[key] === value),
  );
  const searchesStatus = holding.some(({ isInStatus }) => isInStatus);
  const profile = profileOf(object, { book, isDefinition: holding.length > 0, searchesStatus });
  const kept = keeps(object, profile);
  const isOfInstance = isOurs(object) && unitIdOf(object).instance;
  return {
    version,
    characters: characters + profile.decodedBytes,
    ...(isTelling(profile) && { profile }),
    ...(profile.mentions.length > 0 && { digest: askerDigest(object) }),
    ...(isOfInstance && { madeBy: featureOf(object), madeFor: unitKeyOf(unitIdOf(object)) }),
    ...(holding.length > 0 && { isDefinition: true }),
    ...(kept && { object: slimmed(object, profile, kept !== "inOutline") }),
  };
}

/** A Pod calls until it has stopped, and a custom resource's controller may need the add-on to finish deleting it. */
function hasStoppedCalling({ apiVersion, kind, metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined && kind !== "Pod" && !groupOf(apiVersion).includes(".");
}

/** A pass may keep thousands of workloads, so it keeps only what tells how one is scaled, what it costs and what it stores. */
function slimmed(object: KubeObject, { pods }: Profile, isWhole: boolean): KubeObject {
  if (!pods) return object;
  const { annotations, managedFields } = object.metadata;
  const metadata = {
    ...object.metadata,
    annotations: picked(annotations, (key) => key !== "kubectl.kubernetes.io/last-applied-configuration"),
    managedFields: managedFields?.map(({ manager, fieldsV1 }) => ({
      manager,
      fieldsV1: {
        "f:spec": picked(asObject(fieldsV1?.["f:spec"]), (key) => key === "f:replicas" || key === "f:suspend"),
      },
    })),
  };
  if (isWhole || (pods.addOn ?? pods.stranger)) return { ...object, metadata };
  const path = ["spec", ...(isCronJob(object) ? ["jobTemplate", "spec"] : []), "template"];
  const pod = asObject(getIn(object, [...path, "spec"]));
  const [containers, initContainers] = [pod.containers, pod.initContainers].map((all) =>
    objectsIn(all).map((container) => picked(container, (field) => OF_A_CONTAINER.includes(field))),
  );
  const volumes = objectsIn(pod.volumes).filter(
    ({ configMap, secret, projected }) => !(configMap ?? secret ?? projected),
  );
  const template = { metadata: { labels: pods.labels }, spec: { containers, initContainers, volumes } };
  return pod.containers ? withValue({ ...object, metadata }, path, template) : { ...object, metadata };
}

const OF_A_CONTAINER = ["name", "image", "command", "args", "ports", "resources", "restartPolicy"];
