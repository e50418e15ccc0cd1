import type { KubeObject } from "../kubernetes/objects/object.ts";
import { replicasOf } from "./replicas.ts";
import { parseReadyWhen } from "../api/ready-when.ts";
import { ANNOTATION } from "../api/names.ts";
import { whyNotReady } from "../kubernetes/objects/readiness.ts";
import { getIn } from "../util/json.ts";
import { formatPath } from "../util/field-path.ts";
import { clip } from "../util/text.ts";
import type { Desired } from "./desired.ts";

export const SCALED_TO_ZERO = "it is scaled to 0 replicas, so nothing serves; scale it up, or set replicas.min";

/** Whether someone has scaled to zero a workload that its feature starts with pods. */
export function isScaledToZero({ replicas }: Desired, live: KubeObject): boolean {
  return replicas !== undefined && replicas.initial > 0 && replicas.max !== 0 && replicasOf(live, replicas.path) === 0;
}

/** Why a declared object is not doing its job. Undefined if it is. */
export function whyNotServing(desired: Desired, live: KubeObject): string | undefined {
  if (isScaledToZero(desired, live)) return SCALED_TO_ZERO;
  const condition = parseReadyWhen(desired.manifest.metadata.annotations?.[ANNOTATION.readyWhen] ?? "");
  if (!condition || live.metadata.deletionTimestamp) return whyNotReady(live);
  const found = getIn(live, condition.path);
  const text = typeof found === "string" ? found : JSON.stringify(found);
  if ((text === condition.value) !== condition.isNegated) return undefined;
  return `its ${formatPath(condition.path)} is ${clip(text ?? "not set", 100)}`;
}
