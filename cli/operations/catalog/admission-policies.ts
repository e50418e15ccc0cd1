import { installed } from "./own-manifests.ts";
import { OWN_SERVICES_VERB, type Grant } from "../rights/search-grants.ts";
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
import { bareObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { apiResource, SERVICES } from "../../../shared/kubernetes/objects/resources.ts";
import type { JsonObject } from "../../../shared/util/json.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";
export const POLICIES = apiResource(ADMISSION, "ValidatingAdmissionPolicy", "validatingadmissionpolicies", "Cluster");
export const POLICY_BINDINGS = apiResource(
  ADMISSION,
  "ValidatingAdmissionPolicyBinding",
  "validatingadmissionpolicybindings",
  "Cluster",
);

export const ALIAS_POLICY = "housekeeper-aliases";

export const ALIASES_GRANTED = `A feature has aliases, so Housekeeper gets the right to write Services in every namespace. The admission policy ${ALIAS_POLICY} confines that to its own ExternalName Services, outside kube-system.`;
export const ALIASES_WITHHELD =
  "This server has no ValidatingAdmissionPolicies, which came in Kubernetes 1.30. Nothing could confine the right to write Services in every namespace, so it is withheld, and features run with no aliases.";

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

/** What confines the right to write Services in every namespace. Empty if that is not among the grants. */
export function confinementManifests(grants: readonly Grant[]): KubeObject[] {
  if (!grants.some(({ isForAliases }) => isForAliases)) return [];
  const isNamed = `authorizer.group("").resource("services").namespace(request.namespace).check("${OWN_SERVICES_VERB}").allowed()`;
  const isOurAlias = (service: string): string =>
    [
      `${service}.spec.type == "ExternalName"`,
      `!has(${service}.spec.selector)`,
      `!has(${service}.spec.externalIPs)`,
      `"${LABEL.alias}" in ${service}.metadata.?labels.orValue({})`,
      `${service}.metadata.?annotations[?"${ANNOTATION.owned}"].orValue("") == "/Service/" + request.namespace + "/" + ${service}.metadata.name`,
    ].join(" && ");
  const both = ["object", "oldObject"].map((service) => `(${service} == null || (${isOurAlias(service)}))`);
  const isUs = `"${FUNCTIONS_GROUP}" in request.userInfo.groups || request.userInfo.username == "system:serviceaccount:${SYSTEM_NAMESPACE}:${POD_ACCOUNT}"`;
  const rule = { apiGroups: [""], operations: ["CREATE", "UPDATE", "DELETE"], resources: [SERVICES.plural] };
  return enforced(ALIAS_POLICY, rule, {
    matchConditions: [{ name: "is-housekeeper", expression: isUs }],
    validations: [
      {
        expression: `(request.namespace != "kube-system" && ${both.join(" && ")}) || ${isNamed}`,
        message:
          "Housekeeper may write only its own aliases here; if a feature names this namespace, run `housekeeper install` again",
        reason: "Forbidden",
      },
    ],
  });
}
