import { AddressBook } from "../addresses/address-book.ts";
import type { ServiceName } from "../addresses/service-name.ts";
import { ANY_NAMESPACE, VARIABLE_NAMESPACE } from "../addresses/spelling.ts";
import { refKey } from "../kubernetes/objects/object.ts";
import { getOrInsert, groupBy, indexBy, memoised, sortedBy } from "../util/collections.ts";
import type { Profile } from "./profile.ts";
import { labelPairsOf, leadsTo, selectorPairsOf, type ServiceFacts } from "./services.ts";

/** An object, and its field that holds an address. */
export interface Holding {
  profile: Profile;
  at: string;
  /** Set if the address means this Service only because of other objects, which can change while this one does not. */
  isCircumstantial?: boolean;
}

/** The profiles of a cluster's objects, indexed so that each question about an add-on costs only its answer. */
export class Survey {
  readonly profiles: readonly Profile[];
  /** What runs or may run pods, and is not itself made by another workload. */
  readonly workloads: readonly Profile[];
  readonly #byKey: ReadonlyMap<string, Profile>;
  readonly #byName: ReadonlyMap<string, Profile>;
  readonly #byNamespace: ReadonlyMap<string, Profile[]>;
  readonly #runs: ReadonlyMap<string, Profile[]>;
  readonly #holdings = new Map<string, Holding[]>();
  readonly #services: ReadonlyMap<string, ServiceFacts>;
  readonly #servicesByPair: ReadonlyMap<string, ServiceFacts[]>;
  readonly #users: ReadonlyMap<string, Profile[]>;

  /** `services` are all that exist. `book` has those that were looked for, some of which a feature has yet to create. */
  constructor(profiles: readonly Profile[], services: readonly ServiceFacts[], book = new AddressBook([])) {
    this.profiles = sortedBy(profiles, ({ key }) => key);
    const running = this.profiles.filter(({ pods }) => pods);
    this.#byKey = new Map(profiles.map((profile) => [profile.key, profile]));
    this.#byName = new Map(running.map((one) => [`${one.ref.namespace}/${one.ref.kind}/${one.ref.name}`, one]));
    this.workloads = running.filter((one) => !one.pods?.isFinished && this.workloadOf(one) === one);
    this.#byNamespace = groupBy(this.workloads, ({ ref }) => ref.namespace);
    this.#runs = indexBy(running, ({ ref, pods }) => (pods?.isByHand ? [ref.namespace] : []));
    this.#services = new Map(services.map((service) => [service.key, service]));
    this.#servicesByPair = indexBy(services, selectorPairsOf);
    this.#users = indexBy(this.workloads, (workload) => [...configMapKeysOf(workload), ...secretKeysOf(workload)]);
    for (const profile of this.profiles) this.#resolve(profile, book);
    for (const workload of this.workloads) this.#resolveAcross([workload, ...this.configMapsOf(workload)], book);
  }

  #resolve(profile: Profile, book: AddressBook): void {
    const home = profile.ref.namespace;
    const named = new Set(profile.namespaces);
    const variable = profile.mentions.filter(({ namespace }) => namespace === VARIABLE_NAMESPACE);
    const atHome = new Set(
      variable.flatMap(({ name, part }) => (this.serviceNamed({ namespace: home, name }) ? (part ?? name) : [])),
    );
    for (const { namespace, name, at, part } of profile.mentions) {
      if (namespace !== VARIABLE_NAMESPACE) this.#hold({ namespace: namespace || home, name }, { profile, at });
      else if (atHome.has(part ?? name)) this.#hold({ namespace: home, name }, { profile, at });
      else this.#hold({ namespace: ANY_NAMESPACE, name }, { profile, at, isCircumstantial: true });
      if (!namespace || namespace === VARIABLE_NAMESPACE)
        for (const service of book.among(name, named)) this.#hold(service, { profile, at });
    }
  }

  /** A workload may take a Service's name from one of its ConfigMaps, and the namespace from another or from itself. */
  #resolveAcross(parts: readonly Profile[], book: AddressBook): void {
    const named = new Set(parts.length > 1 ? parts.flatMap(({ namespaces }) => namespaces) : []);
    for (const profile of named.size > 0 ? parts : []) {
      for (const { namespace, name, at } of profile.mentions) {
        if (!namespace || namespace === VARIABLE_NAMESPACE)
          for (const service of book.among(name, named)) this.#hold(service, { profile, at, isCircumstantial: true });
      }
    }
  }

  #hold({ namespace, name }: ServiceName, holding: Holding): void {
    getOrInsert(this.#holdings, `${namespace}/${name}`, () => []).push(holding);
  }

  get(key: string): Profile | undefined {
    return this.#byKey.get(key);
  }

  service(key: string): ServiceFacts | undefined {
    return this.#services.get(key);
  }

  serviceNamed({ namespace, name }: ServiceName): ServiceFacts | undefined {
    return this.service(refKey({ group: "", kind: "Service", namespace, name }));
  }

  /** The workload that made a Pod or a Job. Anything else stands for itself. */
  workloadOf(profile: Profile): Profile {
    const maker = this.#byName.get(`${profile.ref.namespace}/${profile.pods?.madeBy}`);
    if (!maker || maker.ref.kind === "Pod" || maker.ref.kind === profile.ref.kind) return profile;
    return this.workloadOf(maker);
  }

  workloadsIn(namespace: string): readonly Profile[] {
    return this.#byNamespace.get(namespace) ?? [];
  }

  /** The Jobs and Pods that no schedule or controller made, finished or not. */
  runsIn(namespace: string): readonly Profile[] {
    return this.#runs.get(namespace) ?? [];
  }

  readonly servicesOf = memoised((workload: Profile): readonly ServiceFacts[] => {
    const candidates = new Set(labelPairsOf(workload).flatMap((pair) => this.#servicesByPair.get(pair) ?? []));
    return [...candidates].filter((service) => leadsTo(service, workload));
  });

  /** The workloads that mount a ConfigMap or a Secret, or take variables from it. */
  usersOf(key: string): readonly Profile[] {
    return this.#users.get(key) ?? [];
  }

  configMapsOf(workload: Profile): Profile[] {
    return configMapKeysOf(workload).flatMap((key) => this.get(key) ?? []);
  }

  holdersOf({ namespace, name }: ServiceName): Holding[] {
    return [...new Set([namespace, ANY_NAMESPACE])].flatMap((where) => this.#holdings.get(`${where}/${name}`) ?? []);
  }
}

function configMapKeysOf({ ref: { namespace }, pods }: Profile): string[] {
  return (pods?.configMaps ?? []).map((name) => refKey({ group: "", kind: "ConfigMap", namespace, name }));
}

export function secretKeysOf({ ref: { namespace }, secrets }: Profile): string[] {
  const names = new Set(secrets.flatMap(({ secret, store }) => (store ? [] : secret)));
  return [...names].map((name) => refKey({ group: "", kind: "Secret", namespace, name }));
}
