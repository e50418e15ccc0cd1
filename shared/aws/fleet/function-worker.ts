import type { Context } from "aws-lambda";
import { CLUSTER_REF, emptyReport } from "../../api/report.ts";
import { Client } from "../../kubernetes/client/client.ts";
import { DynamoTable } from "./table.ts";
import type { FleetTable } from "./rows.ts";
import { MemberAccounts } from "./members.ts";
import type { Permit } from "../../api/permit.ts";
import { SETTINGS_NAME, ownRef } from "../../api/names.ts";
import { type Served, type Worker, serve } from "./serve.ts";
import { type Sighted, marksIn, summaryOf, unreachableSummary } from "./summary.ts";
import { changeMetrics } from "../lambda/metrics.ts";
import { deadlineOf, holderOf, notify } from "../lambda/function-pass.ts";
import { eksConnection } from "../eks/connection.ts";
import { fleetDimensions, fleetSettings } from "./settings.ts";
import { logReport, logger, publishMetrics } from "../lambda/telemetry.ts";
import { parseClusterArn } from "./names.ts";
import { parseWake } from "./messages.ts";
import { runPass } from "../../engine/index.ts";
import { whyUnreachable } from "../../kubernetes/client/contact.ts";
import { prometheusFromEnvironment, trafficMeterFor } from "../traffic-meter.ts";
import { fleetCommand } from "./command.ts";
import { advice } from "../../util/message.ts";

export interface QueueRecord {
  body: string;
  attributes?: { SentTimestamp?: string };
}

const UNGUARDED = "removalsNeedPermit is not set, so a pass from outside the fleet can remove without a permit";

let warm: { table: FleetTable; accounts: MemberAccounts } | undefined;

export async function runFunctionWorker(
  records: readonly QueueRecord[],
  context: Partial<Context>,
): Promise<{ outcomes: (Served | "Malformed")[] }> {
  const { fleet } = fleetSettings();
  const { table, accounts } = (warm ??= { table: new DynamoTable(fleet), accounts: new MemberAccounts(fleet) });
  const pass: Worker["pass"] = (cluster, readPermits) => passIn(cluster, accounts, readPermits, context);
  const outcomes: (Served | "Malformed")[] = [];
  for (const { body, attributes } of records) {
    const wake = parseWake(body, Number(attributes?.SentTimestamp) || Date.now());
    logger.appendKeys({ cluster: wake?.cluster });
    try {
      const outcome = wake ? await serve(wake, { table, now: Date.now, pass }) : "Malformed";
      if (outcome !== "Served") logger.info("Message skipped", { because: outcome });
      outcomes.push(outcome);
    } finally {
      logger.resetKeys();
    }
  }
  return { outcomes };
}

async function passIn(
  cluster: string,
  accounts: MemberAccounts,
  readPermits: () => Promise<Permit[]>,
  context: Partial<Context>,
): Promise<Sighted> {
  const { fleet, topic } = fleetSettings();
  const address = parseClusterArn(cluster);
  if (!address) throw new Error(`${cluster} is not the ARN of a cluster`);
  const eks = accounts.eks(address);
  const client = new Client(eksConnection(address.name, eks));
  const meter = trafficMeterFor(prometheusFromEnvironment(), client, { ...address, cluster: address.name });
  try {
    const cause = await whyUnreachable(client);
    if (cause !== undefined) {
      logReport(emptyReport(false, [{ subject: CLUSTER_REF, reason: "ClusterUnreachable", message: cause }]));
      return { summary: unreachableSummary(cause, Date.now()) };
    }
    const result = await runPass(client, {
      holder: holderOf(context),
      whenBusy: "requeue",
      announces: topic !== undefined,
      signal: deadlineOf(context),
      permits: { read: readPermits },
      meter,
    });
    const { report, decision } = result;
    if (decision && !decision.snapshot.pruneBlockedReason && !decision.snapshot.settings.removalsNeedPermit) {
      report.problems.push({
        subject: ownRef("ConfigMap", SETTINGS_NAME),
        reason: "InvalidSettings",
        message: advice`${UNGUARDED}; run ${fleetCommand(fleetSettings().fleet, "enrol", cluster)} again`,
      });
    }
    logReport(report);
    const changed = changeMetrics(report);
    if (Object.values(changed).some(Boolean)) publishMetrics(fleetDimensions(fleet), changed);
    if (topic) await notify(topic, cluster, address.region, result);
    return { summary: summaryOf(report, decision, Date.now()), marks: decision && marksIn(decision) };
  } finally {
    meter?.close();
    client.close();
    eks.destroy();
  }
}
