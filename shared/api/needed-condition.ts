import { type FeatureReport } from "./report.ts";
import { REASON, type StatusCondition } from "./status.ts";
import {
  describeCronJobs,
  describeLastNeed,
  describeNeed,
  describePossibleCallers,
  describeUnchanged,
} from "./describe.ts";
import { advice, type Message } from "../util/message.ts";

export type NewCondition = Pick<StatusCondition, "type" | "status" | "reason"> & { message: Message };

/** A feature's demand in words, for its status and for every view. */
export function neededCondition(report: FeatureReport): NewCondition {
  const { demand, mode, neededBy, neededByCount, unknownBecause = "", heldBecause, lastNeededAt } = report;
  const type = "Needed";
  const { askerCount = neededByCount } = report;
  const places = neededByCount > askerCount ? `, in ${neededByCount} places` : "";
  const more = `${askerCount > 1 ? ` and ${askerCount - 1} more` : ""}${places}`;
  const askers = neededBy[0] && `${describeNeed(neededBy[0])}${more}`;
  if (demand === "Unknown") return { type, status: "Unknown", reason: "Unknown", message: unknownBecause };
  if (mode === "Disabled") {
    return {
      type,
      status: "False",
      reason: REASON.disabled,
      message: `its mode is Disabled${askers ? `, though asked for by ${askers}` : ""}`,
    };
  }
  if (heldBecause)
    return { type, status: "False", reason: "ConfigurationChanged", message: advice`it is kept: ${heldBecause}` };
  const { applications, keptByCronJobs, callersAreAtRest } = report;
  if (applications && demand === "Unused")
    return { type, status: "False", reason: REASON.unused, message: describeUnchanged(applications.changedAt) };
  if (applications?.sleepsAt) {
    const message = `it was changed at ${applications.changedAt}, and sleeps at ${applications.sleepsAt} unless it is changed again`;
    return { type, status: "True", reason: "Needed", message };
  }
  const cronJobs = keptByCronJobs ? `; ${describeCronJobs(keptByCronJobs)}` : "";
  if (demand === "Unused") {
    const doubt = report.possibleCallers ? `, but ${describePossibleCallers(report.possibleCallers)}` : "";
    const history = lastNeededAt ? `; ${describeLastNeed(report.lastNeededBy ?? [], lastNeededAt)}` : "";
    const cause = callersAreAtRest ? "its callers are at rest" : "nothing asks for it";
    return { type, status: "False", reason: REASON.unused, message: `${cause}${doubt}${cronJobs}${history}` };
  }
  if (askers) return { type, status: "True", reason: "Needed", message: `asked for by ${askers}${cronJobs}` };
  const enabled = report.enabledUntil ? `it is enabled until ${report.enabledUntil}` : "its mode is Enabled";
  if (mode === "Enabled") return { type, status: "True", reason: mode, message: enabled };
  return { type, status: "True", reason: "Needed", message: "it has no neededWhen rule, so it always runs" };
}
