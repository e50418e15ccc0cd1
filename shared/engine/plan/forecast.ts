import type { Change } from "../../api/report.ts";
import { isRemoval, type JudgedUnit, type Step } from "../drivers/driver.ts";
import { provisoOf } from "../judge/graph.ts";
import { describeDependents } from "../judge/order.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { crowdsAmong, massRemovalOf, massRemovalsAmong } from "./mass-removal.ts";
import { restingAmong } from "./sweep.ts";
import { groupBy, indexBy } from "../../util/collections.ts";

const MINUTE_LENGTH = "2000-01-01T00:00".length;

/** A preview's steps, each with what it would meet when its time is up, if nothing changed until then. */
export function withForecast(steps: readonly Step[], units: readonly JudgedUnit[], snapshot: Snapshot): Step[] {
  const waiting = steps.filter(({ unit, change }) => change.removeAt && unit.holds.length === 0);
  const jammed = steps.flatMap(({ unit, change }) => (change.reason === "TooManyRemovals" ? unit : []));
  const due = new Set([...waiting.map(({ unit }) => unit), ...jammed]);
  const crowds = crowdsAmong(units, due, new Set([...due, ...restingAmong(units, steps)]), snapshot);
  // Only those that one pass finds due count together, and those that wait for a person already.
  const cohorts = groupBy(
    waiting.filter(({ unit }) => !unit.policy),
    ({ change }) => change.removeAt?.slice(0, MINUTE_LENGTH),
  );
  const masses = [...cohorts.values()].flatMap((cohort) =>
    massRemovalsAmong([...new Set([...cohort.map(({ unit }) => unit), ...jammed])], snapshot),
  );

  const coming = new Map<string, Change["thenHeld"]>();
  for (const { units: held, problem } of [...masses, ...crowds.map(massRemovalOf)])
    for (const { key } of held) coming.set(key, { reason: "TooManyRemovals", message: problem.message });
  const leaving = steps.flatMap((step) => ((step.change.removeAt ?? isRemoval(step)) ? step.unit : []));
  const waitersOn = indexBy(new Set(leaving), ({ after, together }) => [...after, ...together]);
  const times = new Map(waiting.map(({ unit, change }) => [unit.key, change.removeAt ?? ""]));
  const holdUp = (key: string, isHeldUp: (waiter: string) => boolean): void => {
    for (const waiter of (waitersOn.get(key) ?? []).filter((one) => !coming.has(one.key) && isHeldUp(one.key)))
      coming.set(waiter.key, { reason: "DependentsRemain", message: describeDependents([key]) });
  };
  for (const [key, time] of times) holdUp(key, (waiter) => (times.get(waiter) ?? time) < time);
  for (const key of coming.keys()) holdUp(key, () => true);
  const provisos = new Map(leaving.flatMap((unit) => (provisoOf(unit) ? [[unit.key, provisoOf(unit)]] : [])));
  for (const [key] of provisos)
    for (const waiter of (waitersOn.get(key) ?? []).filter((one) => !provisos.has(one.key)))
      provisos.set(waiter.key, `if ${key} goes too`);

  return steps.map((step) => {
    const { unit, change } = step;
    const hold = change.removeAt ? (unit.holds[0] ?? coming.get(unit.key)) : undefined;
    if (hold) return { ...step, change: { ...change, thenHeld: { reason: hold.reason, message: hold.message } } };
    const proviso = (change.removeAt ?? isRemoval(step)) ? provisos.get(unit.key) : undefined;
    return proviso ? { ...step, change: { ...change, proviso } } : step;
  });
}
