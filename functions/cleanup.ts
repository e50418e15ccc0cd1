import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";

/** Marks and removals on request. A preview, unless `dryRun` is false. */
export const handler = defineHandler({
  expects: "an object with any of dryRun, skipGracePeriod and features",
  // Strict, because a misspelt `features` would widen the cleanup to every feature.
  schema: z.strictObject({
    dryRun: z.boolean().default(true),
    skipGracePeriod: z.boolean().optional(),
    features: z.array(z.string().min(1)).min(1, "name at least one feature, or leave it out to mean all").optional(),
  }),
  run: ({ dryRun, ...cleanup }, pass) => pass({ dryRun, cleanup, whenBusy: "wait" }),
});
