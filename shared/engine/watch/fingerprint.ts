import { FIELD_MANAGER } from "../../kubernetes/apply/managed-fields.ts";
import { groupOf, type KubeObject, type ManagedFieldsEntry } from "../../kubernetes/objects/object.ts";
import { LABEL } from "../../api/names.ts";
import { digest } from "../../util/json.ts";
import { RECORD_MANAGER } from "../../writing/record.ts";

/** As much of a watched object as it takes to tell whether its next change matters, and who made it. */
export interface ObjectFingerprint {
  /** Stays the same through a change that does not matter. */
  signature: string;
  /** When each of our field managers last wrote. */
  ourWrites: string[];
  isTerminating: boolean;
  /** When this watch last saw its signature change. */
  changedAt?: number;
}

/** Older controllers hold their leader lock in a ConfigMap, and replace it every two seconds. */
const LEADER_LOCK = "control-plane.alpha.kubernetes.io/leader";

/** The server counts no generations for most kinds of these groups. There, the field is whatever its author wrote. */
const WITHOUT_GENERATIONS =
  /^(|autoscaling|(rbac\.authorization|storage|coordination|scheduling|node|certificates)\.k8s\.io)$/;

export function fingerprintOf(object: KubeObject, followsStatus = false): ObjectFingerprint {
  const {
    uid,
    generation,
    resourceVersion,
    labels,
    annotations = {},
    deletionTimestamp,
    managedFields = [],
  } = object.metadata;
  // Without a generation, any new version may have new content.
  const content =
    followsStatus || WITHOUT_GENERATIONS.test(groupOf(object.apiVersion))
      ? resourceVersion
      : (generation ?? resourceVersion);
  const isLock = LEADER_LOCK in annotations && labels?.[LABEL.openapi] === undefined;
  return {
    signature: isLock ? LEADER_LOCK : digest([uid, content, labels, annotations, deletionTimestamp], 16),
    ourWrites: managedFields
      .filter(isOfAPass)
      .map(({ manager, subresource, time }) => `${manager} ${subresource} ${time}`),
    isTerminating: deletionTimestamp !== undefined,
  };
}

function isOfAPass({ manager }: ManagedFieldsEntry): boolean {
  return [FIELD_MANAGER, RECORD_MANAGER].includes(manager ?? "");
}

/**
 * An event is one write, and the server notes the time under the writer's name alone. Two of our writes within a second
 * look like someone else's, which costs one idle pass.
 */
export function isOurWrite(
  { metadata }: KubeObject,
  now: ObjectFingerprint,
  before: ObjectFingerprint | undefined,
): boolean {
  if (!before) return now.ourWrites.length > 0 && now.ourWrites.length === metadata.managedFields?.length;
  return now.ourWrites.some((write) => !before.ourWrites.includes(write));
}
