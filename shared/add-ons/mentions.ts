import { ANY_NAME, type Address, type AddressBook } from "../addresses/address-book.ts";
import { holdsLabels, referenceIn } from "../addresses/fields.ts";
import { isServedHost } from "../addresses/routes.ts";
import { ANY_NAMESPACE } from "../addresses/spelling.ts";
import { formatPath } from "../util/field-path.ts";
import { asArray, getIn, isObject, textOf, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { decodeBase64, encodedTextsIn } from "./decode.ts";
import type { Allowance } from "./limits.ts";
import { NODE, Variables } from "./variables.ts";

/** A Service that an object points at, and the field that does. No part of the value is kept. */
export interface Mention {
  /** A Service's name, `ANY_NAME`, or `:PORT` for a port of the pod's own node. */
  name: string;
  /** It may be `ANY_NAMESPACE` or `VARIABLE_NAMESPACE`. It is "" for a bare name, which the survey resolves. */
  namespace: string;
  at: string;
  /** Set if a variable stands for the rest of the name. */
  part?: string;
}

export interface Holder {
  /** The object's own namespace, or "". */
  namespace: string;
  /** Whether a bare name in it may resolve in any namespace. */
  resolvesAnywhere: boolean;
  /** Whether a name with no scheme, port or domain says nothing, wherever it stands. */
  ignoresLoneWords: boolean;
  isRoute: boolean;
  isDefinition: boolean;
}

/** Is given each text that is searched, with the way to find out what the object calls it. */
export type TextListener = (text: string, nameOf: () => string) => void;

const MAX_FIELD_LENGTH = 200;
/** Under these keys, a word that is a Service's name is the name of something else. */
const NAMES_NO_HOST =
  /^(kind|type|key|path|port|policy|strategy|plugin|chart|app|component|container|project|scheme|protocol)s?$|(secret|secretkey|targetport|subpath|namespaces?)$|^(?!.*(service|host|server|svc|dns|domain)).*names?$/i;
const NAMES_A_HOST = /host|addr|url|uri|endpoint|server|service|backend|upstream|target|redirect/i;
const NAMES_A_CHOICE = /(storage|store|driver|engine|mode|provider|strategy|policy|type)$/i;
const NAMES_A_NAMESPACE = /namespace|domain|suffix|(^|[-_.])ns$/i;
const NAMESPACE_SETTING = /(?:namespace|[-_.]ns)["']?[\s:=]+["']?([a-z0-9][-a-z0-9]{0,62})/gi;
/** APISIX lists an upstream's nodes as `{ "host:port": weight }`. */
const KEY_IS_ADDRESS = /:\d+$|\.svc\b|:\/\//;
/** Annotations in which tools keep a copy of the object, or say whose it is. */
const BOOKKEEPING =
  /^([^/]*\.)?(kubectl\.kubernetes\.io|kubernetes\.io\/change-cause|helm\.sh|argocd\.argoproj\.io|fluxcd\.io|k14s\.io|cattle\.io|cert-manager\.io|prometheus\.io|housekeeper\.dev|banzaicloud\.com\/last-applied)(\/|$)/;
/** Consul knows a Service by its name alone. */
const MESH_UPSTREAMS = "consul.hashicorp.com/connect-service-upstreams";
/** The parts of a pod's spec that name the pod itself, its account, or where it may run. */
const NAMES_THE_POD =
  /^(hostname|subdomain|serviceAccount(Name)?|affinity|tolerations|topologySpreadConstraints|imagePullSecrets|dnsConfig)$/;

/** Walks one object's content, and finds each Service that it points at. */
export class MentionFinder {
  /** The namespaces that it names apart from any host, as in `{ service: redis, namespace: cache }`. */
  readonly namespaces = new Set<string>();
  readonly #book: AddressBook;
  readonly #holder: Holder;
  readonly #allowance: Allowance;
  readonly #onText: TextListener;
  readonly #path: PropertyKey[] = [];
  readonly #found = new Map<string, Mention>();
  #variables: Variables | undefined;
  /** What a `name` beside the text, or a flag before it, calls it. */
  #name: string | undefined;

  constructor(book: AddressBook, holder: Holder, allowance: Allowance, onText: TextListener) {
    this.#book = book;
    this.#holder = holder;
    this.#allowance = allowance;
    this.#onText = onText;
  }

  get mentions(): Mention[] {
    return [...this.#found.values()];
  }

  /** Searches any JSON, which stands under `field` in the object. */
  inContent(content: unknown, field: string): void {
    this.#child(field, content, field, true);
  }

  /** Searches a mapping whose keys are a user's own, such as a ConfigMap's `data`. */
  inFiles(files: JsonObject, field: string, encoding?: "base64"): void {
    for (const [key, value] of Object.entries(files)) {
      const text = encoding ? decodeBase64(textOf(value), this.#allowance) : textOf(value);
      this.#path.push(field, key);
      this.#name = key;
      if (KEY_IS_ADDRESS.test(key)) this.#search(key, false);
      this.#visitText(text, "");
      this.#name = undefined;
      this.#path.length -= 2;
    }
  }

  #child(step: string | number, node: unknown, key: string, mayRefer: boolean, name?: string): void {
    this.#path.push(step);
    this.#name = name;
    if (this.#allowance.reaches(this.#path.length)) this.#visit(node, key, mayRefer);
    this.#name = undefined;
    this.#path.pop();
  }

  #visit(node: unknown, key: string, mayRefer: boolean): void {
    if (typeof node === "string") this.#visitText(node, key);
    else if (Array.isArray(node)) {
      const flagBefore = (index: number): string | undefined => /^--([\w.-]{1,99})$/.exec(textOf(node[index - 1]))?.[1];
      node.forEach((item, index) => this.#child(index, item, key, mayRefer, index > 0 ? flagBefore(index) : undefined));
    } else if (!isObject(node)) return;
    else if (key === "annotations") this.#visitAnnotations(node, mayRefer);
    else this.#visitMapping(node, key, mayRefer);
  }

  #visitText(text: string, key: string): void {
    const name = this.#name?.slice(-100) ?? key;
    if (NAMES_A_NAMESPACE.test(name) || name.endsWith("Ns"))
      this.#addNamespace(/[\w-]+/.exec(text)?.[0].toLowerCase() ?? "");
    if (this.#holder.isRoute && isServedHost(this.#path)) return;
    // `redis:7` is an image, and a label's value is as often the name of a program.
    if ((key === "image" && !/:\/\/|\.svc\b/.test(text)) || (key === "labels" && !/[.:]/.test(text))) return;
    const expanded = this.#variables?.expand(text) ?? text;
    if (expanded.includes(NODE)) {
      for (const [, port = ""] of expanded.matchAll(/<node>\]?(:\d{1,5})/g)) this.#add(port, ANY_NAMESPACE);
    }
    this.#search(expanded, () => key !== "labels" && !NAMES_NO_HOST.test(key));
  }

  #visitMapping(node: JsonObject, key: string, isUnderReference: boolean): void {
    const isPod = Array.isArray(node.containers);
    const mayRefer = isUnderReference && key !== "labels" && !this.#holder.ignoresLoneWords;
    const reference = mayRefer ? referenceIn(node, key) : undefined;
    if (reference && this.#book.hasName(reference.name))
      this.#add(reference.name, reference.namespace || this.#holder.namespace);
    for (const domain of isPod ? asArray(getIn(node, ["dnsConfig", "searches"])) : [])
      this.#addNamespace(textOf(domain).split(".", 1)[0] ?? "");
    const outer = this.#variables;
    if (Array.isArray(node.env)) this.#variables = new Variables(node.env, this.#holder.namespace, this.#allowance);
    for (const field in node) {
      if (isPod && NAMES_THE_POD.test(field)) continue;
      if (KEY_IS_ADDRESS.test(field)) this.#search(field, false);
      // Every item of a list is tested against its key, so that must be short.
      const under = key === "labels" || holdsLabels(field) ? "labels" : field.slice(-100);
      const refers = mayRefer && !(isPod && /containers|volumes/i.test(field));
      this.#child(field, node[field], under, refers, field === "value" ? textOf(node.name) || undefined : undefined);
    }
    this.#variables = outer;
  }

  #visitAnnotations(annotations: JsonObject, mayRefer: boolean): void {
    for (const [key, value] of Object.entries(annotations)) {
      if (BOOKKEEPING.test(key)) continue;
      if (typeof value !== "string") this.#child(key, value, key.slice(-100), mayRefer);
      else {
        this.#path.push(key);
        this.#search(value, NAMES_A_HOST.test(key) || value.includes("\n"), key === MESH_UPSTREAMS);
        this.#path.pop();
      }
    }
  }

  #search(text: string, countsLoneWords: boolean | (() => boolean), isAnywhere = false): void {
    this.#onText(text, () => this.#name?.slice(-200) ?? fieldAt(this.#path.filter(isKey).slice(-2)));
    const counts = ({ isLoneWord }: Address): boolean =>
      !isLoneWord ||
      (!this.#holder.ignoresLoneWords && (typeof countsLoneWords === "boolean" ? countsLoneWords : countsLoneWords()));
    const addresses = this.#book.addressesIn(text, this.#allowance.weighsName).filter(counts);
    for (const address of addresses)
      this.#add(address.name, address.namespace || (isAnywhere ? ANY_NAMESPACE : this.#homeOf(address)), address.part);
    for (const decoded of encodedTextsIn(text, this.#allowance)) this.#search(decoded, countsLoneWords);

    // A file's own setting goes with its own bare names. A flag's goes with those of the other flags too.
    const isFlag = /^--?\w/.test(text);
    const bare = addresses.filter(({ name, namespace }) => !namespace && name !== ANY_NAME);
    if (!isFlag && bare.length === 0) return;
    const settings = new Set<string>();
    for (const [, given = ""] of text.matchAll(NAMESPACE_SETTING)) {
      const namespace = this.#book.namespace(given.toLowerCase());
      if (namespace) (isFlag ? this.namespaces : settings).add(namespace);
    }
    for (const { name } of settings.size > 0 ? bare : [])
      for (const { namespace } of this.#book.among(name, settings)) this.#add(name, namespace);
  }

  /** A route's backends are in its own namespace, and in `storage: redis` a gateway's policy names no host. */
  #homeOf({ isLoneWord }: Address): string {
    const { resolvesAnywhere, isRoute, isDefinition } = this.#holder;
    if (!resolvesAnywhere) return "";
    if (!isLoneWord || isDefinition) return ANY_NAMESPACE;
    const isBackend = isRoute && this.#path[0] === "spec" && !this.#path.includes("plugins");
    const key = String(this.#name ?? this.#path.findLast(isKey)).slice(-100);
    return isBackend || NAMES_A_CHOICE.test(key) ? "" : ANY_NAMESPACE;
  }

  #addNamespace(name: string): void {
    const namespace = this.#book.namespace(name);
    if (namespace) this.namespaces.add(namespace);
  }

  #add(name: string, given: string, part?: string): void {
    const namespace = given || (this.#holder.namespace ? "" : ANY_NAMESPACE);
    const key = `${namespace}/${name}/${part}`;
    if (!this.#found.has(key)) this.#found.set(key, { name, namespace, at: fieldAt(this.#path), part });
  }
}

function isKey(step: PropertyKey): boolean {
  return typeof step === "string";
}

/** A key may itself be a URL with a password, so the path ends before any such. */
function fieldAt(path: readonly PropertyKey[]): string {
  const steps: PropertyKey[] = [];
  let length = 0;
  for (const step of path) {
    const shown = typeof step === "string" ? step.slice(0, 2 * MAX_FIELD_LENGTH) : step;
    if (length > MAX_FIELD_LENGTH || (typeof shown === "string" && /@|:\/\//.test(shown))) break;
    steps.push(shown);
    length += String(shown).length;
  }
  return clip(formatPath(steps), MAX_FIELD_LENGTH);
}
