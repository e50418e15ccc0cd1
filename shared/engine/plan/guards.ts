import type { ChangeReason } from "../../api/report.ts";
import { describeObject, type KubeObject } from "../../kubernetes/objects/object.ts";
import { reliesOn } from "../../kubernetes/objects/workloads.ts";
import type { Instance } from "../render/instance.ts";
import { keepDirectiveOn, whyProtected } from "./keep.ts";

/** One of our objects that nothing is known to need. */
export interface Candidate {
  key: string;
  object: KubeObject;
  instance: Instance;
  /** Its instance is needed, but no longer declares it. */
  dropped: boolean;
  /** Why it is unknown whether this one object is needed, whatever its instance's demand. */
  unknownBecause?: string;
  /** The objects of its instance, ours or not. */
  siblings: readonly KubeObject[];
}

export interface Hold {
  reason: ChangeReason;
  message?: string;
}

type Guard = (candidate: Candidate, manual: boolean) => Hold | undefined;

const protectedKind: Guard = ({ object }) => {
  const message = whyProtected(object);
  return message ? { reason: "Protected", message } : undefined;
};

const keepDirective: Guard = ({ object }) => {
  const directive = keepDirectiveOn(object);
  return directive ? { reason: "Kept", message: `it is marked ${directive}` } : undefined;
};

const servesKept: Guard = ({ object, siblings, dropped }) => {
  const kept = !dropped && siblings.find((sibling) => reliesOn(sibling, object) && keepDirectiveOn(sibling));
  return kept ? { reason: "Kept", message: `the kept ${describeObject(kept)} relies on it` } : undefined;
};

const suspended: Guard = ({ instance }) => (instance.suspended ? { reason: "Suspended" } : undefined);

const unknown: Guard = ({ instance, unknownBecause }) => {
  const message = instance.demand === "Unknown" ? (instance.unknownBecause ?? "") : (unknownBecause ?? instance.faulty);
  return message === undefined ? undefined : { reason: "Unknown", message };
};

const orphaned: Guard = ({ instance }, manual) =>
  instance.unusedReason === "Orphaned" && !manual
    ? { reason: "Orphaned", message: `${instance.feature} is gone; \`housekeeper cleanup\` removes what it left` }
    : undefined;

/** Each guard names one reason to keep an object unmarked. Removal needs every one of them to pass. */
const GUARDS = [protectedKind, keepDirective, servesKept, suspended, unknown, orphaned];

export function firstHold(candidate: Candidate, manual: boolean): Hold | undefined {
  return GUARDS.map((guard) => guard(candidate, manual)).find((hold) => hold !== undefined);
}
