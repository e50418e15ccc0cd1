import { groupBy, indexBy } from "../util/collections.ts";
import type { AddressedService, ServiceName } from "./service-name.ts";
import { ANY_NAMESPACE, matchAt, spellingAt, VARIABLE_NAMESPACE, type Spelling } from "./spelling.ts";
import { searchableParts } from "./text.ts";

/** Stands for a Service's name where a variable does, as in `${SERVICE}.shop.svc`. */
export const ANY_NAME = "*";

/** One Service that a text points at. */
export interface Address extends Spelling {
  name: string;
  /** Set if a variable stands for the rest of the name. It tells which addresses are guesses at the same text. */
  part?: string;
}

/** One label of a host name, or the name of a variable. */
const WORD = /[\w-]+/g;
const HOST = /(?<!\.)[\w-]+(\.[\w-]{1,63}){1,20}/y;
const IPV4 = /(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?!\.?\d)/g;
const IPV4_OR_IPV6 = new RegExp(String.raw`${IPV4.source}|(?<![\da-f:])[\da-f]{1,4}(:[\da-f]{0,4}){2,7}`, "g");
/** Kubernetes gives each pod these variables for every Service of its namespace. */
const SERVICE_LINK = /_(service_(host|port)|port_\d+_(tcp|udp))(_|$)/;
/** Gateways name their upstreams so: `shop-cache-6379`, `shop_cache_6379` and `cache_shop_svc_6379`. */
const UPSTREAM_PORT = /(_svc)?[-_]\d{2,5}$/;
const AFTER_VARIABLE = /(?<=([)}]|[$%]\w+)\.)/y;
/** The longest spelling joins two names of 63 characters and a port. */
const MAX_WORD_LENGTH = 200;
const NEEDS_NO_SERVICE = ["", ANY_NAMESPACE, VARIABLE_NAMESPACE];

type Index = ReadonlyMap<string, AddressedService[]>;

/** The Services to look for. A text is read once, however many there are. No result keeps a part of the text alive. */
export class AddressBook {
  readonly #byName: Index;
  readonly #byNamespace: Index;
  /** By `name.namespace`. */
  readonly #byBoth: Index;
  readonly #byIp: Index;
  /** Almost any word could begin an IPv6 address, so those are looked for only if a Service has one. */
  readonly #ipAddress: RegExp;
  readonly #byUpstream: Index;
  readonly #byHost: Index;
  readonly #firstLabels: ReadonlySet<string>;
  /** By `-redis` or `redis-`, alone and with a namespace: the Services that a variable could complete it to. */
  readonly #byPart: Index;

  constructor(services: readonly AddressedService[]) {
    this.#byName = groupBy(services, ({ name }) => name);
    this.#byNamespace = groupBy(services, ({ namespace }) => namespace);
    this.#byBoth = groupBy(services, ({ name, namespace }) => `${name}.${namespace}`);
    this.#byIp = indexBy(services, ({ clusterIPs = [] }) => clusterIPs);
    this.#ipAddress = [...this.#byIp.keys()].some((ip) => ip.includes(":")) ? IPV4_OR_IPV6 : IPV4;
    this.#byUpstream = indexBy(services, ({ name, namespace }) => [
      `${namespace}-${name}`,
      `${namespace}_${name}`,
      `${name}_${namespace}`,
    ]);
    this.#byHost = indexBy(services, ({ hosts = [] }) => hosts);
    this.#firstLabels = new Set([...this.#byHost.keys()].map((host) => host.slice(0, host.indexOf("."))));
    this.#byPart = indexBy(services, ({ name, namespace }) =>
      [...name.matchAll(/-/g)]
        .flatMap(({ index }) => [name.slice(index), name.slice(0, index + 1)])
        .flatMap((part) => [part, `${part}.${namespace}`]),
    );
  }

  hasName(name: string): boolean {
    return this.#byName.has(name);
  }

  /** The book's own copy of a namespace's name. Undefined if it has no Service there. */
  namespace(name: string): string | undefined {
    return this.#byNamespace.get(name)?.[0]?.namespace;
  }

  /** The Services of this name in any of these namespaces. */
  among(name: string, namespaces: ReadonlySet<string>): ServiceName[] {
    const namesakes = this.#byName.get(name) ?? [];
    return namesakes.length <= namespaces.size
      ? namesakes.filter(({ namespace }) => namespaces.has(namespace))
      : [...namespaces].flatMap((namespace) => this.#byBoth.get(`${name}.${namespace}`) ?? []);
  }

  /** Each Service that the text points at, once for each way in which it does. `mayWeigh` is asked at each name. */
  addressesIn(text: string, mayWeigh?: () => boolean): Address[] {
    const findings = new Findings(mayWeigh);
    for (const part of searchableParts(text)) {
      WORD.lastIndex = 0;
      for (let match; (match = WORD.exec(part));) {
        if (match[0].length <= MAX_WORD_LENGTH) this.#readWord(match[0], part, match.index, findings);
      }
      for (const ip of (this.#byIp.size > 0 && part.match(this.#ipAddress)) || []) findings.addEach(this.#byIp.get(ip));
    }
    return findings.addresses;
  }

  #readWord(word: string, text: string, start: number, findings: Findings): void {
    const end = start + word.length;
    this.#readName(word, text, start, findings);
    if (text[end] === ".") {
      if (this.#firstLabels.has(word)) findings.addEach(this.#byHost.get(matchAt(HOST, text, start)?.[0] ?? ""));
      const namespace = text.startsWith(".svc", end) && matchAt(AFTER_VARIABLE, text, start) && this.namespace(word);
      if (namespace) findings.add({ name: ANY_NAME, namespace, isLoneWord: false });
    }
    const dash = word.indexOf("-");
    if (dash >= 0) {
      // A shell's default value, as in `${HOST:-redis}`.
      if (dash === 0 && text[start - 1] === ":") this.#readName(word.slice(1), text, start + 1, findings);
      this.#readPart(word, dash, text, start, findings);
    } else if (word.includes("_")) {
      const link = word.search(SERVICE_LINK);
      const linked = link > 0 ? this.#byName.get(word.slice(0, link).replaceAll("_", "-")) : undefined;
      findings.addNames(linked?.slice(0, 1), { namespace: "", isLoneWord: false });
    } else return;
    const port = word.search(UPSTREAM_PORT);
    if (port > 0) findings.addEach(this.#byUpstream.get(word.slice(0, port)));
  }

  #readName(word: string, text: string, start: number, findings: Findings): void {
    const service = this.#byName.get(word)?.[0];
    const spelling = service && findings.mayWeigh() && spellingAt(text, start, start + word.length);
    if (!service || !spelling) return;
    if (NEEDS_NO_SERVICE.includes(spelling.namespace)) findings.add({ name: service.name, ...spelling });
    else findings.addEach(this.#byBoth.get(`${word}.${spelling.namespace}`));
  }

  /** Finds the names that `${RELEASE}-redis` or `redis-$SHARD` could stand for. */
  #readPart(word: string, dash: number, text: string, start: number, findings: Findings): void {
    const [before = " ", end] = [text[start - 1], start + word.length];
    const followsVariable = dash === 0 ? ")}".includes(before) : "$%".includes(before);
    const isOpenEnded = word.endsWith("-");
    const leadsToVariable = "${%".includes(text[end] ?? " ") && before !== "/";
    if (!followsVariable && !(isOpenEnded && (leadsToVariable || text.startsWith("//", start - 2)))) return;
    const part = followsVariable ? word.slice(dash) : word;
    const services = this.#byPart.get(part);
    const spelling =
      services &&
      findings.mayWeigh() &&
      (isOpenEnded ? { namespace: "", isLoneWord: false } : spellingAt(text, start, end));
    if (!spelling) return;
    if (NEEDS_NO_SERVICE.includes(spelling.namespace)) findings.addNames(services, spelling, part);
    else findings.addEach(this.#byPart.get(`${part}.${spelling.namespace}`));
  }
}

/** What one text has led to. A list of the book is gone through once for each spelling, however often the text leads to it. */
class Findings {
  #found: Map<string, Address> | undefined;
  #taken: Map<readonly ServiceName[], Set<string>> | undefined;

  readonly mayWeigh: () => boolean;

  constructor(mayWeigh: () => boolean = () => true) {
    this.mayWeigh = mayWeigh;
  }

  get addresses(): Address[] {
    return this.#found ? [...this.#found.values()] : [];
  }

  add(address: Address): void {
    (this.#found ??= new Map()).set(
      `${address.name} ${address.namespace} ${address.isLoneWord} ${address.part}`,
      address,
    );
  }

  addEach(services: readonly ServiceName[] | undefined): void {
    for (const { name, namespace } of this.#unlessTaken(services, "")) this.add({ name, namespace, isLoneWord: false });
  }

  addNames(services: readonly ServiceName[] | undefined, spelling: Spelling, part?: string): void {
    for (const { name } of this.#unlessTaken(services, `${spelling.namespace} ${spelling.isLoneWord}`))
      this.add({
        name,
        ...spelling,
        part: part && (name.endsWith(part) ? name.slice(-part.length) : name.slice(0, part.length)),
      });
  }

  #unlessTaken(services: readonly ServiceName[] = [], how: string): readonly ServiceName[] {
    if (services.length < 2) return services;
    const taken = (this.#taken ??= new Map()).get(services) ?? new Set<string>();
    if (taken.has(how)) return [];
    this.#taken.set(services, taken.add(how));
    return services;
  }
}

/** Whether an address can mean this Service. `home` is where a name with no namespace resolves. */
export function pointsAt({ name, namespace }: Address, service: ServiceName, home = ANY_NAMESPACE): boolean {
  return name === service.name && [service.namespace, ANY_NAMESPACE, VARIABLE_NAMESPACE].includes(namespace || home);
}

/** A quick test of a lower-cased text. Where it fails, no address of the Service stands in that text. */
export function mayMention(lowered: string, { name, hosts = [] }: AddressedService): boolean {
  // A variable may stand for either end of the name.
  const parts = name.split("-");
  return [parts[0], parts.at(-1), ...hosts.map((host) => host.split(".")[0])].some((word = "") =>
    lowered.includes(word),
  );
}
