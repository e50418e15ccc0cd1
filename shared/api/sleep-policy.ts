import * as z from "zod";
import { KNOWN_ADD_ONS } from "./known-add-ons.ts";
import { didYouMean } from "../util/text.ts";
import { ephemeralDataSchema, followCallersSchema, operatorFields, possibleCallersSchema } from "./feature-service.ts";
import { API_VERSION } from "./names.ts";
import { conditionSchema } from "./status.ts";
import { gatewayTrafficSchema, quietForSchema } from "./traffic.ts";
import * as v from "./validation.ts";
import { parseDuration } from "../util/duration.ts";

export const DEFAULT_POLICY_GRACE_PERIOD = "24h";

const NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const [LABEL_KEY, LABEL_VALUE] = [new RegExp(`^([a-z0-9][-a-z0-9.]{0,252}/)?${NAME}$`), new RegExp(`^(${NAME})?$`)];
const labelKey = z.string().refine((text) => LABEL_KEY.test(text), "must be a label's key");
const labelValue = z
  .string("must be a text; put a number or true in quotes")
  .refine((text) => LABEL_VALUE.test(text), "must be a label's value");

const requirementSchema = v
  .strict({
    key: labelKey,
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist"]),
    values: z.array(labelValue).optional(),
  })
  .refine(({ operator, values = [] }) => operator.endsWith("In") === values.length > 0, {
    path: ["values"],
    error: "In and NotIn need values, and the other operators take none",
  });

const selectorSchema = v.strict({
  matchLabels: z.record(labelKey, labelValue, { error: labelKeyError }).optional(),
  matchExpressions: z.array(requirementSchema).optional(),
});

function labelKeyError({ code }: { code?: string }): string | undefined {
  return code === "invalid_key" ? "must be a label's key" : undefined;
}

const KNOWN_ADD_ON_NAMES = KNOWN_ADD_ONS.map(({ name }) => name);
const addOnName = z.string().refine((name) => KNOWN_ADD_ON_NAMES.includes(name), {
  error: ({ input }) => `is no add-on that scan prints${didYouMean(String(input), KNOWN_ADD_ON_NAMES)}`,
});

const applicationsSchema = v
  .strict({
    unchangedFor: v.duration
      .refine((text) => parseDuration(text) !== 0, "must be more than 0s, or a namespace could never stay awake")
      .describe("How long a namespace's workloads must have gone unchanged, such as 3d."),
    traffic: gatewayTrafficSchema.optional(),
  })
  .describe("Puts a namespace's other workloads to sleep too, once nobody changes them. It implies followCallers.");

const fields = v.strict({
  namespaceSelector: selectorSchema.describe("The namespaces whose add-ons it covers. {} is every namespace."),
  runs: z
    .array(addOnName)
    .min(1, "must name an add-on; leave it out to cover all")
    .optional()
    .describe("Only these kinds of add-on, by the names that scan prints."),
  gracePeriod: v.duration.optional().describe("How long an unused add-on stays awake. A day if unset."),
  followCallers: followCallersSchema,
  applications: applicationsSchema.optional(),
  possibleCallers: possibleCallersSchema,
  ephemeralData: ephemeralDataSchema,
  traffic: v
    .strict({ quietFor: quietForSchema })
    .optional()
    .describe("Keeps each add-on running until Prometheus shows that nothing has used it."),
  suspend: operatorFields.suspend,
});

export const SELECTS_BY_NAME =
  "with applications, the selector needs matchLabels or an In, so that it cannot take in the platform by accident";

const specSchema = fields.superRefine(({ namespaceSelector, applications, followCallers }, context) => {
  const { matchLabels = {}, matchExpressions = [] } = namespaceSelector;
  const includes = Object.keys(matchLabels).length > 0 || matchExpressions.some(({ operator }) => operator === "In");
  if (applications && !includes)
    context.addIssue({ code: "custom", path: ["namespaceSelector"], message: SELECTS_BY_NAME });
  if (applications && followCallers === false)
    context.addIssue({ code: "custom", path: ["followCallers"], message: "it cannot be false with applications" });
});

export const sleepPolicySchema = v.strict({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal("SleepPolicy"),
  metadata: z.looseObject({ name: z.string().max(63, "must be at most 63 characters") }),
  spec: specSchema,
  status: v.freeForm.optional(),
});

export type PolicySpec = z.infer<typeof specSchema>;

/** Counts and a few names, so that its size does not depend on the number of namespaces. */
export const policyStatusSchema = z.object({
  observedGeneration: z.int().optional(),
  conditions: z.array(conditionSchema).describe("Ready."),
  namespaces: z.int(),
  addOns: z.int(),
  asleep: z.int(),
  used: z.int(),
  waiting: z.int().describe("Those that are idle, and whose grace period is running."),
  held: z.int(),
  applications: z
    .object({ asleep: z.int(), used: z.int(), waiting: z.int(), held: z.int() })
    .optional()
    .describe("The same counts, of the namespaces whose applications it covers."),
  holds: z
    .array(
      z.object({ reason: z.string(), count: z.int(), examples: z.array(z.string()), message: z.string().optional() }),
    )
    .optional()
    .describe("Why the held ones stay awake."),
  problems: z.array(z.string()).optional(),
});

export type PolicyStatus = z.infer<typeof policyStatusSchema>;
