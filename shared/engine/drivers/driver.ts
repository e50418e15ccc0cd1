import {
  INSTALLING,
  REMOVING,
  type Action,
  type Change,
  type ChangeReason,
  type Outcome,
  type Problem,
} from "../../api/report.ts";
import { whyNeverSleeps, whyProtected } from "../../features/keep.ts";
import { isOurs } from "../../features/ownership.ts";
import { keyOf, refKey, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { InstanceMemory } from "../../api/memory.ts";
import type { Verdict } from "../judge/graph.ts";
import type { Desired } from "../../features/desired.ts";
import type { Mode } from "../judge/mode.ts";
import { isAlias } from "../../api/record.ts";
import type { Unit } from "../units/unit.ts";
import type { Message } from "../../util/message.ts";

/** How an object is stopped. Ours are deleted, and a workload that someone else installed is scaled to zero. */
export interface Driver {
  /** Why it never stops this object. */
  whyNever(live: KubeObject): string | undefined;
  down(unit: JudgedUnit, live: KubeObject, reason: ChangeReason, message?: Message): Step;
}

const MANIFESTS: Driver = {
  whyNever: whyProtected,
  down: (unit, live, reason, message) => ({ unit, live, change: changeOf(unit, live, "delete", reason, { message }) }),
};

const SCALE: Driver = {
  whyNever: whyNeverSleeps,
  down(unit, live, reason, message) {
    return { unit, live, replicas: 0, change: changeOf(unit, live, "sleep", reason, { message }) };
  },
};

/** Undefined for a namesake of a declared object, which nothing of ours touches. */
export function driverOf({ workloads }: Unit, live: KubeObject): Driver | undefined {
  if (workloads.has(keyOf(live))) return SCALE;
  return isOurs(live) ? MANIFESTS : undefined;
}

/** A unit with its verdict, and what its drivers need to carry that out. */
export interface JudgedUnit extends Unit, Verdict {
  desired: readonly Desired[];
  /** For a per-definition instance: the objects that all instances of its feature have in common. */
  shared?: readonly Desired[];
  /** Why it has no alias, or no route. It works without them. */
  unnamed?: Problem[];
  /** Why nothing of it may be created. */
  blocked?: Message;
  /** What must now be remembered of it. */
  memory: InstanceMemory;
}

/** Those of its live objects that it is needed for. The others are candidates for removal. */
export function neededObjectsOf({ demand, objects, desired, workloads }: JudgedUnit): Set<KubeObject> {
  if (demand !== "Needed") return new Set();
  const keys = new Set([...workloads, ...desired.map(({ key }) => key)]);
  return new Set(objects.filter((object) => keys.has(keyOf(object))));
}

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
export function held({ unit, live, change }: Step, reason: ChangeReason, message?: Message): Step {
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

export function isAboutAlias({ unit, change }: Step): boolean {
  const key = refKey(change.object);
  return [...unit.desired.map(({ manifest }) => manifest), ...unit.objects].some(
    (one) => isAlias(one) && keyOf(one) === key,
  );
}

export function isAboutRoute({ unit, change }: Step): boolean {
  return unit.desired.some(({ key, isRoute }) => isRoute && key === refKey(change.object));
}
