import type { Asker } from "../../api/memory.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { isExcluded, type Settings } from "../../api/settings.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { follow, type ListEdit } from "./edits.ts";
import type { Asking } from "../judge/graph.ts";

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
    ({ source, rules, sources }) => JSON.stringify([source.group, source.kind, rules, sources]),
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
  const sources = askings.flatMap(({ sourceId }) => sourceId ?? []);
  return {
    source,
    key,
    at: first.at,
    apiVersion: origin.resource.apiVersion,
    plural: origin.resource.plural,
    digest: origin.digest,
    rules: [...new Set(askings.flatMap(({ rules }) => rules))].toSorted(),
    sources: sources.length === askings.length ? [...new Set(sources)].toSorted() : undefined,
    excluded: isExcluded(settings, source) || undefined,
  };
}

export interface AskerContext {
  snapshot: Snapshot;
  /** Unset if the FeatureService is gone. */
  rules?: ListEdit;
  sources: ListEdit;
  /** Whether this pass can tell if the asker counts. It cannot if a list failed or the asker is unreadable. */
  isCertain: (asker: Asker) => boolean;
}

/** What to remember of an asker that does not count now. Undefined if it has let go, or a person has decided. */
export function reconsider(asker: Asker, { snapshot, isCertain, ...edits }: AskerContext): Asker | undefined {
  const now = snapshot.askers.get(keyOfAsker(asker));
  const rules = edits.rules ? follow(asker.rules, edits.rules) : asker.rules;
  const sources = asker.sources && follow(asker.sources, edits.sources);
  const isNewlyExcluded = isExcluded(snapshot.settings, asker.source, !asker.excluded);
  if (now?.state === "gone" || rules === "deleted" || sources === "deleted" || isNewlyExcluded) return undefined;

  const followed = { ...asker, rules, sources };
  // A failed read keeps the instance for now, but must not begin a hold that would outlast the asker's own edit.
  if (asker.unheard || now?.state !== "present" || !isCertain(asker)) return followed;
  return now.digest === asker.digest ? { ...followed, unheard: true } : undefined;
}
