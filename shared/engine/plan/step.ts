import type { Action, Change, ChangeReason, Outcome } from "../../api/report.ts";
import { refKey, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Instance } from "../render/instance.ts";

/** One line of the plan, with what it takes to carry it out. */
export interface Step {
  change: Change;
  instance: Instance;
  /** What to apply, for a create or an update. */
  manifest?: KubeObject;
  /** The object as it was observed. Its UID and resourceVersion are the preconditions of an update or delete. */
  live?: KubeObject;
}

export interface PlanOptions {
  /** A preview also shows the steps that wait for earlier ones. A real pass plans those after observing again. */
  dryRun?: boolean;
  /** A manual cleanup only marks and removes. It may remove orphans, and is not bound by the mass-deletion limit. */
  cleanup?: { skipGracePeriod?: boolean; features?: readonly string[] };
}

const OUTCOME: Partial<Record<Action, Outcome>> = { keep: "held", skip: "held" };

export function changeOf(
  instance: Instance,
  object: KubeObject,
  action: Action,
  reason: ChangeReason,
  details: Partial<Pick<Change, "outcome" | "message" | "removeAt">> = {},
): Change {
  return {
    action,
    outcome: OUTCOME[action] ?? "planned",
    reason,
    feature: instance.feature,
    ...(instance.name === undefined ? {} : { instance: instance.name }),
    object: refOf(object),
    ...Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined)),
  };
}

export function isPlanned(step: Step, ...actions: Action[]): boolean {
  return step.change.outcome === "planned" && actions.includes(step.change.action);
}

/**
 * Whether a pass with these options makes this change. A cleanup installs nothing, except what it has just deleted
 * if that turns out to be needed after all.
 */
export function isSelected(change: Change, { cleanup }: PlanOptions, done: readonly Change[]): boolean {
  if (!cleanup || change.action === "unmark") return true;
  if (change.action === "create") {
    return done.some(({ action, object }) => action === "delete" && refKey(object) === refKey(change.object));
  }
  const isNamed = !cleanup.features?.length || cleanup.features.includes(change.feature);
  return isNamed && change.action !== "update" && change.action !== "skip";
}
