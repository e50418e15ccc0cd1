import * as z from "zod";
import { defineHandler } from "../shared/aws/lambda/handler.ts";
import { runFunctionWatch } from "../shared/aws/lambda/function-watch.ts";

/** Holds the watches until its time is up, and invokes `tick` for each change. The next run begins before this ends. */
export const handler = defineHandler({
  expects: "a scheduled event or {}",
  schema: z.object({}),
  run: (_event, _pass, context) => runFunctionWatch(context),
});
