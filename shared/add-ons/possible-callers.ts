import { ANY_NAME } from "../addresses/address-book.ts";
import { NEEDS_LISTED, type PossibleCaller } from "../api/report.ts";
import { indexBy, memoised } from "../util/collections.ts";
import { digest, own } from "../util/json.ts";
import type { Calls } from "./callers.ts";
import { HiddenCallers, type Target } from "./hidden-callers.ts";
import type { Profile } from "./profile.ts";
import { describeUse, isCredential, type SecretReference } from "./secret-index.ts";
import { withoutHash, type SecretUse } from "./secret-uses.ts";
import type { Survey } from "./survey.ts";
import { suspicionOf, suspectOf, type Suspect, type Suspicion } from "./suspects.ts";
import { isMesh } from "./exports.ts";
import { callerId, UNREMEMBERED } from "../api/memory.ts";
import { exportsOf, exposureOf, exposuresOf } from "./exposures.ts";

/** By the `callerId` of a caller: digests of what it took from Secrets when it was first seen to hold the address. */
export type FormerCallers = Readonly<Record<string, readonly string[]>>;

export interface Settled {
  /** Whether a Secret has been searched, so that it can hide nothing. */
  isSearched?: (profile: Profile, use: SecretUse) => boolean;
  /** Whether the settings say that an object which cannot be searched calls nothing. */
  isExcluded?: (profile: Profile) => boolean;
}

/** It is stored in the memory, so never change it. */
function digestOf({ secret, key }: SecretUse): string {
  return digest([withoutHash(secret), key], 6);
}

function suspect(profile: Profile, reason: PossibleCaller["reason"], message: string): Suspect {
  return suspectOf({ source: profile.ref, reason, message }, profile);
}

/** Finds who might call an add-on although no object shows it. One finder serves all the add-ons of a survey. */
export class PossibleCallers {
  /** The objects of which a part could not be searched. */
  readonly unsearched: readonly Suspect[];
  readonly #survey: Survey;
  readonly #usesOf: (profile: Profile) => SecretUse[];
  readonly #exports: ReadonlyMap<string, Profile[]>;
  readonly #suspectsIn = memoised((namespace: string) => this.#findSuspectsIn(namespace));
  #byCallerId: ReadonlyMap<string, Profile> | undefined;
  #hidden: HiddenCallers | undefined;

  constructor(survey: Survey, { isSearched, isExcluded }: Settled = {}) {
    this.#survey = survey;
    this.#usesOf = memoised((profile: Profile) =>
      [profile, ...survey.configMapsOf(profile)]
        .flatMap(({ secrets }) => secrets)
        .filter((use) => use.store !== undefined || !isSearched?.(profile, use)),
    );
    const unsearched = survey.profiles.filter((one) => one.cutOff && !one.pods?.isFinished && !isExcluded?.(one));
    this.unsearched = unsearched
      // A Pod is as its workload made it.
      .filter((one) => survey.workloadOf(one) === one || !survey.workloadOf(one).cutOff)
      .map((one) => suspect(one, "Unsearched", `it could not be searched whole: ${one.cutOff}`));
    this.#exports = indexBy(
      survey.profiles,
      ({ exports = [] }) => new Set(exports.map(({ namespace = "" }) => namespace)),
    );
  }

  /** The nearest come first, and `room` of them are listed. */
  of(calls: Calls, former: FormerCallers = {}, room = NEEDS_LISTED): Suspicion {
    return suspicionOf(this.suspectsOf(calls, former), room);
  }

  secretDigestsOf(profile: Profile): string[] {
    return [...new Set(this.#usesOf(profile).map(digestOf))].toSorted();
  }

  /** What a former caller takes from a Secret, and did not take while it held the address. */
  movedToSecret(id: string, digests: readonly string[]): SecretReference | undefined {
    this.#byCallerId ??= new Map(
      this.#survey.profiles.flatMap((one) => (this.#usesOf(one).length > 0 ? [[callerId(one.key), one]] : [])),
    );
    const [profile, known] = [this.#byCallerId.get(id), new Set(digests)];
    const use = profile && this.#usesOf(profile).find((one) => !known.has(digestOf(one)));
    return profile && use && !profile.pods?.isFinished ? { profile, use } : undefined;
  }

  /** Of the ways to reach applications from outside, only those by which another cluster's programs call. */
  ofApplications(calls: Calls): Suspicion {
    const meshed = calls.services.filter(({ exportedBy }) => isMesh(exportedBy));
    const exporters = this.#exportersOf(calls).filter(({ ref }) => ref.kind !== "Namespace");
    return suspicionOf(
      [...meshed.flatMap(exposureOf), ...exportsOf(calls, exporters)].map((one) => suspectOf(one)),
      NEEDS_LISTED,
    );
  }

  #exportersOf({ workloads }: Calls): Profile[] {
    return [...new Set(workloads.map(({ ref }) => ref.namespace)), ""].flatMap((home) => this.#exports.get(home) ?? []);
  }

  /** The nearest first. */
  *suspectsOf(calls: Calls, former: FormerCallers, within?: Target["within"]): Generator<Suspect> {
    const target = { ...this.#targetOf(calls), within };
    const homes = [...target.namespaces];
    yield* exposuresOf(calls, this.#exportersOf(calls)).map((caller) => suspectOf(caller));
    if (own(former, UNREMEMBERED) && calls.workloads[0]) {
      const message = "it had more callers than can be remembered, and one may have moved the address into a Secret";
      yield suspectOf({ source: calls.workloads[0].ref, reason: "MovedToSecret", message });
    }

    const hidden = (this.#hidden ??= this.#findHidden());
    const moved = Object.entries(former).flatMap(([key, known]) => this.movedToSecret(key, known) ?? []);
    const nearestFirst = [
      moved.map(({ profile, use }) =>
        suspect(profile, "MovedToSecret", `it used to hold the address, and now takes ${describeUse(use)}`),
      ),
      hidden.near(target),
      ...homes.map(this.#suspectsIn),
      hidden.distant(target),
      target.isShared ? this.unsearched : [],
    ];
    const seen = new Set<Profile | undefined>(calls.callers.map(({ profile }) => profile));
    for (const suspects of nearestFirst) {
      for (const one of suspects) {
        if (seen.has(one.profile)) continue;
        seen.add(one.profile);
        if (!calls.ownParts.has(one.caller.source, one.profile?.release)) yield one;
      }
    }
  }

  #targetOf({ workloads, services, ownParts }: Calls): Target {
    const namespaces = new Set(workloads.map(({ ref }) => ref.namespace));
    const isApplication = ({ ref, release, pods }: Profile): boolean =>
      !pods?.addOn && !pods?.isAssistant && !ownParts.has(ref, release);
    return {
      addOns: [...new Set(workloads.flatMap(({ pods }) => pods?.addOn ?? []))],
      serviceNames: [...new Set(services.map(({ name }) => name))],
      namespaces,
      isShared: [...namespaces].some((namespace) => !this.#survey.workloadsIn(namespace).some(isApplication)),
    };
  }

  #findHidden(): HiddenCallers {
    const survey = this.#survey;
    // What a Pod or a ConfigMap hides is its workload's affair, if it has one.
    const takers = survey.profiles.filter(
      (one) => !one.pods?.isFinished && survey.workloadOf(one) === one && survey.usersOf(one.key).length === 0,
    );
    return new HiddenCallers(
      survey,
      takers.flatMap((profile) => this.#usesOf(profile).map((use) => ({ profile, use }))),
    );
  }

  /** Those that may call every add-on of a namespace. */
  #findSuspectsIn(namespace: string): Suspect[] {
    const neighbours = this.#survey.workloadsIn(namespace).flatMap((profile) => {
      if (!profile.pods?.addOn || profile.pods.stranger)
        return suspect(profile, "SameNamespace", "it runs in the same namespace, and may have the address built in");
      const use = this.#usesOf(profile).find((one) => !isCredential(one));
      return use
        ? suspect(profile, "SameNamespace", `it runs in the same namespace, and takes ${describeUse(use)}`)
        : [];
    });
    const byVariable = this.#survey.holdersOf({ namespace, name: ANY_NAME }).flatMap(({ profile, at }) => {
      const message = `a variable in ${at} stands for the name of a Service in ${namespace}`;
      return profile.pods?.isFinished ? [] : suspect(this.#survey.workloadOf(profile), "VariableHost", message);
    });
    const unsearched = this.unsearched.filter(({ caller }) => caller.source.namespace === namespace);
    return [...neighbours, ...unsearched, ...byVariable];
  }
}
