import { INSTALLING, REMOVING, type Action, type Change, type ChangeReason, type Outcome } from "../../api/report.ts";
import { keyOf, refKey, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Mode } from "../judge/mode.ts";
import type { JudgedUnit } from "./judged-unit.ts";

/** One line of the plan, with what it takes to carry it out. */
export interface Step {
  change: Change;
  unit: JudgedUnit;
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

const OUTCOME: Partial<Record<Action, Outcome>> = { keep: "held", skip: "held" };

export function changeOf(
  unit: JudgedUnit,
  object: KubeObject,
  action: Action,
  reason: ChangeReason,
  details: Partial<Pick<Change, "outcome" | "message" | "removeAt">> = {},
): Change {
  return {
    action,
    outcome: OUTCOME[action] ?? "planned",
    reason,
    feature: unit.feature,
    ...(unit.policy && { policy: unit.policy }),
    ...(unit.id.instance && { instance: unit.id.instance }),
    object: refOf(object),
    ...(action === "mark" || action === "keep" ? sleepsOf(unit, object) : {}),
    ...Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined)),
  };
}

function sleepsOf({ workloads }: JudgedUnit, object: KubeObject | undefined): Pick<Change, "sleeps"> {
  return object && workloads.has(keyOf(object)) ? { sleeps: true } : {};
}

export function isRemoval(step: Step): boolean {
  return isPlanned(step, ...REMOVING);
}

export function isPlanned(step: Step, ...actions: Action[]): boolean {
  return step.change.outcome === "planned" && actions.includes(step.change.action);
}

/** A planned removal, turned into a reason to keep. */
export function held({ unit, live, change }: Step, reason: ChangeReason, message?: string): Step {
  return {
    unit,
    live,
    change: { ...change, ...sleepsOf(unit, live), action: "keep", outcome: "held", reason, message },
  };
}

/**
 * Whether a pass in this mode makes this change. A cleanup installs nothing, except what it has just deleted
 * if that turns out to be needed after all, and the replacement of a dropped object that it has deleted.
 */
export function isSelected(change: Change, mode: Mode, done: readonly Change[]): boolean {
  if (mode.installs || change.action === "unmark") return true;
  if (INSTALLING.includes(change.action)) {
    const replaces = ({ reason, feature, object }: Change): boolean =>
      reason === "Dropped" && feature === change.feature && object.kind === change.object.kind;
    const restores = ({ object }: Change): boolean => refKey(object) === refKey(change.object);
    return done.some((earlier) => REMOVING.includes(earlier.action) && (restores(earlier) || replaces(earlier)));
  }
  return mode.removes(change) && change.action !== "skip";
}
