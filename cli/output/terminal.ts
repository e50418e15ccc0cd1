import picocolors from "picocolors";
import { unicodeEscape } from "../../shared/util/text.ts";
import { fit, widthOf } from "./wrap.ts";

export type Colours = ReturnType<typeof picocolors.createColors>;

/** The library alone would colour a pipe whenever `CI` is set. */
export function coloursFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv = process.env): Colours {
  const forced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== "0";
  return picocolors.createColors(!env.NO_COLOR && (forced || (stream.isTTY === true && env.TERM !== "dumb")));
}

/** Control characters, line separators, and the characters that change the direction of text. */
const NOT_TEXT = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Names and messages come from users, and must not move the cursor or forge a line. */
export function plain(text: string): string {
  return text.replace(NOT_TEXT, unicodeEscape);
}

export function json(value: unknown, indent = 2, replacer?: (key: string, value: unknown) => unknown): string {
  return JSON.stringify(value, replacer, indent).replace(NOT_TEXT, (character) =>
    character === "\n" ? character : unicodeEscape(character),
  );
}

/** Writes a message to stderr, fitted to the terminal. */
export function tell(message: string): void {
  process.stderr.write(`${fit(message, widthOf(process.stderr))}\n`);
}
