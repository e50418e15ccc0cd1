import { type NextStep } from "./shell.ts";
import { clip } from "./text.ts";

/**
 * A message with a next step in it. One message goes to the terminal and into the cluster, and only the first may have
 * the reader's flags. So the step stays a value until it is known who reads.
 */
export class Advice {
  readonly parts: readonly (string | NextStep)[];

  constructor(parts: readonly (string | NextStep)[]) {
    this.parts = parts;
  }

  /** `complete` gives a step the flags that it needs. */
  write(complete: (step: NextStep) => NextStep = (step) => step): string {
    return this.parts.map((part) => (typeof part === "string" ? part : `\`${complete(part).line}\``)).join("");
  }

  toJSON(): string {
    return this.write();
  }
}

export type Message = string | Advice;

/** Takes the place of a template literal wherever a part may be a next step, or may have one. */
export function advice(
  texts: TemplateStringsArray,
  ...values: readonly (Message | NextStep | number | undefined)[]
): Message {
  return joined(texts.flatMap((text, index) => [text, values[index] ?? ""]));
}

export function joined(pieces: readonly (Message | NextStep | number)[], separator = ""): Message {
  const parts = pieces.flatMap((piece, index) => [
    index > 0 ? separator : "",
    ...(piece instanceof Advice ? piece.parts : [typeof piece === "number" ? String(piece) : piece]),
  ]);
  return parts.every((part) => typeof part === "string") ? parts.join("") : new Advice(parts.filter(Boolean));
}

/** As it is stored or logged, for a reader whom we do not know. */
export function bare(message: Message): string;
export function bare(message: Message | undefined): string | undefined;
export function bare(message: Message | undefined): string | undefined {
  return message instanceof Advice ? message.write() : message;
}

/** A step is kept whole, or left out. */
export function clipMessage(message: Message, length = 500): Message {
  if (typeof message === "string") return clip(message, length);
  const parts = message.parts.map((part) => (typeof part === "string" ? clip(part, length) : part));
  if (bare(joined(parts)).length <= length) return joined(parts);
  let room = length;
  const cut = parts.findIndex((part) => (room -= bare(joined([part])).length) < 1);
  const [before, last] = [joined(parts.slice(0, cut)), parts[cut]];
  return advice`${before}${typeof last === "string" ? clip(`${last}…`, length - bare(before).length) : "…"}`;
}
