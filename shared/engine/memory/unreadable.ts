import type { Memory } from "../../api/memory.ts";
import type { Snapshot, SourceMatch } from "../snapshot/snapshot.ts";
import { digest } from "../../util/json.ts";

/** Past this many unreadable definitions, the rest get no Event. */
export const MAX_TOLD = 200;

/** Each unreadable definition in the cluster, by a digest that changes with its object and its fault. */
export function unreadableDefinitions({ sourceMatches }: Snapshot): Map<string, SourceMatch> {
  const unreadable = sourceMatches.filter(({ uid, result }) => uid && result.problem);
  return new Map(unreadable.map((match) => [digest([match.uid, match.key, match.result.problem?.reason], 12), match]));
}

/** The unreadable definitions that have had their Event once the record is written. */
export function planUnreadableEvents(snapshot: Snapshot): Memory["told"] {
  const before = snapshot.stored.memory?.told ?? [];
  if (snapshot.pruneBlockedReason || snapshot.settings.suspend) return snapshot.stored.memory?.told;
  const unreadable = unreadableDefinitions(snapshot);
  // One that is missing from a failed list has not been mended.
  const isBlind = snapshot.unknownCauses.some(({ onlyDemand }) => onlyDemand);
  const staying = before.filter((id) => isBlind || unreadable.has(id));
  const told = [...new Set([...staying, ...[...unreadable.keys()].toSorted()])].slice(0, MAX_TOLD);
  return told.length > 0 ? told.toSorted() : undefined;
}
