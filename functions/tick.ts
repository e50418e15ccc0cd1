import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";

/** One pass, whatever the scheduler sends. */
export const handler = defineHandler({
  expects: "a scheduled event or {}",
  // Whoever asks for a preview must not get a real pass.
  schema: z.object({
    dryRun: z.literal(false, "tick has no preview; run `housekeeper plan`").optional(),
    installsFirst: z.boolean().optional(),
  }),
  run: ({ installsFirst }, pass) => pass({ whenBusy: "requeue", installsFirst }),
});
