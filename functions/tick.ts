import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";
import { dnsLabel } from "../shared/api/validation.ts";
import { functionSettings, ownRegion } from "../shared/aws/lambda/function-settings.ts";
import { advice, bare } from "../shared/util/message.ts";
import { nextStep } from "../shared/util/shell.ts";

function noPreview(): string {
  const plan = nextStep("housekeeper", "plan", "--eks", functionSettings().cluster, "--region", ownRegion());
  return bare(advice`tick has no preview; run ${plan}`);
}

/** One pass, whatever the scheduler sends. */
export const handler = defineHandler({
  expects: "a scheduled event or {}",
  // Whoever asks for a preview must not get a real pass.
  schema: z.object({
    dryRun: z.literal(false, { error: noPreview }).optional(),
    installsFirst: z.boolean().optional(),
    wakesFirst: z.array(dnsLabel).max(10).optional(),
  }),
  run: ({ installsFirst, wakesFirst }, pass) => pass({ whenBusy: "requeue", installsFirst, wakesFirst }),
});
