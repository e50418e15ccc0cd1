import type { V1SubjectAccessReview } from "@kubernetes/client-node";
import {
  FUNCTIONS_GROUP,
  FUNCTIONS_USER,
  INSTALL_AGAIN,
  POD_ACCOUNT,
  SYSTEM_NAMESPACE,
} from "../../../shared/api/names.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { groupBy, mapInParallel } from "../../../shared/util/collections.ts";
import { type Grant, isOptional } from "../rights/grants.ts";
import { failed, ok, type CheckResult, warning } from "./finding.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

const CHART_FIX = advice`upgrade the release, with any missing API group in apiGroups; for a feature of your own, apply what ${nextStep("housekeeper", "install", "--print", "--for-chart", "-f", "FILE")} writes`;

interface Permission {
  grant: Grant;
  verb: string;
  name?: string;
}

/** Asks the API server's own authorizer, as the functions' user or the chart's pod, about each right that the features need. */
export async function checkPermissions(
  client: Client,
  grants: readonly Grant[],
  isPod = false,
): Promise<CheckResult | CheckResult[]> {
  const [who, fix] = isPod ? ["the chart's pods", CHART_FIX] : ["the functions", INSTALL_AGAIN];
  const permissions = grants.flatMap((grant) =>
    grant.verbs.flatMap((verb) => (grant.names ?? [undefined]).map((name) => ({ grant, verb, name }))),
  );
  const allowed = await mapInParallel(permissions, (permission) => isAllowed(client, permission, isPod));
  const lacking = permissions.filter((_, index) => !allowed[index]);
  if (lacking.length === 0) return ok(`${who} have all ${permissions.length} that they need`);
  if (lacking.every(({ grant, verb }) => isOptional(grant, verb))) {
    return warning(
      `passes work, but ${who} may not yet watch the cluster or put Events on the objects that ask for features`,
      fix,
    );
  }
  return [...groupBy(lacking, ({ grant }) => grant.namespace)].map(([namespace, inNamespace]) =>
    failed(`${namespace ? `in ${namespace}` : "cluster-wide"}, ${who} may not ${describe(inNamespace)}`, fix),
  );
}

async function isAllowed(client: Client, { grant, verb, name }: Permission, isPod: boolean): Promise<boolean> {
  const [resource, subresource] = grant.resource.split("/");
  const review = await client.request({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    body: {
      spec: {
        user: isPod ? `system:serviceaccount:${SYSTEM_NAMESPACE}:${POD_ACCOUNT}` : FUNCTIONS_USER,
        groups: [...(isPod ? [] : [FUNCTIONS_GROUP]), "system:authenticated"],
        resourceAttributes: { namespace: grant.namespace, group: grant.group, resource, subresource, verb, name },
      },
    },
  });
  return (review as V1SubjectAccessReview).status?.allowed === true;
}

function describe(permissions: readonly Permission[]): string {
  const byResource = groupBy(permissions, ({ grant }) => [grant.resource, grant.group].filter(Boolean).join("."));
  return [...byResource]
    .map(([resource, same]) => `${[...new Set(same.map(({ verb }) => verb))].join(", ")} ${resource}`)
    .join("; ");
}
