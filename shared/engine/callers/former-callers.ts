import type { Calls } from "../../add-ons/callers.ts";
import { isWellKnown } from "../../add-ons/kinds.ts";
import { type FormerCallers, type PossibleCallers } from "../../add-ons/possible-callers.ts";
import {
  callerId,
  formerListersOf,
  UNREMEMBERED,
  withCallerIds,
  type InstanceMemory,
  type Memory,
} from "../../api/memory.ts";
import { sortedBy } from "../../util/collections.ts";
import { own } from "../../util/json.ts";
import type { CallerSearch } from "./search.ts";
import { refOfKey } from "../../kubernetes/objects/object.ts";

/** A caller that moves the address into a Secret still calls. So each is remembered, with the Secrets that it used. */

/** Past this many, the add-on is held once they have all gone. */
const MAX_CALLERS = 200;
/** A Secret that is left out looks new once the caller lets go, which holds the add-on too. */
const MAX_SECRETS = 100;

/** A feature that was renamed takes over what was remembered with its workloads. */
export function formerCallersOf(
  feature: string,
  workloads: readonly string[],
  memory: Memory | undefined,
): FormerCallers {
  const related = memory ? [feature, ...formerListersOf(memory, workloads)] : [];
  return Object.fromEntries(
    related.flatMap((id) => Object.entries(withCallerIds(own(memory?.instances, id)?.callers ?? {}))),
  );
}

export interface Remembering {
  search: CallerSearch;
  possible: PossibleCallers;
  isRunning: boolean;
  hasCaller: boolean;
}

export function callersToRemember(
  { callers, ownParts }: Calls,
  before: FormerCallers,
  { search, possible, isRunning, hasCaller }: Remembering,
): InstanceMemory["callers"] {
  const { survey } = search;
  // The Secret may be added in a later edit than the one that dropped the address.
  const isWaiting = isRunning && !hasCaller;
  const present = callers
    .flatMap(({ profile }) =>
      profile.ref.kind === "ConfigMap" ? survey.usersOf(profile.key) : survey.workloadOf(profile),
    )
    .filter(({ ref, release }) => !ownParts.has(ref, release))
    .map((profile) => {
      const id = callerId(profile.key);
      return [id, own(before, id) ?? possible.secretDigestsOf(profile).slice(0, MAX_SECRETS)] as const;
    });

  const wasNotRead = (key: string): boolean => {
    return search.problems.length > 0 || !(search.isWhole || isWellKnown(refOfKey(key)));
  };
  const former = Object.entries(before).filter(([key, known]) =>
    key === UNREMEMBERED ? isRunning : isWaiting || wasNotRead(key) || possible.movedToSecret(key, known),
  );
  // Those already remembered come first, so that an idle pass writes nothing.
  const all = sortedBy(new Map([...former, ...present]), ([key]) => `${Number(!own(before, key))}${key}`);
  const named = all.filter(([key]) => key !== UNREMEMBERED);
  const chosen = named.slice(0, MAX_CALLERS).map(([key, known]): [string, string[]] => [key, [...known]]);
  if (named.length > MAX_CALLERS || named.length < all.length) chosen.push([UNREMEMBERED, []]);
  return chosen.length > 0 ? Object.fromEntries(sortedBy(chosen, ([key]) => key)) : undefined;
}
