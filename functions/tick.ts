import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";
import { dnsLabel } from "../shared/api/validation.ts";

/** One pass, whatever the scheduler sends. */
export const handler = defineHandler({
  expects: "a scheduled event or {}",
  // Whoever asks for a preview must not get a real pass.
  schema: z.object({
    dryRun: z.literal(false, "tick has no preview; run `housekeeper plan`").optional(),
    installsFirst: z.boolean().optional(),
    wakesFirst: z.array(dnsLabel).max(10).optional(),
  }),
  run: ({ installsFirst, wakesFirst }, pass) => pass({ whenBusy: "requeue", installsFirst, wakesFirst }),
});
