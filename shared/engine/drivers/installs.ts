import type { Snapshot } from "../snapshot/snapshot.ts";
import { describeObject, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { changeOf, type JudgedUnit, type Step } from "./driver.ts";
import type { ChangeReason, Problem, ProblemReason } from "../../api/report.ts";
import { isOurs, unitIdOf } from "../../features/ownership.ts";
import { scopeKeyOf } from "../../api/record.ts";
import { clashWith } from "./replacement.ts";
import { clamp, manifestToCreate, manifestToUpdate, type Desired } from "../../features/desired.ts";
import { replicasOf } from "../../features/replicas.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { ANNOTATION } from "../../api/names.ts";
import { hasDrifted } from "../../kubernetes/apply/drift.ts";
import { nextStep } from "../../util/shell.ts";
import { cleanupCommand, unitKeyOf } from "../../api/unit-id.ts";
import { advice, type Message } from "../../util/message.ts";

/** The kinds that others cannot be created without. */
const FIRST = ["Namespace", "CustomResourceDefinition"];

/**
 * Plans the creates and updates of a needed unit. For any unit, it reports declared objects that are someone
 * else's. `dropped` are its objects that it no longer declares, and `blocking` those of them that are in the way.
 */
export function planInstall(
  unit: JudgedUnit,
  snapshot: Snapshot,
  contested: ReadonlyMap<string, string>,
  dropped: readonly KubeObject[],
): { steps: Step[]; problems: Problem[]; blocking: KubeObject[] } {
  const problems: Problem[] = [];
  const blocking: KubeObject[] = [];
  const report = ({ manifest }: Desired, reason: ProblemReason, message: Message): void =>
    void problems.push({ subject: refOf(manifest), reason, message, feature: unit.feature });

  const plan = (desired: Desired): Step | undefined => {
    const live = snapshot.inventory.objects.get(desired.key);
    const skip = (reason: ChangeReason, message?: Message): Step => ({
      unit,
      change: changeOf(unit, desired.manifest, "skip", reason, { message }),
    });
    if (live && !isOurs(live)) return { unit, live, change: notOurs(unit, live) };
    const scope = snapshot.inventory.scopes.get(scopeKeyOf(desired.manifest));
    // A mistake in the manifest is reported at once, and not on the day that the feature is first needed.
    if (scope?.state === "unavailable" && (scope.isMistake || unit.demand === "Needed")) {
      report(desired, desired.isRoute ? "RouteFailed" : "CannotCreate", advice`it cannot be created: ${scope.cause}`);
    }
    if (unit.demand !== "Needed") return undefined;

    const obstacle = unit.faulty ?? contested.get(desired.key);
    if (obstacle) return skip("Blocked", obstacle);
    if (scope?.state === "unavailable") return skip("Blocked", scope.cause);
    const blocker = dropped.find((object) => clashWith(desired.manifest, object));
    if (blocker) {
      const message = advice`the dropped ${describeObject(blocker)} still has ${clashWith(desired.manifest, blocker)}; ${cleanupCommand(unit.feature)} replaces it`;
      blocking.push(blocker);
      report(desired, "CannotCreate", message);
      return skip("Blocked", message);
    }
    if (!live) {
      if (scope?.state !== "listed") return skip("Unknown", "it is not known whether it exists");
      if (unit.suspended) return skip("Suspended");
      if (unit.blocked) return skip("Blocked", unit.blocked);
      if (snapshot.stored.fault?.kind === "unusable") return skip("Blocked", "it could not be recorded");
      const manifest = manifestToCreate(desired);
      return { unit, manifest, change: changeOf(unit, manifest, "create", "Needed") };
    }
    if (live.metadata.deletionTimestamp) {
      return { unit, live, change: changeOf(unit, live, "create", "Terminating", { outcome: "pending" }) };
    }

    let clampedTo = countToClampTo(desired, live);
    const autoscaler = snapshot.inventory.autoscalers.get(desired.key);
    if (clampedTo !== undefined && autoscaler) {
      const count = replicasOf(live, desired.replicas?.path);
      report(desired, "AutoscalerClash", `its ${count} replicas are outside min and max, and stay so: ${autoscaler}`);
      clampedTo = undefined;
    }
    const reason = whyUpdate(unit, desired, live) ?? (clampedTo === undefined ? undefined : "ReplicasClamped");
    if (!reason) return undefined;
    const manifest = manifestToUpdate(desired, live, clampedTo);
    if (unit.suspended) return { ...skip("Suspended"), live, withheld: manifest };
    return { unit, manifest, live, change: changeOf(unit, live, "update", reason) };
  };

  const objects = unit.desired.filter(({ manifest }) => !isRbac(manifest));
  const rank = ({ manifest }: Desired): number => Number(!FIRST.includes(manifest.kind));
  const steps = objects.toSorted((a, b) => rank(a) - rank(b)).flatMap((desired) => plan(desired) ?? []);
  return { steps, problems, blocking };
}

function notOurs(unit: JudgedUnit, live: KubeObject): Step["change"] {
  const asked = { Needed: "it is needed", Unused: "nothing asks for it", Unknown: "it may be needed" }[unit.demand];
  const remedy = unit.kind.adoptable
    ? advice`; ${nextStep("housekeeper", "adopt", unit.feature, "--yes")} takes it over`
    : "";
  const message = advice`it exists and is not ours, and ${asked}${remedy}`;
  return changeOf(unit, live, "keep", "NotOurs", { message });
}

function whyUpdate(unit: JudgedUnit, { manifest }: Desired, live: KubeObject): ChangeReason | undefined {
  if (unitKeyOf(unitIdOf(live)) !== unit.key) return "ChangedHands";
  const [wanted, stored] = [manifest, live].map(({ metadata }) => metadata.annotations?.[ANNOTATION.manifestHash]);
  if (wanted !== stored) return "Changed";
  return hasDrifted(manifest, live) ? "Drifted" : undefined;
}

function countToClampTo({ replicas }: Desired, live: KubeObject): number | undefined {
  const count = replicas && replicasOf(live, replicas.path);
  if (!replicas || count === undefined) return undefined;
  return clamp(count, replicas) === count ? undefined : clamp(count, replicas);
}
