import * as z from "zod";
import { emptyReport } from "../shared/api/report.ts";
import { evaluateBatch } from "../shared/aws/lambda/audit-batch.ts";
import { functionSettings } from "../shared/aws/lambda/function-settings.ts";
import { defineHandler } from "../shared/aws/lambda/handler.ts";
import { logger } from "../shared/aws/lambda/telemetry.ts";

/** One pass for a batch of the audit log that holds a relevant write, and no request otherwise. */
export const handler = defineHandler({
  expects: "a CloudWatch Logs subscription event",
  schema: z.object({ awslogs: z.object({ data: z.string() }) }),
  async run({ awslogs }, pass) {
    const decision = evaluateBatch(awslogs.data, functionSettings().wakeOn);
    logger.info("Batch judged", decision);
    return decision.wake ? pass({ whenBusy: "requeue" }) : emptyReport(false);
  },
});
