import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";
import { runFunctionDispatch } from "../shared/aws/fleet/function-dispatch.ts";
import { ownRegion } from "../shared/aws/lambda/function-settings.ts";
import { fleetCommand } from "../shared/aws/fleet/command.ts";
import { fleetSettings } from "../shared/aws/fleet/settings.ts";
import { advice, bare } from "../shared/util/message.ts";

function noPreview(): string {
  const status = fleetCommand(fleetSettings().fleet, "status", "--region", ownRegion());
  return bare(advice`dispatch has no preview; run ${status}`);
}

/** One tick of a fleet: grants and withdraws permits, and queues a pass for each cluster. */
export const handler = defineHandler({
  expects: "a scheduled event or {}",
  schema: z.object({
    dryRun: z.literal(false, { error: noPreview }).optional(),
  }),
  run: (_event, _pass, context) => runFunctionDispatch(context),
});
