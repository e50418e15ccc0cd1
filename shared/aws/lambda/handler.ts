import createMiddy from "@middy/core";
import type { Context } from "aws-lambda";
import type * as z from "zod";
import type { Report } from "../../api/report.ts";
import { messageOf } from "../../util/errors.ts";
import { errorName } from "../sdk.ts";
import type { PassRequest } from "./function-pass.ts";
import { parsePayload } from "./payload.ts";
import { logger } from "./telemetry.ts";

/** Two parameters: the Node 24 runtime refuses a handler that declares a third. */
export type Handler<Result = Report> = (event?: unknown, context?: Context) => Promise<Result>;

interface Definition<Payload, Result> {
  /** Completes "expected ..." in the error for a malformed event. */
  expects: string;
  schema: z.ZodType<Payload>;
  run: (
    payload: Payload,
    pass: (request: PassRequest) => Promise<Report>,
    context: Partial<Context>,
  ) => Promise<Result>;
}

/** A pass stops by itself well before this. Past it, the invocation fails with a log line, not in silence. */
const GIVE_UP_MS = 500;

export function defineHandler<Payload, Result>({ expects, schema, run }: Definition<Payload, Result>): Handler<Result> {
  const handler = createMiddy<unknown, Result>({ timeoutEarlyInMillis: GIVE_UP_MS })
    .before(({ context }) => logger.addContext(context))
    .onError(({ error }) => logger.error("Invocation failed", { reason: errorName(error), detail: messageOf(error) }))
    .handler(async (event, context) =>
      run(
        parsePayload(schema, event ?? {}, expects),
        async (request) => {
          // The engine and the AWS SDK are most of the bundle, and an idle audit batch needs neither.
          const { runFunctionPass } = await import("./function-pass.ts");
          return runFunctionPass(request, context);
        },
        context,
      ),
    );
  // Middy supplies an empty event and context when there are none, though its types do not say so.
  return handler as Handler<Result>;
}
