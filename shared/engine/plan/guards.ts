import type { ChangeReason } from "../../api/report.ts";
import type { Driver, JudgedUnit } from "../drivers/driver.ts";
import type { Hold } from "../judge/graph.ts";
import { byPriority } from "../judge/holds.ts";
import type { Sleeper } from "../memory/sleeps.ts";
import { keepDirectiveOn } from "../../features/keep.ts";
import { describeObject, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { Message } from "../../util/message.ts";

/** One of our objects, or a workload that a unit scales, that nothing is known to need. */
export interface Candidate {
  key: string;
  object: KubeObject;
  unit: JudgedUnit;
  driver: Driver;
  /** Its unit is needed, but no longer declares it. */
  dropped: boolean;
  /** Why it is unknown whether this one object is needed, whatever its unit's demand. */
  unknownBecause?: Message;
  /** An object of its unit that will never be removed as things stand, and relies on it. */
  keeper?: KubeObject;
  /** Why its unit is not ready without it. Set only if it is dropped. */
  notReplacedBecause?: Message;
  /** It is dropped, and its replacement cannot be made while it exists. */
  blocksReplacement: boolean;
  /** Set for a workload that would be put to sleep. */
  sleeper?: Sleeper;
}

/** By reason: what keeps one object, while the rest of its unit may go. */
const GUARDS: [ChangeReason, (candidate: Candidate) => Message | undefined][] = [
  ["Protected", ({ object, driver }) => driver.whyNever(object)],
  ["Kept", ({ object }) => keepDirectiveOn(object) && `it is marked ${keepDirectiveOn(object)}`],
  ["Unknown", ({ unknownBecause }) => unknownBecause],
  ["PutBack", ({ sleeper }) => sleeper?.leftAwakeBecause],
];

/** Why an object stays unmarked: by its unit's verdict, or for a reason of its own. */
export function whyUnmarked(candidate: Candidate): Hold | undefined {
  const own = GUARDS.flatMap(([reason, guard]): Hold[] => {
    const message = guard(candidate);
    return message === undefined ? [] : [{ says: "kept", reason, message }];
  });
  const { holds, spec } = candidate.unit;
  // The wait begins when the last possible caller comes to rest, unless traffic can rule them out.
  const stopsTheWait = ({ says }: Hold): boolean =>
    says === "kept" || (says === "suspected" && spec.followCallers === true && !spec.traffic);
  const [first] = byPriority([...holds.filter(stopsTheWait), ...own]);
  const { keeper } = candidate;
  if (first || !keeper) return first;
  return keepDirectiveOn(keeper)
    ? { says: "kept", reason: "Kept", message: `the kept ${describeObject(keeper)} relies on it` }
    : { says: "kept", reason: "DependentsRemain", message: `${describeObject(keeper)} relies on it, and stays` };
}
