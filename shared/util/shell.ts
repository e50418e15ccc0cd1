import { LRUCache } from "lru-cache";

/** Every command that is printed for a person to run is written here, so that users' text in it stays text. */

/** No shell gives these characters a meaning. zsh expands a word that begins with `=`. */
const PLAIN = /^(?!=)[\w@%+=:,./-]+$/;
/** A control character would be lost in print, and a backtick would end the code span that holds the command. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}`]/u;

/** A command to run next: its words, and perhaps the file that its output goes into. */
export interface NextStep {
  words: readonly string[];
  into?: string;
}

/**
 * A pass writes one message for the terminal and for the cluster, and only the first may have this reader's flags. So a
 * message holds a step's bare text, by which the step can be found again.
 */
export const writtenSteps = new LRUCache<string, NextStep>({ max: 20_000 });

/** A command line that a POSIX shell reads as exactly these words. */
export function command(...words: readonly string[]): string {
  const line = lineOf({ words });
  writtenSteps.set(line, { words });
  return line;
}

export function lineOf({ words, into }: NextStep): string {
  return words.map(quoted).join(" ") + (into ? ` > ${quoted(into)}` : "");
}

/** The same between backticks, for use in a sentence. */
export function inlineCommand(...words: readonly string[]): string {
  return `\`${command(...words)}\``;
}

function quoted(word: string): string {
  if (PLAIN.test(word)) return word;
  if (!UNPRINTABLE.test(word)) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  // No quote is left inside, so a shell too old for $'…' still reads one harmless word.
  return `$'${word.replace(/[^\w ./-]/gu, asOctalBytes)}'`;
}

function asOctalBytes(character: string): string {
  return Array.from(new TextEncoder().encode(character), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
}
