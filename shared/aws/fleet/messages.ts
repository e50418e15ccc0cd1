import * as z from "zod";
import { parseClusterArn } from "./names.ts";

/** Asks for a pass of one cluster that begins no earlier than `due`. */
export interface Wake {
  cluster: string;
  due: number;
}

export interface FleetQueue {
  /** Delays each message until it is due. Returns why those that were not sent were not. */
  send(wakes: readonly Wake[], now: number): Promise<string[]>;
}

/** Wake-ups within one window are due at the same moment, and so share a pass. */
export const WINDOW_MS = 10_000;

export function endOfWindow(now: number): number {
  return (Math.floor(now / WINDOW_MS) + 1) * WINDOW_MS;
}

const messageSchema = z.object({ cluster: z.string().refine(parseClusterArn), due: z.number().positive().optional() });

/** Undefined if it is malformed. A sender such as Argo CD may leave `due` out. */
export function parseWake(body: string, sentAt: number): Wake | undefined {
  try {
    const { cluster, due = sentAt } = messageSchema.parse(JSON.parse(body));
    return { cluster, due };
  } catch {
    return undefined;
  }
}
