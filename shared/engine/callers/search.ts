import { isGroupSearched, isKindSearched, isWellKnown, WORKLOAD_KINDS } from "../../add-ons/kinds.ts";
import { serviceFactsOf, type ServiceFacts } from "../../add-ons/services.ts";
import { Survey } from "../../add-ons/survey.ts";
import { AddressBook } from "../../addresses/address-book.ts";
import type { Problem, Warning } from "../../api/report.ts";
import { isExcluded, type Settings } from "../../api/settings.ts";
import {
  groupKindOf,
  groupOf,
  isService,
  keyOf,
  kindRef,
  versionOf,
  withoutManagedFields,
  type KubeObject,
  type ObjectRef,
} from "../../kubernetes/objects/object.ts";
import { SECRETS, SERVICES, type Resource } from "../../kubernetes/objects/resources.ts";
import { mapInParallel, sortedBy } from "../../util/collections.ts";
import { digest } from "../../util/json.ts";
import { failureOf, type Listing, type Query, type Reader } from "../../reading/reader.ts";
import { charactersIn, type Evaluated, type SourceCache } from "../../reading/source-cache.ts";
import { definitionSources } from "../../reading/definition-sources.ts";
import { examine, type Examined, type ExamineOptions } from "./examine.ts";
import { PossibleCallers } from "../../add-ons/possible-callers.ts";
import { hostsOf, isRoute } from "../../addresses/routes.ts";
import type { Declared, Feature } from "../../features/feature.ts";
import { noticeKey } from "../../api/describe.ts";

export interface SearchOptions {
  settings: Settings;
  /** The namespaces whose Services are looked for. Unset for all. Callers are looked for everywhere. */
  namespaces?: ReadonlySet<string>;
  /** Set for a search that reads nothing outside one namespace. */
  within?: string;
  /** Their Services may be named before they exist, and so may the hosts of their routes. */
  features: readonly Feature[];
  /** Which objects to keep whole. With a `cache`, `id` must differ whenever `keeps` does. */
  kept: Pick<ExamineOptions, "keeps"> & { id?: string };
  cache?: SourceCache;
  /** Set if the kinds that are not well known need not be listed again, if they have been since this time. */
  trustedSince?: number;
}

/** An object that the search has read, with its kind as it was served. Without that, its list did not finish. */
export type Found = Examined & { resource?: Resource };

/** What follows from the Services alone. */
interface ServiceIndex {
  services: ServiceFacts[];
  book: AddressBook;
  items: Examined[];
  fingerprint: string;
}

/** Helm's copy of a release holds every address of every revision. */
const HOLD_NO_ADDRESS = ["helm.sh/release.v1", "kubernetes.io/service-account-token", "kubernetes.io/tls"];
/** For a kind that is not well known, and so may belong to a server that hangs. */
const PAGE_TIMEOUT_MS = 10_000;

/** The one search for callers. It streams objects, reads each text once for all Services, and keeps only names. */
export class CallerSearch {
  /** By key: the objects that `kept` asked for. */
  readonly objects = new Map<string, KubeObject>();
  readonly #reader: Reader;
  readonly #options: SearchOptions;
  #problems: Problem[] = [];
  readonly #found = new Map<string, Found>();
  readonly #searched = new Set([groupKindOf(SERVICES)]);
  readonly #listed = new Set<string>();
  /** By API group: why it did not answer. Its other kinds are not tried. */
  readonly #silent = new Map<string, string>();
  readonly #secrets = new Set<string>();
  #services: ServiceFacts[] = [];
  #book: AddressBook | undefined;
  #readingBook: Promise<{ book: AddressBook; fingerprint: string }> | undefined;
  #survey: Survey | undefined;
  #isWhole = false;

  constructor(reader: Reader, options: SearchOptions) {
    this.#reader = reader;
    this.#options = options;
  }

  get survey(): Survey {
    this.#survey ??= new Survey(
      [...this.#found.values()].flatMap(({ profile }) => profile ?? []),
      this.#services,
      this.#book,
    );
    return this.#survey;
  }

  /** Each kind that could not be listed, and so may hide a caller. */
  get problems(): readonly Problem[] {
    return this.#problems;
  }

  /** Whether every kind has been tried. */
  get isWhole(): boolean {
    return this.#isWhole;
  }

  get hasReadSecrets(): boolean {
    return this.#searched.has(groupKindOf(SECRETS));
  }

  get services(): readonly ServiceFacts[] {
    return this.#services;
  }

  /** Whether all the objects of a kind have been seen. */
  hasListed(resource: Resource): boolean {
    return this.#listed.has(groupKindOf(resource));
  }

  found(key: string): Found | undefined {
    return this.#found.get(key);
  }

  async readWellKnownKinds(): Promise<void> {
    const [{ resources }] = await Promise.all([this.#reader.kinds(), this.#addressBook()]);
    await this.#read(resources.filter((resource) => isWellKnown(kindRef(resource))));
  }

  /** Enough to tell whose a ConfigMap is. */
  async readWorkloads(): Promise<void> {
    await this.#read(WORKLOAD_KINDS);
  }

  async readEveryKind(): Promise<void> {
    if (this.#isWhole) return;
    this.#isWhole = true;
    const [{ resources, failures }] = await Promise.all([this.#reader.kinds(), this.#addressBook()]);
    for (const { apiVersion, message } of failures.filter((one) => this.searchesGroup(groupOf(one.apiVersion))))
      this.#fail(kindRef({ apiVersion, kind: "*" }), message);
    // The longest lists are among the well-known kinds, so those start first.
    await this.#read(sortedBy(resources.filter(isKindSearched), (one) => (isWellKnown(kindRef(one)) ? "a" : "b")));
  }

  /** Only `scan --read-secrets` does this, with a person's own rights. */
  async readSecrets(): Promise<void> {
    await this.#read([SECRETS], (secret) => {
      const isSearched = !HOLD_NO_ADDRESS.includes(String(secret.type));
      if (!secret.metadata.deletionTimestamp) this.#secrets.add(`${secret.metadata.namespace}/${secret.metadata.name}`);
      return isSearched;
    });
  }

  searchesGroup(group: string): boolean {
    return isGroupSearched(group) && !this.#options.settings.ignoredApiGroups?.includes(group);
  }

  /** With `asAPass`, what only reading Secrets has settled is left open. */
  possibleCallers({ asAPass = false } = {}): PossibleCallers {
    return new PossibleCallers(this.survey, {
      isSearched: ({ ref }, { secret }) => !asAPass && this.#secrets.has(`${ref.namespace}/${secret}`),
      isExcluded: ({ ref }) => isExcluded(this.#options.settings, ref),
    });
  }

  async #read(resources: readonly Resource[], isWanted?: (object: KubeObject) => boolean): Promise<void> {
    const { book, fingerprint } = await this.#addressBook();
    const allSources = definitionSources(this.#options.settings);
    const unread = resources.filter(
      (resource) => !this.#searched.has(groupKindOf(resource)) && this.searchesGroup(groupOf(resource.apiVersion)),
    );
    for (const resource of unread) this.#searched.add(groupKindOf(resource));

    await mapInParallel(unread, async (type) => {
      const silence = this.#silent.get(groupOf(type.apiVersion));
      if (silence) return this.#fail(kindRef(type), silence);
      const sources = allSources.filter((source) => groupKindOf(source.type) === groupKindOf(type));
      const options = { book, sources, keeps: this.#options.kept.keeps };
      const evaluate = (object: KubeObject): Examined =>
        isWanted?.(object) === false ? { version: versionOf(object), characters: 0 } : examine(object, options);
      return this.#keep(type, await this.#list(type, fingerprint, evaluate));
    });
  }

  #addressBook(): Promise<{ book: AddressBook; fingerprint: string }> {
    this.#readingBook ??= this.#readServices();
    return this.#readingBook;
  }

  /** A Service may itself hold an address, and can be searched only once all the names are known. */
  async #readServices(): Promise<{ book: AddressBook; fingerprint: string }> {
    const { settings, namespaces, features, kept, cache } = this.#options;
    const listing = await this.#list(SERVICES, "", (object) => ({
      version: versionOf(object),
      characters: charactersIn(object),
      service: withoutManagedFields(object),
    }));
    const routes = features.flatMap(({ templates }) =>
      templates.flatMap(({ manifest }) => (isRoute(groupKindOf(manifest)) ? manifest : [])),
    );
    const declared = declaredServicesOf(features);
    const index = (): ServiceIndex => {
      const services = listing.items.map(({ service }) => serviceFactsOf(service));
      const entries = [...services.filter(({ namespace }) => namespaces?.has(namespace) ?? true), ...declared].map(
        (service) => ({ ...service, hosts: hostsOf(service, routes) }),
      );
      const book = new AddressBook(entries);
      const items = listing.items.map(({ service }) => examine(service, { book, sources: [], keeps: kept.keeps }));
      const names = entries.map(({ key, clusterIPs, hosts }) => [key, clusterIPs, hosts]);
      return { services, book, items, fingerprint: cache ? digest([names, settings.sources, kept.id]) : "" };
    };
    const versions = listing.items.map(({ version }) => version);
    const inputs = [versions, namespaces && [...namespaces], routes, declared, settings.sources, kept.id];
    const { services, book, items, fingerprint } = cache?.derive(JSON.stringify(inputs), index) ?? index();
    [this.#services, this.#book] = [services, book];
    this.#keep(SERVICES, { ...listing, items });
    return { book, fingerprint };
  }

  #list<T extends Evaluated>(
    type: Resource,
    fingerprint: string,
    evaluate: (object: KubeObject) => T,
  ): Promise<Listing<T>> {
    const isTrusted = !groupOf(type.apiVersion).includes(".") || isWellKnown(kindRef(type));
    const query: Query = { type, namespace: this.#options.within, large: type !== SERVICES, anyVersion: true };
    if (!isTrusted) query.timeoutMs = PAGE_TIMEOUT_MS;
    const { cache } = this.#options;
    const trustedSince = isWellKnown(kindRef(type)) ? undefined : this.#options.trustedSince;
    return cache
      ? cache.list(this.#reader, query, { purpose: "callers", fingerprint, evaluate, trustedSince })
      : this.#reader.list(query, evaluate);
  }

  #keep(type: Resource, listing: Listing<Examined>): void {
    const resource = listing.state === "complete" ? listing.resource : undefined;
    if (resource) this.#listed.add(groupKindOf(type));
    for (const item of listing.items) {
      if (item.profile) this.#found.set(item.profile.key, { ...item, resource });
      if (item.object) this.objects.set(keyOf(item.object), item.object);
      if (item.profile) this.#survey = undefined;
    }
    if (type === SERVICES) this.#survey = undefined;
    // A kind that has gone since discovery has no objects.
    if (listing.state === "noSuchKind") return;
    const failure = failureOf(listing, type);
    if (failure !== undefined) this.#fail(kindRef(type), failure);
    if (listing.state === "failed" && listing.cause === "unreachable")
      this.#silent.set(groupOf(type.apiVersion), listing.message);
  }

  #fail(subject: ObjectRef, cause: string): void {
    const mayBeIgnored = subject.group.includes(".") && !isWellKnown(subject);
    const wayOut = mayBeIgnored ? `; if nothing of ${subject.group} calls an add-on, list it in ignoredApiGroups` : "";
    const message = `it could not be listed to look for callers: ${cause}${wayOut}`;
    this.#problems = sortedBy([...this.#problems, { subject, reason: "ReadFailed", message }], noticeKey);
  }
}

/** The Services that features with `findCallers` would create. */
export function declaredServicesOf(features: readonly Pick<Declared, "spec" | "templates">[]): ServiceFacts[] {
  const manifests = features.flatMap(({ spec, templates }) => (spec.findCallers ? templates : []));
  return manifests.flatMap(({ manifest }) => (isService(manifest) ? serviceFactsOf(manifest) : []));
}

/** A warning for each object of which a part could not be searched. */
export function unsearchedWarnings({ unsearched }: PossibleCallers): Warning[] {
  return unsearched.map(({ caller: { source: subject, message } }) => ({
    subject,
    reason: "Unsearched",
    message: `${message}. So it may be calling the add-ons of its namespace, and of those with no application; if it calls none, list it in excludedSources`,
  }));
}
