import { InvokeCommand, LambdaClient } from "@aws-sdk/client-lambda";
import type { Context } from "aws-lambda";
import { Client } from "../../kubernetes/client/client.ts";
import { SDK_SETTINGS, explainAwsError } from "../sdk.ts";
import { eksConnection } from "../eks/connection.ts";
import { functionSettings } from "./function-settings.ts";
import { isFinished } from "../../api/health.ts";
import { logger } from "./telemetry.ts";
import { watchCluster } from "../../engine/watch/index.ts";

/** Time to close the watches and answer. */
const RESERVE_MS = 2_000;
/** A little more than `tick` may take. */
const TICK_TIMEOUT_MS = 130_000;

export async function runFunctionWatch(context: Partial<Context>): Promise<{ wakes: number }> {
  const { cluster, tick } = functionSettings();
  if (!tick) throw new Error("TICK_FUNCTION is not set: it must name the function that runs a pass");
  const signal = AbortSignal.timeout(Math.max(0, (context.getRemainingTimeInMillis?.() ?? 60_000) - RESERVE_MS));
  const client = new Client(eksConnection(cluster));
  const lambda = new LambdaClient({
    ...SDK_SETTINGS,
    requestHandler: { ...SDK_SETTINGS.requestHandler, requestTimeout: TICK_TIMEOUT_MS },
  });
  let wakes = 0;

  // It waits for the answer, so that all changes meanwhile are merged into one more pass.
  const wake = async (cause: string, _changed: AbortSignal, hint: object): Promise<boolean> => {
    wakes++;
    logger.info("Waking a pass", { cause });
    try {
      const answer = await lambda.send(new InvokeCommand({ FunctionName: tick, Payload: JSON.stringify(hint) }), {
        abortSignal: signal,
      });
      return !answer.FunctionError && isFinished(JSON.parse(answer.Payload?.transformToString() ?? ""));
    } catch (error) {
      if (!signal.aborted)
        logger.error("Pass not woken", { detail: explainAwsError(error, "lambda:InvokeFunction").message });
      return false;
    }
  };

  try {
    await watchCluster(client, { signal, wake, onTrouble: (detail) => logger.warn("Watch failed", { detail }) });
    return { wakes };
  } finally {
    client.close();
    lambda.destroy();
  }
}
