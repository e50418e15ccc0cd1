import type { Calls } from "../../../add-ons/callers.ts";
import type { Holding } from "../../../add-ons/survey.ts";
import { BY_CALLING } from "../../../api/feature-service.ts";
import { countToWakeWith } from "../../../api/sleep.ts";
import { own } from "../../../util/json.ts";
import { declarersByKey } from "../../features/conflicts.ts";
import type { Configuration, SourceMatch } from "../snapshot.ts";
import type { CallerSearch } from "./search.ts";
import { refKey } from "../../../kubernetes/objects/object.ts";

/** Turns callers into the matches that demand is worked out from, as if a rule had found them. */
export class CallerMatches {
  readonly #search: CallerSearch;
  readonly #configuration: Pick<Configuration, "features" | "stored">;
  readonly #declarers: ReadonlyMap<string, string[]>;
  /** By namespace, kind and name: the feature that declares a workload. Its Pods outlast it for a moment. */
  readonly #makers: ReadonlyMap<string, string>;

  constructor(search: CallerSearch, configuration: Pick<Configuration, "features" | "stored">) {
    this.#search = search;
    this.#configuration = configuration;
    this.#declarers = declarersByKey(configuration.features);
    this.#makers = new Map(
      configuration.features.flatMap(({ id, templates }) =>
        templates.map(({ manifest: { kind, metadata } }) => [`${metadata.namespace}/${kind}/${metadata.name}`, id]),
      ),
    );
  }

  of(feature: string, { callers, pulls }: Calls): SourceMatch[] {
    // An add-on that pulls needs itself, asleep or not. It is no asker, so nothing is remembered of it.
    return [
      ...callers.map((holding) => this.#ofCaller(feature, holding)),
      ...pulls.map((holding) => ({ ...matchOf(feature, holding), isUnconditional: true })),
    ];
  }

  /** Whether a match counts whatever the demand of other features. */
  isCertain({ source, madeBy, sleepsWith, isUnconditional }: SourceMatch): boolean {
    return isUnconditional || !(madeBy ?? sleepsWith ?? ("kind" in source && this.#declarers.has(refKey(source))));
  }

  #ofCaller(feature: string, holding: Holding): SourceMatch {
    const { key, ref, pods } = holding.profile;
    const { resource, digest = "", madeBy, object } = this.#search.found(key) ?? {};
    const sleep = own(this.#configuration.stored.memory?.sleeping ?? {}, key);
    return {
      ...matchOf(feature, holding),
      // Rule 9 would take the end of such a match for a mistake of ours.
      origin: resource && !holding.isCircumstantial ? { resource, digest } : undefined,
      madeBy: madeBy ?? this.#makers.get(`${ref.namespace}/${pods?.madeBy}`),
      sleepsWith: object && countToWakeWith(sleep, object) ? sleep?.feature : undefined,
    };
  }
}

function matchOf(feature: string, { profile: { ref, uid }, at }: Holding): SourceMatch {
  const match = { feature, isUncertain: false, places: [{ at }], count: 1, rules: [BY_CALLING] };
  return { source: ref, uid, isDefinition: false, result: { matches: [match], requested: [], undecided: [] } };
}
