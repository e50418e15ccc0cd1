import type { Asker } from "../../api/memory.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { isExcluded, type Settings } from "../../api/settings.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Asking } from "../judge/graph.ts";

/** These stand among the ids of rules, for the two ways of asking that need no rule. */
export const BY_NAME = "x-housekeeper";
export const BY_MODE = "mode: Enabled";

/** A typo breaks only one rule, so a few askers are remembered for each kind, rule and source. */
const ASKERS_PER_WAY = 3;
export const MAX_ASKERS = 20;

const keyOfAsker = ({ source }: Pick<Asker, "source">): string => refKey(source);

/** A sample of those that ask for a unit now. Those already remembered come first, so that an idle pass writes nothing. */
export function sampleAskers(askings: readonly Asking[], remembered: readonly Asker[], settings: Settings): Asker[] {
  const known = new Map(remembered.map((asker) => [keyOfAsker(asker), asker]));
  const bySource = groupBy(askings, ({ source }) => ("kind" in source ? refKey(source) : ""));
  const all = [...bySource].flatMap(([key, group]) => {
    const earlier = known.get(key);
    return askerOf(group, settings) ?? (earlier ? { ...earlier, unheard: undefined } : []);
  });
  const ways = groupBy(
    sortedBy(all, (asker) => `${Number(!known.has(keyOfAsker(asker)))}${keyOfAsker(asker)}`),
    ({ source, rules }) => JSON.stringify([source.group, source.kind, rules]),
  );
  const ranked = [...ways].flatMap(([way, askers]) =>
    askers.slice(0, ASKERS_PER_WAY).map((asker, rank) => ({ asker, order: `${rank}${way}` })),
  );
  const chosen = sortedBy(ranked, ({ order }) => order).slice(0, MAX_ASKERS);
  return sortedBy(
    chosen.map(({ asker }) => asker),
    keyOfAsker,
  );
}

/** Undefined for a file, and for an object from a list that did not finish. */
function askerOf(askings: readonly Asking[], settings: Settings): Asker | undefined {
  const [first] = askings;
  const { source, key, origin } = first ?? {};
  if (!first || !origin || !source || !("kind" in source)) return undefined;
  return {
    source,
    key,
    at: first.at,
    apiVersion: origin.resource.apiVersion,
    plural: origin.resource.plural,
    digest: origin.digest,
    rules: [...new Set(askings.flatMap(({ rules }) => rules))].toSorted(),
    excluded: isExcluded(settings, source) || undefined,
  };
}

/**
 * What to remember of an asker that does not count now. Undefined if it has let go, or a person has excluded it. A pass is
 * not `isCertain` that it has stopped counting if a list failed, or if the asker is unreadable.
 */
export function reconsider(asker: Asker, isCertain: boolean, { askers, settings }: Snapshot): Asker | undefined {
  const now = askers.get(keyOfAsker(asker));
  if (now?.state === "gone" || isExcluded(settings, asker.source, !asker.excluded)) return undefined;
  // A failed read keeps the instance for now, but must not begin a hold that would outlast the asker's own edit.
  if (asker.unheard || now?.state !== "present" || !isCertain) return asker;
  return now.digest === asker.digest ? { ...asker, unheard: true } : undefined;
}
