import * as z from "zod";
import { freeForm } from "./validation.ts";
import { asObject, objectsIn } from "../util/json.ts";

export const conditionSchema = z.object({
  type: z.string(),
  status: z.enum(["True", "False", "Unknown"]),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: z.string(),
});

export const statusSchema = z.object({
  observedGeneration: z.int().optional(),
  conditions: z.array(conditionSchema).describe("Needed and Ready."),
  neededByCount: z.int(),
  neededBy: z.array(freeForm).describe("The first 20 that ask for it."),
  lastNeededBy: z.array(freeForm).optional().describe("While it is unused: some of those that needed it last."),
  lastNeededAt: z.string().optional().describe("When a pass first found it unused."),
  removeAt: z.string().optional().describe("When its grace period ends."),
  problems: z.array(z.string()).optional(),
  instances: z
    .array(
      z.object({
        name: z.string(),
        source: freeForm.optional(),
        demand: z.string(),
        ready: z.boolean(),
        address: z.string().optional().describe("The host and first port of its Service."),
        removeAt: z.string().optional(),
      }),
    )
    .optional()
    .describe("The instances of a per-definition or per-namespace feature."),
});

/** The reasons of conditions that a later pass reads back. Unlike messages, they are part of the API and never change. */
export const REASON = { unused: "Unused", disabled: "Disabled", notInstalled: "NotInstalled" } as const;

/** Whether a stored status says that this generation of a feature was not needed, and had no object in the cluster. */
export function saysAbsent(stored: unknown, generation: number | undefined): boolean {
  const { observedGeneration, conditions, problems } = asObject(stored);
  const reasonOf = (type: string): unknown => objectsIn(conditions).find((one) => one.type === type)?.reason;
  const isUnneeded = reasonOf("Needed") === REASON.unused || reasonOf("Needed") === REASON.disabled;
  return !problems && observedGeneration === generation && isUnneeded && reasonOf("Ready") === REASON.notInstalled;
}

export type Status = z.infer<typeof statusSchema>;
export type StatusCondition = z.infer<typeof conditionSchema>;
