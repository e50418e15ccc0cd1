import { confinementManifests, ALIASES, inChart, SUSPENDS } from "../../cli/operations/catalog/admission-policies.ts";
import { ruleOf } from "../../cli/operations/catalog/own-manifests.ts";
import { guessResource } from "../../cli/operations/files/known-kinds.ts";
import { requiredGrants, withoutFlagGrants, type Grant } from "../../cli/operations/rights/grants.ts";
import { suspendGrants } from "../../cli/operations/rights/search-grants.ts";
import { CORE_KINDS } from "../../shared/add-ons/kinds.ts";
import { OWN_CRDS, SLEEP_POLICIES } from "../../shared/api/names.ts";
import { readRecord } from "../../shared/api/record.ts";
import { defaultSettings } from "../../shared/api/settings.ts";
import { withReports } from "../../shared/api/stored.ts";
import type { Feature } from "../../shared/features/feature.ts";
import { readPolicy } from "../../shared/features/policy.ts";
import { bareObject, groupOf } from "../../shared/kubernetes/objects/object.ts";
import { crdName, CRDS } from "../../shared/kubernetes/objects/resources.ts";
import type { JsonObject } from "../../shared/util/json.ts";

/** A feature's rule may read any of these. With the kinds that are searched, they are all of the core group but Secrets. */
const OTHER_CORE_PLURALS = ["endpoints", "events", "limitranges", "nodes", "persistentvolumeclaims", "resourcequotas"];

/** What `install` grants for any policy and for these features, less the right to make a FlagService's objects. */
export function podGrants(features: readonly Feature[] = []): Grant[] {
  const spec = { namespaceSelector: {}, followCallers: true };
  const policies = [readPolicy({ ...bareObject(SLEEP_POLICIES, "any"), spec })];
  const inputs = {
    features,
    policies,
    settings: defaultSettings(),
    stored: withReports(readRecord(undefined)),
    savedCopies: [],
  };
  return withoutFlagGrants(requiredGrants(inputs, guessResource), inputs);
}

/** As the chart's templates take it. A right that is `confined` is given only together with its admission policy. */
export function rightOf(grant: Grant): JsonObject {
  const confined = grant.isConfined ? grant.resource : undefined;
  return { namespace: grant.namespace, confined, rule: ruleOf(grant) };
}

/** The rights that the pod always has, and the admission policies by what they confine. */
export function podRules(): JsonObject {
  const core = [...CORE_KINDS.map(({ plural }) => plural), ...OTHER_CORE_PLURALS].toSorted();
  const crds = {
    namespace: "",
    group: groupOf(CRDS.apiVersion),
    resource: CRDS.plural,
    verbs: ["patch"],
    names: OWN_CRDS.map(crdName),
  };
  const policies = [ALIASES, SUSPENDS].map((one) => [
    one.resource.plural,
    confinementManifests(inChart(one)).map(({ metadata: { name }, ...manifest }) => ({
      ...manifest,
      metadata: { name },
    })),
  ]);
  return {
    rights: [
      ...[...podGrants(), ...suspendGrants(), crds].map(rightOf),
      { namespace: "", rule: { apiGroups: [""], resources: core, verbs: ["list", "watch"] } },
    ],
    confinements: Object.fromEntries(policies),
  };
}
