import { CORE_KINDS } from "../../shared/add-ons/kinds.ts";
import { SYSTEM_NAMESPACE } from "../../shared/api/names.ts";
import { readRecord } from "../../shared/api/record.ts";
import { defaultSettings } from "../../shared/api/settings.ts";
import { bareObject } from "../../shared/kubernetes/objects/object.ts";
import type { JsonObject } from "../../shared/util/json.ts";
import { guessResource } from "../../cli/operations/files/known-kinds.ts";
import { requiredGrants, type Grant } from "../../cli/operations/rights/grants.ts";
import { ruleOf } from "../../cli/operations/catalog/own-manifests.ts";
import { FEATURE_KINDS } from "../../shared/features/kinds.ts";
import { readPolicy } from "../../shared/features/policy.ts";
import { joined } from "../../shared/api/stored.ts";
import { SLEEP_POLICIES } from "../../shared/api/names.ts";

/** A feature's rule may read any of these. With the kinds that are searched, they are all of the core group but Secrets. */
const OTHER_CORE_PLURALS = ["endpoints", "events", "limitranges", "nodes", "persistentvolumeclaims", "resourcequotas"];

/** The chart's RBAC: what `install` grants for a policy, less the right to make a FlagService's objects. */
export function podRules(): { cluster: JsonObject[]; namespace: JsonObject[] } {
  const spec = { namespaceSelector: { matchLabels: { any: "any" } }, followCallers: true };
  const policy = readPolicy({ ...bareObject(SLEEP_POLICIES, "any"), spec });
  const inputs = {
    features: [],
    policies: [policy],
    settings: defaultSettings(),
    stored: joined(readRecord(undefined)),
    savedCopies: [],
  };
  const ofFlags = FEATURE_KINDS.flatMap(({ fixedResources = [] }) => fixedResources).map(({ plural }) => plural);
  const grants = requiredGrants(inputs, guessResource).filter(
    ({ namespace, resource }) => !namespace || !ofFlags.includes(resource),
  );
  const rulesIn = (namespace: string): JsonObject[] =>
    grants.filter((grant: Grant) => grant.namespace === namespace).map(ruleOf);
  const core = [...CORE_KINDS.map(({ plural }) => plural), ...OTHER_CORE_PLURALS].toSorted();
  return {
    cluster: [...rulesIn(""), { apiGroups: [""], resources: core, verbs: ["list", "watch"] }],
    namespace: rulesIn(SYSTEM_NAMESPACE),
  };
}
