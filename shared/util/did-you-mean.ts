import { distance } from "fastest-levenshtein";
import { compareText } from "./collections.ts";

/** ` (did you mean "x"?)` for the nearest candidate, if any is near enough to be what was meant. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const [nearest] = [...candidates]
    .map((candidate) => ({ candidate, away: distance(name.slice(0, 100).toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ candidate, away }) => away <= Math.max(name.length, candidate.length) / 2 || candidate.includes(name))
    .toSorted((a, b) => a.away - b.away || compareText(a.candidate, b.candidate));
  return nearest ? ` (did you mean "${nearest.candidate}"?)` : "";
}
