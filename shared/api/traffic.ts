import * as z from "zod";
import { parseDuration } from "../util/duration.ts";
import * as v from "./validation.ts";

export const DEFAULT_WINDOW = "7d";
export const MAX_WINDOW = "90d";
const MAX_SELECTOR_LENGTH = 500;

const MATCHER = String.raw`\s*[a-zA-Z_]\w*\s*(=|!=|=~|!~)\s*"([^"\\\n]|\\.)*"\s*`;
/** A metric's name and label matchers, and nothing else. So it stays one series selector wherever it is put. */
const SELECTOR = new RegExp(String.raw`^[a-zA-Z_:][\w:]*(\{(${MATCHER}(,${MATCHER})*)?\})?$`);

export function isWindow(text: string): boolean {
  const ms = parseDuration(text) ?? 0;
  return ms >= 1000 && ms <= (parseDuration(MAX_WINDOW) ?? 0);
}

const selector = z
  .string()
  .refine(
    (text) => text.length <= MAX_SELECTOR_LENGTH && SELECTOR.test(text),
    `must be a series selector such as app_info{namespace="shop"}, of at most ${MAX_SELECTOR_LENGTH} characters`,
  );

export const quietForSchema = z
  .string()
  .refine(isWindow, `must be a duration from 1s to ${MAX_WINDOW}`)
  .optional()
  .describe(`How long it must have had no traffic. ${DEFAULT_WINDOW} if unset.`);

export const trafficSchema = v
  .strict({
    quietFor: quietForSchema,
    counter: selector.optional().describe("For an add-on that is not known: a counter that rises with each use."),
    alive: selector.optional().describe("With counter: a series that each replica reports even when it is unused."),
  })
  .refine(({ counter, alive }) => !counter === !alive, "counter and alive go together")
  .describe("Keeps it running until Prometheus shows that nothing has used it.");

export const NAMESPACE = "${namespace}";

const namespaceSelector = selector.refine(
  // Any other would match nothing, and an absent counter is zero here.
  (text) => !/\$\{|\$namespace|\{\{/i.test(text.replaceAll(NAMESPACE, "")),
  `the only placeholder is ${NAMESPACE}`,
);

export const gatewayTrafficSchema = v
  .strict({
    counter: namespaceSelector.describe(`The gateway's counter of requests to ${NAMESPACE}.`),
    alive: namespaceSelector.describe("A series that the gateway always reports. A gap in it holds the sleep."),
    quietFor: quietForSchema.describe("How long it must have had no request. As long as unchangedFor if unset."),
  })
  .describe("Keeps a namespace awake while its gateway counts requests to it.");

export type TrafficSpec = z.infer<typeof trafficSchema>;

/** What Prometheus shows of an add-on's use. */
export interface Traffic {
  state: "active" | "quiet" | "unknown";
  window: string;
  reason: string;
  /** The queries that decided it, with their results. */
  checks: { query: string; result: string }[];
  /** The window in equal periods, oldest first: how much was counted in each. Null where data is missing. */
  history: (number | null)[];
}
