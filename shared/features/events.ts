import { isCronJob, scaleStep } from "../api/sleep.ts";
import { parseUnitKey } from "../api/unit-id.ts";
import { refOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { clip } from "../util/text.ts";
import { nextStep } from "../util/shell.ts";
import { advice, bare } from "../util/message.ts";

/** A Kubernetes Event on a feature's custom resource, or on an object that asks for features. */
export interface ClusterEvent {
  /** Its type, name and UID are enough. */
  on: KubeObject;
  /** Set if the Event is on the feature itself. */
  feature?: string;
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

export interface Scaling {
  action: "sleep" | "wake";
  /** The count that it has while it is awake. */
  replicas: number;
  feature: string;
  /** The function or command that did it. */
  holder: string;
  because: string;
}

export function scaleEvent(on: KubeObject, { action, replicas, feature, holder, because }: Scaling): ClusterEvent {
  const [from, to] = action === "sleep" ? [replicas, 0] : [0, replicas];
  const { owner, application } = parseUnitKey(feature);
  const verb = isCronJob(on) ? (to ? "resumed it" : "suspended it") : `scaled it from ${from} to ${to}`;
  const done = `Housekeeper (${clip(holder, 120)}) ${verb} for ${owner.kind}/${owner.name}`;
  const undo = scaleStep(refOf(on), from).line;
  const wayBack =
    application && action === "sleep"
      ? advice`To wake the whole namespace, deploy a change, or run ${nextStep("housekeeper", "wake", application.namespace)} or: ${undo}`
      : `To undo that: ${undo}`;
  const message = `${done}: ${clip(because, 400)}. ${bare(wayBack)}`;
  return { on, type: "Normal", reason: action === "sleep" ? "Asleep" : "Woken", message };
}
