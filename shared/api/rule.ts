import * as z from "zod";
import { apiVersion, kind, path, strict } from "./validation.ts";
import { digest } from "../util/json.ts";

const condition = {
  path: path.describe('Dotted path. ["a.b/c"] quotes a key; * and [*] mean any key or element.'),
  equals: z.unknown().optional().describe("The value to find. An object matches as a subset."),
  unless: z.unknown().optional().describe("A value that does not count. An object matches as a subset."),
};

const ruleSchema = strict({
  operation: strict(condition).optional().describe("Tried on each operation of each definition."),
  document: strict(condition).optional().describe("Tried on the root of each definition."),
  object: strict({ apiVersion, kind, ...condition })
    .optional()
    .describe("Tried on each object of a kind."),
}).refine((rule) => Object.keys(rule).length === 1, "must have exactly one of operation, document and object");

export const neededWhenSchema = z.array(ruleSchema).describe("Any one rule is enough to make the feature needed.");

export type Rule = z.infer<typeof ruleSchema>;

/** Identifies a rule by what it says. It is stored in the memory, so never change it. */
export function ruleId(rule: Rule): string {
  return digest(rule, 12);
}

export type Condition = NonNullable<Rule["document"]>;
