import { type ChangeReason } from "../../api/report.ts";
import { countOf, countToWakeWith } from "../../api/sleep.ts";
import type { Finding } from "../judge/graph.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { kept, type Source } from "./source.ts";
import { keepDirectiveOn, whyNeverSleeps } from "../../features/keep.ts";
import { isOurs } from "../../features/ownership.ts";
import { storedSleep, whyUnstorable } from "../../api/stored.ts";
import { describeLoss } from "../../api/describe.ts";
import type { Unit } from "../units/unit.ts";
import { advice } from "../../util/message.ts";

/** What the workloads that a unit scales say for themselves. Half an add-on is of no use, so each speaks for all of it. */
export const workloads: Source = {
  findings: ({ units, snapshot }) =>
    units.flatMap((unit) => [...unit.workloads].flatMap((key) => findingOn(key, unit, snapshot) ?? [])),
};

function findingOn(key: string, unit: Unit, snapshot: Snapshot): Finding | undefined {
  const [live, sleep] = [snapshot.workloads.get(key), storedSleep(snapshot, key)];
  if (!live || isOurs(live)) return undefined;
  // Rule 12, "a sleep can be undone".
  const loss = unit.spec.ephemeralData === "Discard" ? undefined : snapshot.holdsData.get(key);
  const unstorable = unit.owner && whyUnstorable(snapshot.stored, live.metadata.namespace ?? "");
  if (countOf(live) > 0 && unstorable)
    return kept(unit, "CannotStoreCount", advice`its count cannot be stored: ${unstorable}`);
  if (countOf(live) > 0) return loss ? kept(unit, "HoldsData", describeLoss(loss)) : undefined;
  if (!countToWakeWith(sleep, live)) return undefined;

  const waking = (reason: ChangeReason, wakes: string): Finding => ({ ...kept(unit, reason, wakes), wakes });
  const [directive, protection] = [keepDirectiveOn(live), whyNeverSleeps(live)];
  if (directive) return waking("Kept", `it is marked ${directive}`);
  if (protection) return waking("Protected", protection);
  // A failed read can hide the setting that makes it a cache. And what an earlier release's sleep lost does not come back.
  const isBlind = snapshot.callers.get(unit.key)?.isPartial || !sleep?.ruledOut;
  return loss && !isBlind ? waking("HoldsData", loss) : undefined;
}
