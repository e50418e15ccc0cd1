import { scaleCommand } from "../api/sleep.ts";
import { parseUnitKey } from "../api/unit-id.ts";
import { refOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { clip } from "../util/text.ts";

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
  const { owner } = parseUnitKey(feature);
  const done = `Housekeeper (${clip(holder, 120)}) scaled it from ${from} to ${to} for ${owner.kind}/${owner.name}`;
  const message = `${done}: ${clip(because, 400)}. To undo that: ${scaleCommand(refOf(on), from)}`;
  return { on, type: "Normal", reason: action === "sleep" ? "Asleep" : "Woken", message };
}
