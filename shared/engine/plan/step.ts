import type { Action, Change, ChangeReason, Outcome } from "../../api/report.ts";
import type { Instance } from "../render/instance.ts";
import { refKey, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Permit } from "../../api/permit.ts";

/** One line of the plan, with what it takes to carry it out. */
export interface Step {
  change: Change;
  instance: Instance;
  /** What to apply, for a create or an update. */
  manifest?: KubeObject;
  /** The count to set, for a sleep or a wake. */
  replicas?: number;
  /** What would be applied if its feature were not suspended. */
  withheld?: KubeObject;
  /** The object as it was observed. Its UID and resourceVersion are the preconditions of an update or delete. */
  live?: KubeObject;
  /** The steps that must have been carried out first. */
  after?: readonly Step[];
}

export interface PlanOptions {
  /** A preview also shows the steps that wait for earlier ones. A real pass plans those after observing again. */
  dryRun?: boolean;
  /** A manual cleanup only marks and removes. It may remove orphans, and is not bound by the mass-deletion limit. */
  cleanup?: { skipGracePeriod?: boolean; features?: readonly string[] };
  /** Set if the caller tells people of marks. It is then given, once, those that passes without this have made. */
  announces?: boolean;
  /** Set by a fleet's worker, which removes nothing without one of these. */
  permits?: readonly Permit[];
}

export const INSTALLING: readonly Action[] = ["create", "update", "wake"];
export const REMOVING: readonly Action[] = ["delete", "sleep"];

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

/** A planned delete, turned into a reason to keep. */
export function held({ instance, live, change }: Step, reason: ChangeReason, message?: string): Step {
  return { instance, live, change: { ...change, action: "keep", outcome: "held", reason, message } };
}

export function isCleanupOf(feature: string, { cleanup }: PlanOptions): boolean {
  return cleanup !== undefined && (!cleanup.features?.length || cleanup.features.includes(feature));
}

/**
 * Whether a pass with these options makes this change. A cleanup installs nothing, except what it has just deleted
 * if that turns out to be needed after all, and the replacement of a dropped object that it has deleted.
 */
export function isSelected(change: Change, options: PlanOptions, done: readonly Change[]): boolean {
  if (!options.cleanup || change.action === "unmark") return true;
  if (INSTALLING.includes(change.action)) {
    const replaces = ({ reason, feature, object }: Change): boolean =>
      reason === "Dropped" && feature === change.feature && object.kind === change.object.kind;
    const restores = ({ object }: Change): boolean => refKey(object) === refKey(change.object);
    return done.some((earlier) => REMOVING.includes(earlier.action) && (restores(earlier) || replaces(earlier)));
  }
  return isCleanupOf(change.feature, options) && change.action !== "skip";
}
