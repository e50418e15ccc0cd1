import * as z from "zod";
import { freeForm } from "./validation.ts";

const conditionSchema = z.object({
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
    .describe("The instances of a per-definition feature."),
});

export type Status = z.infer<typeof statusSchema>;
export type StatusCondition = z.infer<typeof conditionSchema>;
