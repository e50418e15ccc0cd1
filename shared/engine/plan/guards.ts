import { describeObject, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Instance } from "../render/instance.ts";
import type { AskerHold } from "./memory/asker-hold.ts";
import { describeLoss, type ChangeReason } from "../../api/report.ts";
import type { Sleeper } from "./sleep/sleeps.ts";
import { keepDirectiveOn, whyNeverSleeps, whyProtected } from "../features/keep.ts";
import { cleanupCommand, type Mode } from "./mode.ts";

/** One of our objects, or a listed workload, that nothing is known to need. */
export interface Candidate {
  key: string;
  object: KubeObject;
  instance: Instance;
  /** Its instance is needed, but no longer declares it. */
  dropped: boolean;
  /** Why it is unknown whether this one object is needed, whatever its instance's demand. */
  unknownBecause?: string;
  /** An object of its instance that will never be removed as things stand, and relies on it. */
  keeper?: KubeObject;
  /** Why its instance is not ready without it. Set only if it is dropped. */
  notReplacedBecause?: string;
  /** It is dropped, and its replacement cannot be made while it exists. */
  blocksReplacement: boolean;
  askerHold: AskerHold;
  /** The data that a sleep of its instance would lose. */
  loss?: string;
  /** Set for a listed workload, which would be put to sleep and not deleted. */
  sleeper?: Sleeper;
}

export interface Hold {
  reason: ChangeReason;
  message?: string;
}

type Guard = (candidate: Candidate, mode: Mode) => Hold | undefined;

const protectedKind: Guard = ({ object, sleeper }) => {
  const message = sleeper ? whyNeverSleeps(object) : whyProtected(object);
  return message ? { reason: "Protected", message } : undefined;
};

const keepDirective: Guard = ({ object }) => {
  const directive = keepDirectiveOn(object);
  return directive ? { reason: "Kept", message: `it is marked ${directive}` } : undefined;
};

const reliedOn: Guard = ({ keeper }) => {
  if (!keeper) return undefined;
  return keepDirectiveOn(keeper)
    ? { reason: "Kept", message: `the kept ${describeObject(keeper)} relies on it` }
    : { reason: "DependentsRemain", message: `${describeObject(keeper)} relies on it, and stays` };
};

const suspended: Guard = ({ instance }) => (instance.suspended ? { reason: "Suspended" } : undefined);

const unknown: Guard = ({ instance, unknownBecause }) => {
  const message = instance.demand === "Unknown" ? (instance.unknownBecause ?? "") : (unknownBecause ?? instance.faulty);
  return message === undefined ? undefined : { reason: "Unknown", message };
};

const orphaned: Guard = ({ instance }, { removesOrphans }) =>
  instance.unusedReason === "Orphaned" && !removesOrphans
    ? {
        reason: "Orphaned",
        message: `${instance.feature} is gone; ${cleanupCommand(instance.feature)} removes what it left`,
      }
    : undefined;

const configurationChanged: Guard = ({ askerHold: { hold } }) =>
  hold === undefined ? undefined : { reason: "ConfigurationChanged", message: hold };

const putBack: Guard = ({ sleeper }) =>
  sleeper?.leftAwakeBecause ? { reason: "PutBack", message: sleeper.leftAwakeBecause } : undefined;

const holdsData: Guard = ({ loss }) => (loss ? { reason: "HoldsData", message: describeLoss(loss) } : undefined);

/** Each guard names one reason to keep an object unmarked. Removal needs every one of them to pass. */
const GUARDS = [
  protectedKind,
  keepDirective,
  suspended,
  unknown,
  orphaned,
  configurationChanged,
  holdsData,
  putBack,
  reliedOn,
];

export function firstHold(candidate: Candidate, mode: Mode): Hold | undefined {
  return GUARDS.map((guard) => guard(candidate, mode)).find((hold) => hold !== undefined);
}
