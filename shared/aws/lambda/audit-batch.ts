import { gunzipSync } from "node:zlib";
import * as z from "zod";
import { messageOf } from "../../util/errors.ts";
import { wakesPass } from "./audit-filter.ts";
import { MalformedEventError, parsePayload } from "./payload.ts";

export const MAX_INFLATED_BYTES = 16 * 1024 * 1024;

/** The control plane's other logs share the audit log's group. A stream of any other name is read. */
const OTHER_STREAMS = /^(authenticator|kube-apiserver(?!-audit)|kube-scheduler|(kube|cloud)-controller-manager)-/;

const batchSchema = z.object({
  messageType: z.string(),
  logStream: z.string().default(""),
  logEvents: z.array(z.object({ message: z.string() })),
});

export type WakeDecision =
  | { wake: true; because: "RelevantWrite" | "UnreadableLine" | "BatchTooLarge" }
  | { wake: false; because: "ControlMessage" | "OtherLogStream" | "NothingRelevant" };

/** Evaluates the `awslogs.data` of a subscription's event. Whatever cannot be ruled out wakes a pass. */
export function evaluateBatch(data: string, extraResources: readonly string[]): WakeDecision {
  const text = inflate(data);
  if (text === undefined) return { wake: true, because: "BatchTooLarge" };

  const json = parseJson(text);
  if (json === undefined) throw new MalformedEventError("awslogs.data does not inflate to JSON");
  const batch = parsePayload(batchSchema, json, "a batch of log events in awslogs.data");
  if (batch.messageType === "CONTROL_MESSAGE") return { wake: false, because: "ControlMessage" };
  if (OTHER_STREAMS.test(batch.logStream)) return { wake: false, because: "OtherLogStream" };

  const wakes = wakesPass(extraResources);
  for (const { message } of batch.logEvents) {
    const event = parseJson(message);
    if (event === undefined) return { wake: true, because: "UnreadableLine" };
    if (wakes(event)) return { wake: true, because: "RelevantWrite" };
  }
  return { wake: false, because: "NothingRelevant" };
}

function inflate(data: string): string | undefined {
  try {
    return gunzipSync(Buffer.from(data, "base64"), { maxOutputLength: MAX_INFLATED_BYTES }).toString();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw new MalformedEventError(`awslogs.data is not gzip in base64: ${messageOf(error)}`);
  }
}

/** The parser's own error is dropped, because it quotes the text. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
