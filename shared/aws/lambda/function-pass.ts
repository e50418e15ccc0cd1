import { randomUUID } from "node:crypto";
import type { Context } from "aws-lambda";
import { runPass, type PassOptions, type PassResult } from "../../engine/index.ts";
import { Client } from "../../kubernetes/client/client.ts";
import type { Report } from "../../api/report.ts";
import { functionSettings, ownRegion } from "./function-settings.ts";
import { eksConnection } from "../eks/connection.ts";
import { logger, logReport, publishMetrics } from "./telemetry.ts";
import { changeMetrics, healthMetrics, metricDimensions } from "./metrics.ts";
import { removalNotice } from "./notice.ts";
import { messageOf } from "../../util/errors.ts";
import { stamped } from "../../api/version.ts";
import type { TrafficMeter } from "../../traffic/meter.ts";
import { prometheusFromEnvironment, trafficMeterFor } from "../traffic-meter.ts";
import { SourceCache } from "../../reading/source-cache.ts";
import { bare } from "../../util/message.ts";

export type PassRequest = Pick<PassOptions, "dryRun" | "cleanup" | "whenBusy" | "installsFirst" | "wakesFirst">;

const ADD_ONS_LISTED = 500;
const LEASE_RELEASE_MS = 3000;
const NOTICE_MS = 3000;
const RESERVE_MS = LEASE_RELEASE_MS + NOTICE_MS + 2000;

/** This fails the invocation, so that Lambda retries. After any other problem, the rest of the pass has run. */
export class ClusterUnreachableError extends Error {
  override name = "ClusterUnreachableError";
}

/** Keeps its connections, token, CA and what it has read from one invocation to the next. */
let warm: { cluster: string; client: Client; sourceCache: SourceCache; meter?: TrafficMeter } | undefined;

/** Runs one pass within the invocation's time, and accounts for it in logs, metrics and the topic. */
export async function runFunctionPass(request: PassRequest, context: Partial<Context>): Promise<Report> {
  const { cluster, topic } = functionSettings();
  if (warm?.cluster !== cluster) {
    const client = new Client(eksConnection(cluster));
    const meter = trafficMeterFor(prometheusFromEnvironment(), client, { cluster });
    warm = { cluster, client, sourceCache: new SourceCache(), meter };
  }

  const result = await runPass(warm.client, {
    ...request,
    sourceCache: warm.sourceCache,
    meter: warm.meter,
    holder: holderOf(context),
    announces: topic !== undefined,
    signal: deadlineOf(context),
  });

  const { report } = result;
  logReport(report);
  if (!report.dryRun) {
    publishMetrics(metricDimensions(cluster), {
      ...changeMetrics(report),
      ...(!request.cleanup && healthMetrics(report)),
    });
  }
  if (topic) await notify(topic, cluster, ownRegion(), result);

  const unreachable = report.problems.find(({ reason }) => reason === "ClusterUnreachable");
  if (unreachable) throw new ClusterUnreachableError(`cluster ${cluster}: ${bare(unreachable.message)}`);
  return stamped(abridged(report), cluster, warm.client.now());
}

/** Lambda returns at most 6 MB. The counts under `policies` still cover every add-on. */
function abridged(report: Report): Report {
  const firstFew = <T extends { policy?: string }>(items: readonly T[]): T[] => {
    let listed = 0;
    return items.filter(({ policy }) => !policy || listed++ < ADD_ONS_LISTED);
  };
  return {
    ...report,
    features: firstFew(report.features),
    changes: firstFew(report.changes),
  };
}

export function holderOf(context: Partial<Context>): string {
  return `${context.functionName ?? "housekeeper"}/${context.awsRequestId ?? randomUUID()}`;
}

export function deadlineOf(context: Partial<Context>): AbortSignal | undefined {
  const remaining = context.getRemainingTimeInMillis?.();
  if (remaining === undefined) return undefined;
  return AbortSignal.timeout(Math.floor(Math.max(remaining - RESERVE_MS, remaining / 2, 0)));
}

export async function notify(topic: string, cluster: string, region: string, result: PassResult): Promise<void> {
  const notice = removalNotice(cluster, region, [...result.unannounced, ...result.report.changes]);
  if (!notice) return;
  try {
    const { publish } = await import("./sns.ts");
    await publish(topic, notice, AbortSignal.timeout(NOTICE_MS));
  } catch (error) {
    logger.warn("Notice not sent", { topic, detail: messageOf(error) });
  }
}
