import type { StoredMessage } from "../../shared/api/stored-message.ts";
import { bare, joined, type Message } from "../../shared/util/message.ts";
import { nextStep } from "../../shared/util/shell.ts";

/** The parts count only if they say what the message says. */
export function messageIn({ message = "", parts = [] }: Partial<StoredMessage>): Message {
  const whole = joined(parts.map(({ text = "", command }) => (command ? nextStep(...command) : text)));
  return bare(whole) === message ? whole : message;
}
