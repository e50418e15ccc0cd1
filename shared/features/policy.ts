import { SLEEP_POLICIES } from "../api/names.ts";
import { DEFAULT_POLICY_GRACE_PERIOD, sleepPolicySchema, type PolicySpec } from "../api/sleep-policy.ts";
import { describeIssues, validate } from "../api/validation.ts";
import { bareObject, type KubeObject } from "../kubernetes/objects/object.ts";
import { getIn } from "../util/json.ts";
import type { Feature } from "./feature.ts";
import { SLEEP_POLICY_KIND } from "./kinds.ts";

/** A SleepPolicy. Its `spec` applies to each add-on that it covers. */
export interface Policy extends Feature {
  /** Unset if it is invalid. */
  covers?: Pick<PolicySpec, "namespaceSelector" | "runs" | "applications">;
}

export function readPolicy(object: KubeObject): Policy {
  const result = validate(sleepPolicySchema, { spec: {}, ...object });
  const policy = barePolicy(object);
  if ("issues" in result) {
    const { issues } = result;
    const spec = { ...policy.spec, suspend: getIn(object, ["spec", "suspend"]) === true };
    return { ...policy, spec, fault: { reason: "InvalidPolicy", message: describeIssues(issues), issues } };
  }
  const { namespaceSelector, runs, applications, ...spec } = result.value.spec;
  const implied = applications && { followCallers: true };
  return {
    ...policy,
    spec: { ...policy.spec, ...spec, ...implied },
    covers: { namespaceSelector, runs, applications },
  };
}

/** What stands for a policy that the memory names, while the policies cannot be listed. It may have said `suspend`. */
export function unreadPolicy(name: string): Policy {
  const policy = barePolicy(bareObject(SLEEP_POLICIES, name));
  return { ...policy, spec: { ...policy.spec, suspend: true } };
}

function barePolicy(object: KubeObject): Policy {
  const spec = { findCallers: true, byName: false, gracePeriod: DEFAULT_POLICY_GRACE_PERIOD };
  const id = `${SLEEP_POLICIES.kind}/${object.metadata.name}`;
  return { id, kind: SLEEP_POLICY_KIND, object, spec, templates: [], unmatched: [] };
}

/** Under a larger policy the limit grows with it, which makes the default a twentieth of it. */
const MEMBERS_AT_PLAIN_LIMIT = 400;

/** Rule 7: how many of a policy's namespaces may fall idle together. */
export function crowdLimit(maxRemovals: number, members: number): number {
  return Math.floor(maxRemovals * Math.max(1, members / MEMBERS_AT_PLAIN_LIMIT));
}
