import type { PassRecord } from "../../api/record.ts";
import { CLUSTER_REF, type Problem } from "../../api/report.ts";
import { held, isRemoval, type JudgedUnit, type Step } from "../drivers/driver.ts";
import type { Mode } from "../judge/mode.ts";
import { describeDependents } from "../judge/order.ts";
import { MAX_READ_AGE_MS, type Snapshot } from "../snapshot/snapshot.ts";
import { crowdsAmong, massRemovalOf, massRemovalsAmong } from "./mass-removal.ts";
import { isSubstantial } from "../../features/keep.ts";
import { indexBy } from "../../util/collections.ts";
import { formatDuration } from "../../util/duration.ts";
import { own } from "../../util/json.ts";
import { refKey } from "../../kubernetes/objects/object.ts";
import { ownerOf } from "../units/unit.ts";

/** What decides when a removal that is due is sent: its place in the order, rule 7, a fleet's permit and the read's age. */
export function limitSweep(
  steps: readonly Step[],
  units: readonly JudgedUnit[],
  marks: PassRecord["marks"],
  snapshot: Snapshot,
  mode: Mode,
): { steps: Step[]; problems: Problem[] } {
  const { staleBecause } = snapshot;
  const removals = steps.filter(isRemoval);
  if (removals.length === 0) return { steps: [...steps], problems: [] };
  const byKey = new Map(units.map((unit) => [unit.key, unit]));
  const removableBeside = removability(removals, units);

  const unattended = mode.isUnattended ? removableBeside([]) : new Set<JudgedUnit>();
  const crowds = crowdsAmong(units, unattended, new Set([...unattended, ...restingAmong(units, steps)]), snapshot);
  const masses = [...massRemovalsAmong([...unattended], snapshot), ...crowds.map(massRemovalOf)];
  const tooMany = new Set(masses.flatMap((mass) => mass.units));
  const unpermitted = lackingPermit(removals, marks, snapshot, mode);
  const removable = removableBeside([...tooMany, ...unpermitted]);
  const evaluate = (step: Step): Step => {
    const { after, together } = step.unit;
    if (tooMany.has(step.unit)) return held(step, "TooManyRemovals");
    if (unpermitted.has(step.unit)) return held(step, "AwaitingPermit");
    // A real pass looks again once those that come first are gone.
    if (!removable.has(step.unit) || (after.length > 0 && !mode.isPreview)) {
      const users = [...after, ...together].flatMap((key) => byKey.get(key)?.feature ?? []);
      return held(step, "DependentsRemain", describeDependents(users));
    }
    return staleBecause ? held(step, "SlowRead", `demand may have returned: ${staleBecause}`) : step;
  };
  const checked = steps.map((step) => (isRemoval(step) ? evaluate(step) : step));

  const problems = masses.map(({ problem }) => problem);
  if (checked.some(({ change }) => change.reason === "SlowRead")) {
    const message = `nothing is removed: ${staleBecause}, and a read is trusted for ${formatDuration(MAX_READ_AGE_MS)}`;
    problems.push({ subject: CLUSTER_REF, reason: "ReadFailed", message });
  }
  return { steps: checked, problems };
}

/** Those that are in their grace period, or have stopped. */
export function restingAmong(units: readonly JudgedUnit[], steps: readonly Step[]): JudgedUnit[] {
  const waiting = steps.flatMap(({ unit, change }) => (change.removeAt ? unit : []));
  return [...waiting, ...units.filter(({ objects }) => objects.length === 0)];
}

/** Gives the due units that can go once all that needs them has, if those that it is given stay. */
function removability(
  removals: readonly Step[],
  units: readonly JudgedUnit[],
): (held: readonly JudgedUnit[]) => Set<JudgedUnit> {
  const doomed = new Set(removals.map(({ live }) => live));
  const due = new Set(removals.map(({ unit }) => unit));
  const waitersOn = indexBy(due, ({ after, together }) => [...after, ...together]);
  const lasting = units.filter(({ objects }) => objects.some((one) => !doomed.has(one) && isSubstantial(one)));
  return (others) => {
    const stuck = new Set(others);
    for (const waiter of lasting.flatMap(({ key }) => waitersOn.get(key) ?? [])) stuck.add(waiter);
    for (const { key } of stuck) for (const waiter of waitersOn.get(key) ?? []) stuck.add(waiter);
    return new Set([...due].filter((unit) => !stuck.has(unit)));
  };
}

/** The units that have a removal which needs a fleet's permit, and has none. A person's cleanup needs none. */
function lackingPermit(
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
