import type { PassRecord } from "../../api/record.ts";
import type { Step } from "../drivers/step.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { own } from "../../util/json.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import type { JudgedUnit } from "../drivers/judged-unit.ts";
import { ownerOf } from "../units/unit.ts";

/** The units that have a removal which needs a fleet's permit, and has none. A person's cleanup needs none. */
export function lackingPermit(
  deletes: readonly Step[],
  marks: PassRecord["marks"],
  { settings, now, permits }: Snapshot,
  { isUnattended }: Mode,
): Set<JudgedUnit> {
  if (!isUnattended || (!permits && !settings.removalsNeedPermit)) return new Set();
  const isPermitted = ({ unit, change }: Step): boolean => {
    const mark = own(marks, refKey(change.object));
    if (!mark) return false;
    return (permits ?? []).some(
      (permit) =>
        permit.feature === ownerOf(unit) && Date.parse(mark.since) <= Date.parse(permit.mark) && now < permit.expires,
    );
  };
  return new Set(deletes.filter((step) => !isPermitted(step)).map(({ unit }) => unit));
}
