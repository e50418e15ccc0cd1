import { installed } from "./own-manifests.ts";
import { UNCONFINED_VERB, type Grant } from "../rights/search-grants.ts";
import {
  ANNOTATION,
  FLAG_SERVICES,
  FUNCTIONS_GROUP,
  GROUP,
  LABEL,
  POD_ACCOUNT,
  SYSTEM_NAMESPACE,
} from "../../../shared/api/names.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { bareObject, groupOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { apiResource, CRON_JOBS, SERVICES, type Resource } from "../../../shared/kubernetes/objects/resources.ts";
import type { JsonObject } from "../../../shared/util/json.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";
export const POLICIES = apiResource(ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", "Cluster");
export const POLICY_BINDINGS = apiResource(
  ADMISSION,
  "ValidatingAdmissionPolicyBinding",
  "validatingadmissionpolicybindings",
  "Cluster",
);

/** A right that is needed in every namespace, and the admission policy that confines it. */
export interface Confinement {
  policy: string;
  resource: Resource;
  /** What `install` says before it gives the right, and where it cannot. */
  granted: string;
  withheld: string;
  operations: string[];
  /** In CEL: what our identity may do outside the namespaces that features name. */
  allowed: string;
  refusal: string;
}

const NO_POLICIES = "This server has no ValidatingAdmissionPolicies, which came in Kubernetes 1.30.";

const isOurAlias = (service: string): string =>
  [
    `${service}.spec.type == "ExternalName"`,
    `!has(${service}.spec.selector)`,
    `!has(${service}.spec.externalIPs)`,
    `"${LABEL.alias}" in ${service}.metadata.?labels.orValue({})`,
    `${service}.metadata.?annotations[?"${ANNOTATION.owned}"].orValue("") == "/Service/" + request.namespace + "/" + ${service}.metadata.name`,
  ].join(" && ");

export const ALIASES: Confinement = {
  policy: "housekeeper-aliases",
  resource: SERVICES,
  granted:
    "A feature has aliases, so Housekeeper gets the right to write Services in every namespace. The admission policy housekeeper-aliases confines that to its own ExternalName Services, outside kube-system.",
  withheld: `${NO_POLICIES} Nothing could confine the right to write Services in every namespace, so it is withheld, and features run with no aliases.`,
  operations: ["CREATE", "UPDATE", "DELETE"],
  allowed: ["object", "oldObject"].map((one) => `(${one} == null || (${isOurAlias(one)}))`).join(" && "),
  refusal: "Housekeeper may write only its own aliases here",
};

/** It names the fields that may differ, so one that a later Kubernetes adds is covered too. */
const isSameBut = (part: string, fields: string[]): string =>
  [
    [`dyn(object.${part})`, `dyn(oldObject.${part})`],
    [`dyn(oldObject.${part})`, `dyn(object.${part})`],
  ]
    .map(([a, b]) => `${a}.all(key, key in ${JSON.stringify(fields)} || (key in ${b} && ${a}[key] == ${b}[key]))`)
    .join(" && ");

export const SUSPENDS: Confinement = {
  policy: "housekeeper-cronjobs",
  resource: CRON_JOBS,
  granted:
    "A policy puts applications to sleep, so Housekeeper gets the right to patch CronJobs in every namespace. The admission policy housekeeper-cronjobs confines that to spec.suspend, outside kube-system.",
  withheld: `${NO_POLICIES} Nothing could confine the right to patch CronJobs in every namespace, so it is withheld, and a namespace with a CronJob that is not suspended stays awake.`,
  operations: ["UPDATE"],
  allowed: `${isSameBut("spec", ["suspend"])} && ${isSameBut("metadata", ["generation", "managedFields", "resourceVersion"])}`,
  refusal: "Housekeeper may change only spec.suspend here",
};

/** Those that these grants call for. */
export function confinementsOf(grants: readonly Grant[]): Confinement[] {
  return [ALIASES, SUSPENDS].filter(({ resource }) =>
    grants.some((one) => one.isConfined && one.resource === resource.plural),
  );
}

export async function hasAdmissionPolicies(client: Client): Promise<boolean> {
  const served = await new Discovery(client).resourcesOf(ADMISSION);
  return [POLICIES, POLICY_BINDINGS].every(({ kind }) => served.some((resource) => resource.kind === kind));
}

function enforced(name: string, rule: JsonObject, spec: JsonObject): KubeObject[] {
  const matchConstraints = { resourceRules: [{ apiVersions: ["*"], ...rule }] };
  return [
    installed({ ...bareObject(POLICIES, name), spec: { failurePolicy: "Fail", matchConstraints, ...spec } }),
    installed({ ...bareObject(POLICY_BINDINGS, name), spec: { policyName: name, validationActions: ["Deny"] } }),
  ];
}

/** The policy matches only creation, so that a FlagService in the wrong namespace can still be edited and deleted. */
export function policyManifests(flagNamespace: string): KubeObject[] {
  const rule = { apiGroups: [GROUP], operations: ["CREATE"], resources: [FLAG_SERVICES.plural] };
  const expression = `request.namespace == "${flagNamespace}"`;
  const message = `a FlagService is valid only in the namespace ${flagNamespace}`;
  return enforced("housekeeper-flag-namespace", rule, { validations: [{ expression, message }] });
}

export function confinementManifests({ policy, resource, operations, allowed, refusal }: Confinement): KubeObject[] {
  const group = groupOf(resource.apiVersion);
  const isNamed = `authorizer.group("${group}").resource("${resource.plural}").namespace(request.namespace).check("${UNCONFINED_VERB}").allowed()`;
  const isUs = `"${FUNCTIONS_GROUP}" in request.userInfo.groups || request.userInfo.username == "system:serviceaccount:${SYSTEM_NAMESPACE}:${POD_ACCOUNT}"`;
  return enforced(
    policy,
    { apiGroups: [group], operations, resources: [resource.plural] },
    {
      matchConditions: [{ name: "is-housekeeper", expression: isUs }],
      validations: [
        {
          expression: `(request.namespace != "kube-system" && ${allowed}) || ${isNamed}`,
          message: `${refusal}; if a feature names this namespace, run \`housekeeper install\` again`,
          reason: "Forbidden",
        },
      ],
    },
  );
}

/** The chart has its own, so that no object comes from both it and `install`. */
export function inChart(confinement: Confinement): Confinement {
  return { ...confinement, policy: confinement.policy.replace("housekeeper-", "housekeeper-pod-") };
}
