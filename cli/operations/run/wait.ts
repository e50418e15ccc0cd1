import { setTimeout as sleep } from "node:timers/promises";
import type { FeatureReport, Problem, Report } from "../../../shared/api/report.ts";
import { runPass, type Decision, type PassOptions } from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { formatDuration } from "../../../shared/util/duration.ts";
import { SourceCache } from "../../../shared/reading/source-cache.ts";
import { ownerRefOf } from "../../../shared/features/kinds.ts";
import { isFailed } from "../../../shared/api/service-report.ts";
import { withUnknownNamesFailing } from "../inspect/unknown-names.ts";
import { advice } from "../../../shared/util/message.ts";

const POLL_MS = 1_000;

/**
 * Runs passes until every needed feature is ready. Each pass also brings the `Ready` conditions up to date. With
 * `narrow`, only that part of each report is waited for and reported.
 */
export async function passUntilReady(
  client: Client,
  options: PassOptions,
  timeoutMs: number,
  narrow?: (report: Report, decision: Decision) => Report,
): Promise<Report> {
  const sourceCache = new SourceCache();
  const deadline = Date.now() + timeoutMs;
  const done: Report["changes"] = [];
  for (;;) {
    const { report: whole, decision } = await runPass(client, { ...options, sourceCache });
    const report = narrow && decision ? narrow(whole, decision) : withUnknownNamesFailing(whole);
    const waiting = report.features.filter(
      // An add-on under a policy is its own team's to make ready.
      ({ demand, ready, policy }) => demand === "Needed" && !ready && !policy,
    );
    // Waiting helps only while something is rolling out.
    const isHopeful = waiting.some(({ state }) => state === "Progressing") && !(narrow && waiting.some(isFailed));
    if (!isHopeful || Date.now() >= deadline || options.signal?.aborted) {
      const untold = waiting.filter(({ name }) => !report.problems.some(({ feature }) => feature === name));
      const problems = untold.map((feature) => notReady(feature, timeoutMs));
      return { ...report, changes: [...done, ...report.changes], problems: [...report.problems, ...problems] };
    }
    done.push(...report.changes.filter(({ outcome }) => outcome === "done"));
    options.onProgress?.(`Waiting for ${waiting.map(({ name }) => name).join(", ")}`);
    await sleep(Math.min(POLL_MS, deadline - Date.now()), undefined, { signal: options.signal });
  }
}

function notReady({ name, state, message }: FeatureReport, timeoutMs: number): Problem {
  const after = state === "Progressing" ? ` after ${formatDuration(timeoutMs)}` : "";
  return {
    subject: ownerRefOf(name),
    reason: "NotReady",
    message: advice`it is not ready${after}: ${message}`,
    feature: name,
  };
}
