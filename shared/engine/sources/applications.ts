import type { ChangeReason } from "../../api/report.ts";
import type { Edge, Finding } from "../judge/graph.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { kept, type Source } from "./source.ts";
import { isUnchanged } from "../units/activity.ts";
import { fightOver } from "../units/put-back.ts";
import { ROOT } from "../../features/claims.ts";
import { keepDirectiveOn, whyNeverSleeps } from "../../features/keep.ts";
import { describeObject, kindRef, type KubeObject } from "../../kubernetes/objects/object.ts";
import { NAMESPACES } from "../../kubernetes/objects/resources.ts";
import { toSeconds } from "../../util/duration.ts";
import type { Unit } from "../units/unit.ts";
import { advice, type Message } from "../../util/message.ts";

/** A namespace's applications are needed while someone changes them. They sleep all or none, so one that is kept keeps all. */
export const applications: Source = {
  edges: ({ units, snapshot }) =>
    units.flatMap((unit): Edge[] => {
      const { id, key: to, changes } = unit;
      if (!id.application || !changes || isUnchanged(unit, snapshot.now)) return [];
      const source = { ...kindRef(NAMESPACES), name: id.application.namespace };
      return [
        { ...ROOT, to, why: "rule", needs: [{ source, at: `changed at ${toSeconds(changes.activity.changedAt)}` }] },
      ];
    }),

  findings: ({ units, snapshot, mode }) =>
    units.flatMap((unit) => (unit.id.application && unit.owner ? findingsOn(unit, snapshot, mode) : [])),
};

function findingsOn(unit: Unit, snapshot: Snapshot, mode: Mode): Finding[] {
  const keeping = (reason: ChangeReason, cause: Message | undefined, live?: KubeObject): Finding[] => {
    const message = live ? advice`${describeObject(live)}: ${cause}` : cause;
    return cause ? [{ ...kept(unit, reason, message), wakes: message }] : [];
  };
  const members = [...unit.workloads].flatMap((key) => snapshot.workloads.get(key) ?? []);
  const { sleepless = [] } = snapshot.callers.get(unit.key)?.applications ?? {};
  return [
    ...members.flatMap((live) => [
      ...keeping("Kept", keepDirectiveOn(live) && `it is marked ${keepDirectiveOn(live)}`, live),
      ...keeping("Protected", whyNeverSleeps(live), live),
      ...keeping("PutBack", fightOver(live, unit, snapshot, mode)?.cause, live),
    ]),
    ...sleepless.flatMap(({ cause: message, ends }): Finding[] =>
      ends
        ? [{ unit: unit.key, hold: { says: "used", reason: "StillRunning", message } }]
        : keeping("Protected", message),
    ),
  ];
}
