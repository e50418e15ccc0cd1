import { isSelected, type Step } from "../drivers/driver.ts";
import { refKey, type KubeObject } from "../../kubernetes/objects/object.ts";
import {
  CLUSTER_REF,
  type Change,
  type FieldChange,
  type Notice,
  type Problem,
  type Report,
} from "../../api/report.ts";
import type { Decision } from "../plan/decide.ts";
import { allProblems, taskKey, taskOf, whyDeferred, type PassResults } from "../execute/results.ts";
import { featureReports } from "./features.ts";
import { didYouMean } from "../../util/text.ts";
import { policyReports } from "./policies.ts";
import { ownerRefOf } from "../../features/kinds.ts";
import { groupBy } from "../../util/collections.ts";

export interface ReportOptions {
  /** In a preview: lists the fields that applying a manifest would change. */
  diff?: (manifest: KubeObject, live: KubeObject | undefined) => FieldChange[];
}

/** The report of a pass: what it did, then what its last decision still calls for. */
export function summarise(decision: Decision, results: PassResults, options: ReportOptions): Report {
  const { diff } = options;
  const dryRun = decision.mode.isPreview;
  const done = new Set(results.done.map(taskKey));
  const repeatsDone = ({ reason, object }: Change): boolean =>
    (reason === "GracePeriod" && done.has(taskKey({ action: "mark", object }))) ||
    (reason === "Terminating" && done.has(taskKey({ action: "delete", object })));

  const selects = (change: Change): boolean => isSelected(change, decision.mode, results.done);
  const withOutcome = (step: Step): Change => {
    const { change, live } = step;
    const manifest = step.manifest ?? step.withheld;
    if (dryRun) return diff && manifest ? { ...change, diff: diff(manifest, live) } : change;
    if (change.outcome !== "planned") return change;
    const failure = results.failures.get(taskKey(taskOf(step)));
    if (failure) return { ...change, outcome: "failed", message: failure.message };
    const message = whyDeferred(step, results, selects);
    return { ...change, outcome: "deferred", ...(message && { message }) };
  };
  const remaining = decision.steps
    .filter(({ change }) => selects(change))
    .filter(({ change }) => !repeatsDone(change) && !results.unchanged.has(taskKey(change)))
    .map(withOutcome);

  const problems = allProblems(decision, results);
  const features = featureReports(decision, problems);
  const policies = policyReports(decision, features, problems);
  return {
    dryRun,
    features,
    ...(policies.length > 0 && { policies }),
    changes: [...results.done.map((change) => asItStands(change, decision)), ...remaining],
    problems,
    warnings: decision.warnings,
  };
}

/** A delete that waited for a finalizer may have been finished since. */
function asItStands(change: Change, { snapshot }: Decision): Change {
  if (change.outcome !== "pending") return change;
  const lingering = snapshot.inventory.objects.get(refKey(change.object))?.metadata;
  if (!lingering?.deletionTimestamp) return { ...change, outcome: "done" };
  return { ...change, message: `waiting for its finalizers: ${lingering.finalizers?.join(", ") ?? "none"}` };
}

/** A misspelt name would make a cleanup do nothing, and say that all is well. */
export function unknownSelections({ units, mode, snapshot }: Decision): Problem[] {
  const known = new Set([...units.map(({ feature }) => feature), ...snapshot.policies.map(({ id }) => id)]);
  const hint = (name: string): string => {
    const policy = snapshot.policies.find(({ object }) => object.metadata.name === name);
    return didYouMean(policy?.id ?? name, known);
  };
  return mode.named
    .filter((name) => !known.has(name))
    .map((name) => ({
      subject: ownerRefOf(name),
      reason: "InvalidFeature",
      message: `there is no such feature, and nothing left by one${hint(name)}`,
    }));
}

/** With these, a report stays far below the 6 MB that Lambda returns, whatever the cluster holds. */
const MAX_NOTICES_PER_SUBJECT = 20;
export const MAX_NOTICES = 500;

/** The first notices about each subject, and the first of all. Those that are left out are counted. */
export function capped<Reason>(notices: readonly Notice<Reason>[]): Notice<Reason>[] {
  const groups = groupBy(notices, ({ subject, reason }) => JSON.stringify([subject, reason]));
  const listed = new Set([...groups.values()].flatMap((group) => group.slice(0, MAX_NOTICES_PER_SUBJECT)));
  const counts = [...groups.values()].flatMap((group) => countOf(group.slice(MAX_NOTICES_PER_SUBJECT)));
  const all = [...notices.filter((notice) => listed.has(notice)), ...counts];
  if (all.length <= MAX_NOTICES) return all;

  // Each reason gets its share, so that a flood of one cannot hide another from a person or a metric.
  const byReason = [...groupBy(all, ({ reason }) => reason).values()];
  const share = Math.floor(MAX_NOTICES / byReason.length) - 1;
  return byReason.flatMap((group) => [...group.slice(0, share), ...countOf(group.slice(share), CLUSTER_REF)]);
}

function countOf<Reason>(omitted: readonly Notice<Reason>[], subject = omitted[0]?.subject): Notice<Reason>[] {
  const [first] = omitted;
  return first && subject
    ? [{ subject, reason: first.reason, message: `and ${omitted.length} more of this sort` }]
    : [];
}
