import type { Report } from "../../shared/api/report.ts";
import { runPass } from "../../shared/engine/index.ts";
import type { Client } from "../../shared/kubernetes/client/client.ts";
import { hasStatus } from "../../shared/kubernetes/client/errors.ts";
import { InputError } from "../../shared/util/errors.ts";
import { explainToPerson } from "../process/exit.ts";
import { acquireLease, type LeaseOptions } from "../../shared/writing/lease.ts";
import { nextStep } from "../../shared/util/shell.ts";
import { advice } from "../../shared/util/message.ts";

export interface CommandOptions extends Omit<LeaseOptions, "whenBusy"> {
  dryRun?: boolean;
}

/** Runs a command while holding the Lease. If a pass asked for a requeue meanwhile, it runs a pass afterwards. */
export async function exclusively(
  client: Client,
  options: CommandOptions & { servesRequeue?: boolean },
  command: (client: Client) => Promise<Report>,
): Promise<Report> {
  const { dryRun, signal, servesRequeue = true } = options;
  if (dryRun) return command(client.with({ signal }));
  const lease = await acquireLease(client.with({ signal }), { ...options, whenBusy: "wait" }).catch(
    (error: unknown) => {
      throw new InputError(
        advice`cannot take the Lease: ${explainToPerson(error)}${hasStatus(error, 404) ? advice`; run ${nextStep("housekeeper", "install")}` : ""}`,
      );
    },
  );
  if (!lease) throw new Error("the Lease was not waited for");

  let report: Report;
  let requeued: boolean;
  try {
    report = await command(client.with({ signal: lease.signal }));
    requeued = servesRequeue && (await lease.releaseUnlessRequeued().catch(() => false));
  } finally {
    await lease.abandon();
  }
  return requeued ? followedBy(report, (await runPass(client, { ...options, whenBusy: "requeue" })).report) : report;
}

export function followedBy(first: Report, second: Report): Report {
  return {
    ...first,
    ...second,
    changes: [...first.changes, ...second.changes],
    problems: [...first.problems, ...second.problems],
  };
}
