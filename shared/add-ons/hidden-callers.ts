import { getOrInsert, groupBy, indexBy, memoised, uniqueBy } from "../util/collections.ts";
import type { Profile } from "./profile.ts";
import { describeUse, isCredential, SecretIndex, type SecretReference } from "./secret-index.ts";
import type { Survey } from "./survey.ts";
import { suspectOf, type Suspect } from "./suspects.ts";
import type { KnownAddOn } from "../api/known-add-on.ts";

/** An add-on, as far as it bears on who may hide its address. */
export interface Target {
  /** Empty for an unknown program. */
  addOns: readonly KnownAddOn[];
  serviceNames: readonly string[];
  namespaces: ReadonlySet<string>;
  /** Set if its namespace has no application, so that its callers can only be elsewhere. */
  isShared: boolean;
  /** If set, a telling name in any other namespace says nothing about it, unless it is shared. */
  within?: ReadonlySet<string>;
}

/** The objects that one word casts suspicion on, by how far it reaches. */
interface Reach {
  byNamespace: ReadonlyMap<string, Suspect[]>;
  everywhere: Suspect[];
  /** Their own namespace has such an add-on, so they reach only the shared ones. */
  shared: Suspect[];
}

type Test = (profile: Profile) => boolean;

/** Finds the objects that may keep an add-on's address out of sight. Each word is looked up once for all add-ons. */
export class HiddenCallers {
  readonly #survey: Survey;
  readonly #secrets: SecretIndex;
  /** Those that take a whole Secret as their settings. */
  readonly #wholeTakers: readonly Suspect[];
  /** By a word, as in `type = redis`. */
  readonly #choosers: ReadonlyMap<string, SecretReference[]>;
  /** By the name of a Service: the workloads behind one, in any namespace. */
  readonly #served: ReadonlyMap<string, Profile[]>;
  readonly #reaches = new Map<string, Reach>();
  readonly #reachesByTarget = new Map<string, Reach[]>();
  readonly #narrowed = memoised((_within: ReadonlySet<string>) => new Map<Suspect[], Suspect[]>());
  readonly #namesakes = new Map<string, ReadonlySet<string>>();

  constructor(survey: Survey, references: readonly SecretReference[]) {
    this.#survey = survey;
    this.#secrets = new SecretIndex(references);
    const firstOfEach = (test: (reference: SecretReference) => unknown): SecretReference[] =>
      uniqueBy(
        references.filter((one) => one.profile.pods && test(one)),
        ({ profile }) => profile.key,
      );
    this.#wholeTakers = firstOfEach(({ use }) => use.isSettings).map((one) => suspectBy(one));
    this.#choosers = indexBy(
      firstOfEach(({ use }) => use.key === undefined),
      ({ profile }) => new Set([profile, ...survey.configMapsOf(profile)].flatMap(({ choices }) => choices)),
    );
    this.#served = indexBy(survey.workloads, (one) => survey.servicesOf(one).map(({ name }) => name));
  }

  /** Those in the add-on's own namespaces. One may come more than once. */
  near(target: Target): Suspect[] {
    return this.#reachesOf(target).flatMap(({ byNamespace }) =>
      [...target.namespaces].flatMap((namespace) => byNamespace.get(namespace) ?? []),
    );
  }

  /** Those in any namespace, the likeliest first. One may come more than once. */
  *distant(target: Target): Generator<Suspect> {
    const reaches = this.#reachesOf(target);
    const within = target.isShared ? undefined : target.within;
    for (const { everywhere } of reaches)
      yield* within ? getOrInsert(this.#narrowed(within), everywhere, () => among(everywhere, within)) : everywhere;
    if (!target.isShared) return;
    const namesakes = target.serviceNames.map((name) => this.#namespacesWith(name, target));
    for (const suspects of [...reaches.map(({ shared }) => shared), this.#wholeTakers]) {
      for (const suspect of suspects) {
        const { namespace } = suspect.caller.source;
        if (!namesakes.some((namespaces) => namespaces.has(namespace))) yield suspect;
      }
    }
  }

  /** Those that have the same add-on behind a Service of this name. */
  #namespacesWith(name: string, target: Target): ReadonlySet<string> {
    const find = (): string[] =>
      this.#served.get(name)?.flatMap((one) => (isAlike(one, target) ? one.ref.namespace : [])) ?? [];
    return getOrInsert(this.#namesakes, `${name} ${sortOf(target)}`, () => new Set(find()));
  }

  #reachesOf(target: Target): Reach[] {
    const key = `${sortOf(target)} ${target.serviceNames.join()}`;
    return getOrInsert(this.#reachesByTarget, key, () => this.#findReachesOf(target));
  }

  #findReachesOf(target: Target): Reach[] {
    const secrets = this.#secrets;
    const sort = sortOf(target);
    const runsIt: Test = (one) => target.addOns.length > 0 && isAlike(one, target);
    const byWord = target.addOns.flatMap(({ words, plugins = [] }) => [
      ...words.flatMap((word) => [
        this.#reach(`word ${word} ${sort}`, runsIt, () => secrets.naming(word, word.length > 4)),
        this.#reach(
          `choice ${word} ${sort}`,
          runsIt,
          () => this.#choosers.get(word)?.filter(({ profile }) => !runsIt(profile)) ?? [],
          word,
        ),
      ]),
      ...plugins.map((plugin) =>
        this.#reach(`plugin ${plugin} ${sort}`, runsIt, () =>
          secrets.called(plugin).filter(({ profile }) => !profile.pods),
        ),
      ),
    ]);
    const byName = target.serviceNames.map((name) => {
      const standsIn: Test = (one) => runsIt(one) || this.#namespacesWith(name, target).has(one.ref.namespace);
      return this.#reach(`name ${name} ${sort}`, standsIn, () => secrets.naming(name));
    });
    const byProtocol = target.addOns
      .flatMap(({ protocols = [] }) => protocols)
      .map((word) => {
        const speaksIt: Test = ({ pods }) => pods?.addOn?.protocols?.includes(word) === true;
        return this.#reach(`protocol ${word}`, speaksIt, () =>
          secrets.naming(word).filter(({ use }) => !isCredential(use)),
        );
      });
    return [...byWord, ...byName, ...byProtocol].filter(({ byNamespace }) => byNamespace.size > 0);
  }

  /** `serves` says whether a workload is what the word tells of. */
  #reach(key: string, serves: Test, find: () => readonly SecretReference[], choice?: string): Reach {
    const known = this.#reaches.get(key);
    if (known) return known;
    const isServed = memoised((namespace: string) => this.#survey.workloadsIn(namespace).some(serves));
    // An add-on's own password says nothing about its namesakes.
    const references = find().filter(
      ({ profile, use }) => !(profile.pods?.addOn && serves(profile) && isCredential(use)),
    );
    const found = uniqueBy(
      references.toSorted((a, b) => Number(isCredential(a.use)) - Number(isCredential(b.use))),
      ({ profile }) => profile.key,
    ).map((one) => ({ ...one, suspect: suspectBy(one, choice), isAtHome: isServed(one.profile.ref.namespace) }));
    const reach = {
      byNamespace: groupBy(
        found.map(({ suspect }) => suspect),
        ({ caller }) => caller.source.namespace,
      ),
      everywhere: found.flatMap(({ suspect, isAtHome }) => (isAtHome ? [] : suspect)),
      // A password alone is for the add-on beside it.
      shared: found.flatMap(({ suspect, use, isAtHome }) => (isAtHome && !isCredential(use) ? suspect : [])),
    };
    this.#reaches.set(key, reach);
    return reach;
  }
}

function suspectBy({ profile, use }: SecretReference, choice?: string): Suspect {
  const message = `it ${choice ? `is set to use ${choice}, and ` : ""}takes ${describeUse(use)}`;
  return suspectOf({ source: profile.ref, reason: "Secret", message }, profile);
}

function among(suspects: readonly Suspect[], namespaces: ReadonlySet<string>): Suspect[] {
  return suspects.filter(({ caller }) => namespaces.has(caller.source.namespace));
}

function sortOf({ addOns }: Target): string {
  return addOns.map(({ name }) => name).join();
}

/** Add-ons that speak one protocol, as Redis and Valkey do, stand in for each other. */
function isAlike({ pods }: Profile, { addOns }: Target): boolean {
  const its = pods?.addOn;
  if (!its) return addOns.length === 0;
  return addOns.some((addOn) => addOn === its || addOn.words.some((word) => its.words.includes(word)));
}
