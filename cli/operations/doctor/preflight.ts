import type { Cluster } from "@aws-sdk/client-eks";
import type { StackOptions } from "../../../infra/stack/options.ts";
import { eksAccess, type AwsAccess } from "../../access/aws.ts";
import { check, failed, ok, warning, type CheckResult, type Finding } from "./finding.ts";
import { checkAuditLogging, checkAuthenticationMode, checkEndpoint } from "./eks-cluster.ts";
import { auditLogGroup, stackName } from "../../../infra/stack/names.ts";
import { auditSubscriptions } from "../deploy/deployed.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import { SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { messageOf } from "../../../shared/util/errors.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

/** AWS's documents give both two and five as the most subscriptions that a log group may have. */
const SUBSCRIPTIONS_SURELY_ALLOWED = 2;
const CLUSTER_PATIENCE_MS = 5000;

/** Finds in seconds what would otherwise roll a stack back after minutes, or leave it deployed and useless. */
export async function preflight(cluster: Cluster, options: StackOptions, aws: AwsAccess): Promise<Finding[]> {
  const logging = checkAuditLogging(cluster, options);
  const findings = await Promise.all([
    check("Authentication mode", () => checkAuthenticationMode(cluster)),
    check("Endpoint", () => checkEndpoint(cluster, options)),
    check("Audit logging", () => logging),
    check("Audit log group", () =>
      options.scheduleOnly || logging.status !== "ok" ? [] : checkLogGroup(options, aws),
    ),
    check("Topic", () => (options.topic ? checkTopic(options.topic, aws.region) : [])),
    check("Installation", () => checkInstallation(options, aws)),
  ]);
  return findings.flat();
}

async function checkLogGroup({ cluster }: StackOptions, aws: AwsAccess): Promise<CheckResult> {
  const group = auditLogGroup(cluster);
  const subscriptions = await auditSubscriptions(cluster, aws);
  if (!subscriptions) {
    return failed(
      `${group} does not exist`,
      "EKS makes it within minutes of audit logging being turned on: try again then",
    );
  }
  if (subscriptions.has(stackName(cluster)) || subscriptions.size < SUBSCRIPTIONS_SURELY_ALLOWED) return ok(group);
  return warning(
    `${group} already has the subscriptions ${[...subscriptions.keys()].join(", ")}`,
    "if CloudWatch refuses one more, remove one of them or deploy with --schedule-only",
  );
}

export function checkTopic(topic: string, region: string): CheckResult {
  if (topic.split(":")[3] === region) return ok(topic);
  return failed(`${topic} is not in ${region}, and an alarm cannot notify another region`, `name a topic in ${region}`);
}

/** Never a failure: whoever deploys need not have access to the cluster, and may install afterwards. */
async function checkInstallation({ cluster }: StackOptions, aws: AwsAccess): Promise<CheckResult> {
  const install = advice`run ${nextStep("housekeeper", "install", "--eks", cluster)} as an administrator of the cluster`;
  try {
    const client = new Client(eksAccess(cluster, aws), { timeoutMs: CLUSTER_PATIENCE_MS });
    const settings = await client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: SETTINGS_NAME });
    return settings
      ? ok("Housekeeper is installed")
      : warning("Housekeeper is not installed, so passes will fail", install);
  } catch (error) {
    return warning(`cannot be seen from here: ${messageOf(error)}`, advice`if you have not yet, ${install}`);
  }
}
