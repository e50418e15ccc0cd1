import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";
import { runFunctionWorker } from "../shared/aws/fleet/function-worker.ts";

/** One pass of one of a fleet's clusters, for each message. */
export const handler = defineHandler({
  expects: "an SQS event",
  schema: z.object({
    Records: z.array(
      z.object({ body: z.string(), attributes: z.object({ SentTimestamp: z.string().optional() }).optional() }),
    ),
  }),
  run: ({ Records }, _pass, context) => runFunctionWorker(Records, context),
});
