import { countOf, countToWakeWith, isCronJob, MAX_STORE_WAIT_MS } from "../../api/sleep.ts";
import { storedSleep, whyUnstorable } from "../../api/stored.ts";
import { namespaceOfUnit } from "../../api/unit-id.ts";
import { isPlanned, type JudgedUnit, type Step } from "./driver.ts";
import { Graph } from "../judge/graph.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import {
  describeRef,
  refKey,
  refOf,
  refOfKey,
  type KubeObject,
  type ObjectRef,
} from "../../kubernetes/objects/object.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { toSeconds } from "../../util/duration.ts";

/** Applications wake after the stores that they need, and CronJobs last. No pass waits for that: a later one goes on. */

/** Puts the wakes in that order, and holds those whose turn has not come. */
export function inWakingOrder(
  steps: readonly Step[],
  units: readonly JudgedUnit[],
  graph: Graph,
  snapshot: Snapshot,
): Step[] {
  const waking = groupBy(steps, ({ unit }) => unit.id.application && unit);
  if (![...waking.keys()].some(Boolean)) return [...steps];
  const byKey = new Map(units.map((unit) => [unit.key, unit]));
  const addOnsIn = groupBy(units, ({ id }) => id.addOn?.namespace);

  return [...waking].flatMap(([unit, own]) => {
    if (!unit) return own;
    const namespace = namespaceOfUnit(unit.id) ?? "";
    const order = [...unit.workloads];
    const ordered = sortedBy(
      own.toSorted((a, b) => order.indexOf(refKey(b.change.object)) - order.indexOf(refKey(a.change.object))),
      ({ change }) => String(isCronJob(change.object)),
    );
    const since = unit.memory.activity?.wakingSince;
    // A wait whose start cannot be stored would never end.
    if (!since || whyUnstorable(snapshot.stored, namespace)) return ordered;
    const deadline = Date.parse(since) + MAX_STORE_WAIT_MS;
    if (snapshot.now >= deadline) return ordered;

    const needed = [
      ...(addOnsIn.get(namespace) ?? []),
      ...graph.outOf(unit.key).flatMap(({ to }) => byKey.get(to) ?? []),
    ];
    const store = needed.flatMap((addOn) => startingIn(addOn, Date.parse(since), snapshot))[0];
    const asleep = ordered.find(({ change }) => !isCronJob(change.object))?.change.object;
    const awaitedBy = (workload: ObjectRef): ObjectRef | undefined => {
      if (store ?? !isCronJob(workload)) return store;
      const called = snapshot.callers.get(unit.key)?.applications?.calledByCronJobs.get(refKey(workload)) ?? [];
      return asleep ?? called.filter((key) => isStarting(snapshot.workloads.get(key))).map(refOfKey)[0];
    };
    return ordered.map((step): Step => {
      const awaited = isPlanned(step, "wake") && awaitedBy(step.change.object);
      if (!awaited) return step;
      const what = awaited.namespace === namespace ? describeRef(awaited) : "a store in another namespace";
      const message = `it wakes once ${what} is ready, or at ${toSeconds(new Date(deadline).toISOString())}`;
      return {
        unit,
        live: step.live,
        change: { ...step.change, action: "keep", outcome: "held", reason: "AwaitingStores", sleeps: true, message },
      };
    });
  });
}

/** An add-on that never slept may have been broken for days, and is not waited for. */
function startingIn({ id, workloads, wake, memory }: JudgedUnit, wakingSince: number, snapshot: Snapshot): ObjectRef[] {
  return (id.application ? [] : [...workloads]).flatMap((key) => {
    const [live, sleep] = [snapshot.workloads.get(key), storedSleep(snapshot, key)];
    if (live && countToWakeWith(sleep, live)) return wake ? refOf(live) : [];
    const hasJustWoken = memory.sleeps?.some(
      ({ workload, to }) => workload === key && Date.parse(to) >= wakingSince - MAX_STORE_WAIT_MS,
    );
    return live && hasJustWoken && isStarting(live) ? refOf(live) : [];
  });
}

function isStarting(live: KubeObject | null | undefined): boolean {
  return Boolean(live && countOf(live) > 0 && whyNotReady(live));
}
