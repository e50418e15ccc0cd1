import { gatewaySubjects, subjectsOf, type Subject } from "../../traffic/subject.ts";
import { DEFAULT_WINDOW, type Traffic } from "../../api/traffic.ts";
import type { Finding } from "../judge/graph.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Source } from "./source.ts";
import { objectKeysOf } from "../../features/feature.ts";
import { combined } from "../../traffic/verdict.ts";
import { own } from "../../util/json.ts";
import type { Unit } from "../units/unit.ts";

const NO_PROMETHEUS = "this pass was given no Prometheus; run it with --prometheus";
const PUT_OFF = "Prometheus is asked once nothing is waiting to be installed or woken";
const PROVISO = "if its traffic is quiet, which --prometheus would show";

/** Rule 11, "idle needs evidence". Quiet traffic rules out possible callers. */
export const traffic: Source = {
  async gather(units, { snapshot, mode, measure }) {
    const asking = units.flatMap((unit) => (unit.spec.traffic ? { unit, subjects: subjectsIn(unit, snapshot) } : []));
    // The passes may well have the Prometheus that a preview of them was not given.
    if (!measure && mode.forecasts)
      return asking.map(({ unit }) => ({ unit: unit.key, rulesOut: ["mayCall"], proviso: PROVISO }));

    const measured = asking.length > 0 ? await measure?.(asking.flatMap(({ subjects }) => subjects)) : undefined;
    return asking.map(({ unit: { id, key, spec }, subjects }): Finding => {
      if (!measured) return findingOf(key, { state: "unknown", reason: measure ? PUT_OFF : NO_PROMETHEUS });
      const parts = subjects.flatMap((subject) => measured.get(subject) ?? []);
      const found = combined(spec.traffic?.quietFor ?? DEFAULT_WINDOW, parts);
      // A gateway does not see what a mesh carries.
      return { ...findingOf(key, found), ...(id.application && { rulesOut: undefined }), traffic: found };
    });
  },
};

function subjectsIn(unit: Unit, { workloads, inventory, callers, stored }: Snapshot): Subject[] {
  const { application } = unit.id;
  if (application) return gatewaySubjects(application.namespace, unit.spec.traffic ?? {});
  const objects = objectKeysOf(unit).flatMap((key) => workloads.get(key) ?? inventory.objects.get(key) ?? []);
  const { sleeps } = own(stored.memory?.instances, unit.partOf ?? unit.key) ?? {};
  return subjectsOf(objects, { spec: unit.spec.traffic ?? {}, fronts: callers.get(unit.key)?.fronts, sleeps });
}

function findingOf(unit: string, { state, reason }: Pick<Traffic, "state" | "reason">): Finding {
  if (state === "quiet") return { unit, rulesOut: ["mayCall"] };
  if (state === "active")
    return { unit, hold: { says: "used", reason: "RecentTraffic", message: `Prometheus shows that ${reason}` } };
  return { unit, hold: { says: "unknown", reason: "TrafficUnknown", message: `its traffic is unknown: ${reason}` } };
}
