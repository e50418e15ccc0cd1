import { isFailure, narrowedTo } from "../../../shared/api/health.ts";
import type { Report } from "../../../shared/api/report.ts";
import type { Preview } from "../../../shared/engine/index.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeRef, refOfKey, type ObjectRef } from "../../../shared/kubernetes/objects/object.ts";
import { NAMESPACES } from "../../../shared/kubernetes/objects/resources.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** The part of a preview that bears on one namespace's workloads. Undefined if there is no such namespace. */
export async function reportOnNamespace(
  client: Client,
  name: string,
  { report, decision }: Preview,
): Promise<Report | undefined> {
  const isHere = ({ namespace }: ObjectRef): boolean => namespace === name;
  const units = decision.units.filter(({ workloads }) => [...workloads].map(refOfKey).some(isHere));
  const keys = new Set(units.map(({ key }) => key));
  const exemptions = (report.policies ?? []).flatMap((policy) =>
    policy.exemptions.filter(({ workloads }) => workloads.some(isHere)),
  );
  const notes: Message[] = exemptions.map(
    ({ workloads, message }) => `${workloads.map(describeRef).join(", ")}: ${message}.`,
  );
  if (keys.size + notes.length === 0) {
    if (!(await client.get(NAMESPACES, { name }).catch(() => undefined))) return undefined;
    notes.push(
      advice`No feature or policy covers a workload in ${name}. ${nextStep("housekeeper", "scan", "-n", name)} lists its add-ons.`,
    );
  }
  const part = narrowedTo(report, (feature) => keys.has(feature), isFailure);
  const asleep = part.features
    .filter(({ state }) => state === "Asleep")
    .map(({ message }) => advice`Asleep, ${message}.`);
  const wayBack = asleep[0] ? [advice`${nextStep("housekeeper", "wake", name)} wakes it all now.`] : [];
  return { ...part, notes: [...notes, ...asleep, ...wayBack] };
}
