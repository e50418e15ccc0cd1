import { distance } from "fastest-levenshtein";
import { compareText } from "./collections.ts";

/**
 * Shortens text from users or servers, so that one of them cannot flood a report or a status. A lone surrogate is
 * replaced, because the API server would store another character, and the status would never look up to date.
 */
export function clip(text: string, length = 500): string {
  const start = withoutDirection(text.slice(0, length + 1));
  return (start.length > length ? `${start.slice(0, length - 1)}…` : start).toWellFormed();
}

/** A character that turns the direction of text could make a name read as another, wherever it is shown. */
export function withoutDirection(text: string): string {
  return text.replace(/\p{Bidi_Control}/gu, unicodeEscape);
}

/** Shortens a message whose cause stands at its end, after a long quoted value. */
export function clipMiddle(text: string, length: number): string {
  const half = Math.floor(length / 2);
  return text.length > length
    ? `${clip(text, half)}${withoutDirection(text.slice(-half)).toWellFormed()}`
    : withoutDirection(text);
}

/** A character as JSON escapes it, such as `\u001b`. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** ` (did you mean "x"?)` for the nearest candidate, if any is near enough to be what was meant. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const [nearest] = [...candidates]
    .map((candidate) => ({ candidate, away: distance(name.slice(0, 100).toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ candidate, away }) => away <= Math.max(name.length, candidate.length) / 2 || candidate.includes(name))
    .toSorted((a, b) => a.away - b.away || compareText(a.candidate, b.candidate));
  return nearest ? ` (did you mean "${nearest.candidate}"?)` : "";
}
