import { diffOfApply } from "../../../cli/operations/diff.ts";
import type { Change, Problem, Report } from "../../api/report.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { didYouMean } from "../../util/did-you-mean.ts";
import { Journal } from "../execute/journal.ts";
import { isInScope, RECORD_TASK } from "../execute/work.ts";
import { featureRef } from "../features/feature.ts";
import type { Decision } from "../plan/decide.ts";
import type { PlanOptions, Step } from "../plan/step.ts";
import { featureReports } from "./features.ts";

/** The report of a pass: what it did, then what its last look still found. */
export function summarise(decision: Decision, journal: Journal, options: PlanOptions & { diff?: boolean }): Report {
  const dryRun = options.dryRun === true;
  const told = new Set(journal.done.map((change) => `${change.action} ${refKey(change.object)}`));
  const isTold = ({ reason, object }: Change): boolean =>
    (reason === "GracePeriod" && told.has(`mark ${refKey(object)}`)) ||
    (reason === "Terminating" && told.has(`delete ${refKey(object)}`));

  const withOutcome = ({ change, manifest, live }: Step): Change => {
    if (dryRun) return options.diff && manifest ? { ...change, diff: diffOfApply(manifest, live) } : change;
    if (change.outcome !== "planned") return change;
    const failure = journal.failureOf(change.action.endsWith("mark") ? RECORD_TASK : change);
    return failure ? { ...change, outcome: "failed", message: failure.message } : { ...change, outcome: "deferred" };
  };
  const remaining = decision.steps
    .filter(({ change }) => isInScope(change, options, journal) && !isTold(change) && !journal.isSettled(change))
    .map(withOutcome);

  const problems = [...decision.problems, ...journal.problems];
  return {
    dryRun,
    features: featureReports(decision, problems),
    changes: [...journal.done.map((change) => asItStands(change, decision)), ...remaining],
    problems,
    warnings: [...decision.warnings, ...journal.warnings],
  };
}

export function previewOf(decision: Decision, diff = false): Report {
  return summarise(decision, new Journal(), { dryRun: true, diff });
}

/** A delete that waited for a finalizer may have been finished since. */
function asItStands(change: Change, { snapshot }: Decision): Change {
  if (change.outcome !== "pending") return change;
  const lingering = snapshot.inventory.objects.get(refKey(change.object))?.metadata;
  if (!lingering?.deletionTimestamp) return { ...change, outcome: "done" };
  return { ...change, message: `waiting for its finalizers: ${lingering.finalizers?.join(", ") ?? "none"}` };
}

/** A misspelt name would make a cleanup do nothing, and say that all is well. */
export function unknownSelections({ instances }: Decision, { cleanup }: PlanOptions): Problem[] {
  const known = new Set(instances.map(({ feature }) => feature));
  return (cleanup?.features ?? [])
    .filter((name) => !known.has(name))
    .map((name) => ({
      subject: featureRef(name),
      reason: "InvalidFeature",
      message: `there is no such feature, and nothing left by one${didYouMean(name, known)}`,
    }));
}
