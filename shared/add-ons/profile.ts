import { hash } from "node:crypto";
import type { AddressBook } from "../addresses/address-book.ts";
import { searchedPartOf } from "../addresses/fields.ts";
import { isRoute } from "../addresses/routes.ts";
import {
  groupKindOf,
  isDnsLabel,
  refKey,
  refOf,
  type KubeObject,
  type ObjectRef,
} from "../kubernetes/objects/object.ts";
import { releaseIdentityOf, type ReleaseIdentity } from "../kubernetes/objects/release.ts";
import { podTemplatesOf, runningContainersOf } from "../kubernetes/objects/workloads.ts";
import { uniqueBy } from "../util/collections.ts";
import { messageOf } from "../util/errors.ts";
import { asArray, asObject, getIn, objectsIn, textOf, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { exporterOf, exportsIn, type Export } from "./exports.ts";
import { hiddenValuesIn } from "./hidden-values.ts";
import { isGatewayPolicy, isInstaller } from "./kinds.ts";
import { KNOWN_ADD_ONS } from "../api/known-add-ons.ts";
import { Allowance, SEARCH_LIMITS } from "./limits.ts";
import { MentionFinder, type Mention } from "./mentions.ts";
import { podFactsOf, type PodFacts } from "./pod-facts.ts";
import { intakeIn, type Intake } from "./receivers.ts";
import { secretUsesIn, type SecretUse } from "./secret-uses.ts";
import { noteFile, type StorageSettings } from "./storage-settings.ts";
import { sleeperOfKey } from "../api/sleep.ts";

/** All that the search for callers keeps of one object. It holds names, and no value. */
export interface Profile {
  ref: ObjectRef;
  key: string;
  uid?: string;
  /** Changes with its pod templates, or with its content if it has none. */
  revision: string;
  mentions: Mention[];
  /** The namespaces that it names apart from any host. Its bare names may resolve there. */
  namespaces: string[];
  secrets: SecretUse[];
  /** The add-ons that it picks by name and not by address, as in `type = redis`. */
  choices: string[];
  intake?: Intake;
  storage?: StorageSettings;
  release?: ReleaseIdentity;
  /** Set for anything that runs pods, a Pod included. */
  pods?: PodFacts;
  /** The mesh or tunnel that makes its pods reachable from elsewhere. */
  exportedBy?: string;
  exports?: Export[];
  /** Set for an object that deploys applications: into which namespace, or "" for each that its template names. */
  deploysTo?: string;
  /** Why a part of it was not searched. What was found in the rest still counts. */
  cutOff?: string;
  /** How much more text it held than its size shows. */
  decodedBytes: number;
}

export interface ProfileOptions {
  book: AddressBook;
  isDefinition?: boolean;
  /** Set if a definition stands in its status. */
  searchesStatus?: boolean;
}

const IN_BASE64: Record<string, string | undefined> = { "/ConfigMap": "binaryData", "/Secret": "data" };
const WORDS = [...new Set(KNOWN_ADD_ONS.flatMap(({ words }) => words))].join("|");
const CHOICE = new RegExp(`(?:^|[:=] *["']?)(${WORDS})(?=["', \\r]*(\\n|$))`, "gi");

/** It never throws: whatever goes wrong with one object is a doubt about that object. */
export function profileOf(object: KubeObject, options: ProfileOptions): Profile {
  const ref = refOf(object);
  const allowance = new Allowance();
  const profile: Profile = {
    ref,
    key: refKey(ref),
    uid: object.metadata.uid,
    revision: String(object.metadata.generation ?? object.metadata.resourceVersion),
    mentions: [],
    namespaces: [],
    secrets: [],
    choices: [],
    release: releaseIdentityOf(object),
    decodedBytes: 0,
  };
  try {
    fill(profile, object, options, allowance);
  } catch (error) {
    allowance.giveUp(`reading it failed with "${clip(messageOf(error), 100)}"`);
  }
  profile.cutOff = allowance.cutOff;
  profile.decodedBytes = SEARCH_LIMITS.decodedBytes - allowance.left("decodedBytes");
  return profile;
}

function fill(profile: Profile, object: KubeObject, options: ProfileOptions, allowance: Allowance): void {
  const groupKind = groupKindOf(object);
  const holder = {
    namespace: profile.ref.namespace,
    resolvesAnywhere: options.isDefinition === true || isGatewayPolicy(groupKind),
    ignoresLoneWords: isInstaller(groupKind),
    isRoute: isRoute(groupKind),
    isDefinition: options.isDefinition === true,
  };
  const encoded = IN_BASE64[groupKind];
  const templates = holder.ignoresLoneWords || encoded ? [] : podTemplatesOf(object);
  const pods = (profile.pods = podFactsOf(object, templates));
  const [choices, intakes, hidden] = [new Set<string>(), new Array<Intake>(), new Array<SecretUse>()];
  const storage: StorageSettings = {};
  const finder = new MentionFinder(options.book, holder, allowance, (text, nameOf) => {
    // A Secret's own text is never kept, not even a key of a file in it.
    for (const use of groupKind === "/Secret" ? [] : hiddenValuesIn(text, nameOf)) {
      if (!allowance.notesHiddenValue()) break;
      hidden.push(use);
    }
    if (groupKind === "/ConfigMap") noteFile(storage, text, nameOf);
    const intake = (encoded ?? pods?.addOn?.hasReceivers) && intakeIn(text, allowance);
    if (intake) intakes.push(intake);
    if (encoded) for (const word of choicesIn(text)) choices.add(word);
  });

  const content = contentOf(object, groupKind, options);
  for (const [field, value] of Object.entries(content)) finder.inContent(value, field);
  if (groupKind === "/ConfigMap") finder.inFiles(asObject(object.data), "data");
  if (encoded) finder.inFiles(asObject(object[encoded]), encoded, "base64");
  profile.mentions = finder.mentions;
  profile.namespaces = [...finder.namespaces];
  // What an installer is given reaches the objects that it makes, and those are searched.
  const uses = holder.ignoresLoneWords
    ? []
    : [...secretUsesIn(content, allowance, pods?.addOn && !pods.isConfigured), ...hidden];
  profile.secrets = uniqueBy(uses, (use) => JSON.stringify(use));
  for (const { env, args } of templates.flatMap(({ spec }) => runningContainersOf(spec))) {
    for (const text of [...objectsIn(env).map(({ value }) => value), ...asArray(args)])
      for (const word of choicesIn(textOf(text))) choices.add(word);
  }
  profile.choices = [...choices];
  profile.intake = ["pulls", "unreadable", "waits"].flatMap((state) => intakes.filter((one) => one.state === state))[0];
  profile.storage = Object.keys(storage).length > 0 ? storage : undefined;
  profile.exportedBy = pods && exporterOf(object);
  profile.exports = exportsIn(object);
  profile.deploysTo = destinationOf(object, groupKind);
  // Scaling changes the generation, so that is the last resort. Only a custom kind can be nested too deep to digest.
  if ((!allowance.cutOff || sleeperOfKey(profile.key)) && (pods ?? profile.secrets[0] ?? profile.mentions[0])) {
    const { metadata: _metadata, status: _status, ...whole } = object;
    profile.revision = hash("sha256", JSON.stringify(templates.length === 1 ? templates : whole), "base64").slice(
      0,
      12,
    );
  }
}

/** What is deployed to another cluster cannot be seen to rest. */
function destinationOf({ metadata, spec }: KubeObject, groupKind: string): string | undefined {
  if (/toolkit\.fluxcd\.io\/(HelmRelease|Kustomization)$/.test(groupKind))
    return getIn(spec, ["kubeConfig"]) ? undefined : textOf(getIn(spec, ["targetNamespace"])) || metadata.namespace;
  if (!/^argoproj\.io\/Application(Set)?$/.test(groupKind)) return undefined;
  const { server, name, namespace } = asObject(getIn(getIn(spec, ["template", "spec"]) ?? spec, ["destination"]));
  const cluster = textOf(server) || textOf(name);
  if (!/^(|in-cluster|https:\/\/kubernetes\.default\.svc[\w.:/]{0,30})$/.test(cluster)) return undefined;
  return isDnsLabel(textOf(namespace)) ? textOf(namespace) : "";
}

/** Whether a profile can bear on any add-on. Most cannot, and are not kept. */
export function isTelling(profile: Profile): boolean {
  const { mentions, namespaces, secrets, choices, intake, storage, pods, exports, cutOff } = profile;
  return Boolean(
    pods ?? intake ?? storage ?? exports ?? cutOff ?? mentions[0] ?? namespaces[0] ?? secrets[0] ?? choices[0],
  );
}

function* choicesIn(text: string): Generator<string> {
  const seen = new Set<string>();
  for (const [, word = ""] of text.matchAll(CHOICE)) if (!seen.has(word) && seen.add(word)) yield word.toLowerCase();
}

function contentOf(object: KubeObject, groupKind: string, { searchesStatus }: ProfileOptions): JsonObject {
  const only = (field: string): JsonObject => ({ spec: { [field]: getIn(object, ["spec", field]) } });
  // A schema's defaults show in the objects of its kind.
  if (groupKind === "apiextensions.k8s.io/CustomResourceDefinition") return only("conversion");
  if (groupKind === "/Secret") return {};
  const { kind: _kind, ...content } = searchedPartOf(object);
  if (groupKind === "/ConfigMap") return { metadata: content.metadata };
  if (groupKind === "/Service") return { metadata: content.metadata, ...only("externalName") };
  // The downward API can hand a pod its own labels.
  if (groupKind === "/Pod") content.metadata = { ...asObject(content.metadata), labels: object.metadata.labels };
  return searchesStatus ? { ...content, status: JSON.stringify(object.status) } : content;
}
