import * as z from "zod";
import { type Message } from "../util/message.ts";

/** A stored message has no reader yet, so its steps are kept as words. */

export const partsSchema = z.array(z.object({ text: z.string().optional(), command: z.array(z.string()).optional() }));

export interface StoredMessage {
  message: string;
  parts?: z.infer<typeof partsSchema>;
}

export function storedMessage(message: Message): StoredMessage {
  if (typeof message === "string") return { message };
  const parts = message.parts.map((part) => (typeof part === "string" ? { text: part } : { command: [...part.words] }));
  return { message: message.write(), parts };
}
