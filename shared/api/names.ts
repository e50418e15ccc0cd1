import { apiResource, CONFIG_MAPS } from "../kubernetes/objects/resources.ts";
import { MANIFEST_HASH_ANNOTATION, OWNED_ANNOTATION } from "../kubernetes/apply/restored.ts";
import {
  bareObject,
  withMetadata,
  type KubeObject,
  type Metadata,
  type ObjectRef,
} from "../kubernetes/objects/object.ts";
import { nextStep } from "../util/shell.ts";
import { advice } from "../util/message.ts";

/** The names that Housekeeper stores in a cluster. All of them are public and permanent. */

export const GROUP = "housekeeper.dev";
export const API_VERSION = `${GROUP}/v1alpha1`;
export const SYSTEM_NAMESPACE = "housekeeper-system";

export const FEATURE_SERVICES = apiResource(API_VERSION, "FeatureService", "featureservices", "Cluster");
export const FLAG_SERVICES = apiResource(API_VERSION, "FlagService", "flagservices", "Namespaced");
export const SLEEP_POLICIES = apiResource(API_VERSION, "SleepPolicy", "sleeppolicies", "Cluster");
/** The kinds that people write. */
export const OWN_RESOURCES = [FEATURE_SERVICES, FLAG_SERVICES, SLEEP_POLICIES];

export const SERVICE_REPORTS = apiResource(API_VERSION, "ServiceReport", "servicereports", "Namespaced");
export const OWN_CRDS = [...OWN_RESOURCES, SERVICE_REPORTS];

/** A namespace has at most one ServiceReport. */
export const REPORT_NAME = "housekeeper";
export const SETTINGS_NAME = "housekeeper";
export const SETTINGS_KEY = "settings.yaml";
export const RECORD_NAME = "housekeeper-record";
export const INSTALLATION_NAME = "housekeeper-install";
export const LEASE_NAME = "housekeeper";

/** The access entry gives the functions this Kubernetes user, and `install` binds its roles to the group. */
export const FUNCTIONS_USER = "housekeeper";
export const FUNCTIONS_GROUP = "housekeeper";
/** The chart's pod runs as this ServiceAccount of our namespace. */
export const POD_ACCOUNT = "housekeeper";
export const VIEWER_ROLE = "housekeeper-viewer";

export const LABEL = {
  feature: `${GROUP}/feature`,
  instance: `${GROUP}/instance`,
  ownerKind: `${GROUP}/owner-kind`,
  /** A label, because `kubectl rollout undo` erases a Deployment's newer annotations. */
  adopted: `${GROUP}/adopted`,
  /** On our ExternalName Service in an asker's namespace. The admission policy goes by it. */
  alias: `${GROUP}/alias`,
  keep: `${GROUP}/keep`,
  openapi: `${GROUP}/openapi`,
  catalog: `${GROUP}/catalog`,
  installed: `${GROUP}/installed`,
  savedCopies: `${GROUP}/saved-copies`,
  /** On what the Helm chart has made. */
  chart: `${GROUP}/chart`,
} as const;

export const ANNOTATION = {
  owned: OWNED_ANNOTATION,
  manifestHash: MANIFEST_HASH_ANNOTATION,
  configHash: `${GROUP}/config-hash`,
  dependsOn: `${GROUP}/depends-on`,
  replicasPath: `${GROUP}/replicas-path`,
  readyWhen: `${GROUP}/ready-when`,
  crdUid: `${GROUP}/crd-uid`,
  flagFiles: `${GROUP}/flag-files`,
  fenced: `${GROUP}/fenced`,
  expires: `${GROUP}/expires`,
  /** On a catalog's feature: the grace period that the catalog gave it. */
  catalogGracePeriod: `${GROUP}/catalog-grace-period`,
  /** On the chart's settings: with no text, they are the defaults. So no sync overwrites what a person put there. */
  defaults: `${GROUP}/defaults`,
  /** On a feature of the chart, if that has given the right to make its aliases. */
  aliases: `${GROUP}/aliases`,
  wake: `${GROUP}/wake`,
} as const;

export const INSTALL_AGAIN = advice`run ${nextStep("housekeeper", "install")} again`;

/** Where the API server wants the Events of a cluster-scoped object. */
export const EVENT_NAMESPACE = "default";

/** One of Housekeeper's own objects, in its namespace. */
export function ownRef(kind: string, name: string, group = ""): ObjectRef {
  return { group, kind, namespace: SYSTEM_NAMESPACE, name };
}

/** A ConfigMap in Housekeeper's own namespace. */
export function ownConfigMap(
  name: string,
  data: object,
  metadata: Pick<Metadata, "labels" | "annotations"> = {},
): KubeObject {
  return { ...withMetadata(bareObject(CONFIG_MAPS, name, SYSTEM_NAMESPACE), metadata), data };
}
