import type { AccessEntry, Cluster } from "@aws-sdk/client-eks";
import { check, failed, ok, warning, type CheckResult, type Finding } from "./finding.ts";
import type { AwsAccess } from "../../access/aws.ts";
import { hubCommand } from "../../access/hub-command.ts";
import { describeCluster } from "../../../shared/aws/eks/cluster.ts";
import { accessEntry, auditSubscriptions, deployedStack, type DeployedStack } from "../deploy/deployed.ts";
import { parseStackOptions } from "../../../infra/stack/options.ts";
import { auditLogGroup, stackName } from "../../../infra/stack/names.ts";
import { checkAuditLogging, checkAuthenticationMode, checkEndpoint } from "./eks-cluster.ts";
import { groupsInPattern, resourcesInPattern } from "../../../infra/stack/filter-pattern.ts";
import { FUNCTIONS_GROUP, FUNCTIONS_USER } from "../../../shared/api/names.ts";
import { fleetCommand } from "../../../shared/aws/fleet/command.ts";
import { FLEET_TAG, fleetStackName, memberRoleArn, parseClusterArn } from "../../../shared/aws/fleet/names.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

export interface StackDiagnosis {
  cluster: string;
  findings: Finding[];
  /** What the deployed filter passes, if there is one. */
  waking?: { resources: string[]; groups: string[] };
  /** Set if the stack has the function that watches the cluster. */
  watches?: boolean;
  isOfFleet?: boolean;
}

/** Checks the AWS side of a cluster. It throws if the cluster itself cannot be described. */
export async function diagnoseStack(name: string, aws: AwsAccess): Promise<StackDiagnosis> {
  const { eks } = aws;
  const cluster = await describeCluster(eks, name);
  const fleet = cluster.tags?.[FLEET_TAG];
  if (fleet) return diagnoseMember(name, cluster, fleet, aws);
  const deploy = nextStep("housekeeper", "deploy", "--cluster", name);
  // Serverless skips a deploy that changes nothing, and CloudFormation would not repair drift anyway.
  const redeploy = advice`run ${nextStep("housekeeper", "deploy", "--cluster", name, "--remove")}, then deploy again`;

  let stack: DeployedStack | undefined;
  let options = parseStackOptions({ cluster: name });
  let waking: StackDiagnosis["waking"];

  const findings = await check("Stack", async () => {
    stack = await deployedStack(stackName(name), aws);
    if (!stack?.roleArn) return failed(`${stackName(name)} is not deployed`, deploy);
    options = parseStackOptions(stack.options);
    const state = `${stackName(name)} is ${stack.status}`;
    return /ROLLBACK|FAILED/.test(stack.status)
      ? warning(state, advice`see its events in CloudFormation, then ${deploy}`)
      : ok(state);
  });
  const roleArn = stack?.roleArn;

  const others = await Promise.all([
    check("Authentication mode", () => checkAuthenticationMode(cluster)),
    check("Access entry", async () =>
      roleArn ? checkEntry(await accessEntry(eks, name, roleArn), roleArn, redeploy) : [],
    ),
    check("Endpoint", () => checkEndpoint(cluster, options)),
    check("Audit logging", () => checkAuditLogging(cluster, options)),
    check("Subscription", async () => {
      if (!roleArn || options.scheduleOnly) return [];
      const pattern = (await auditSubscriptions(name, aws))?.get(stackName(name));
      if (pattern === undefined) return failed(`${auditLogGroup(name)} has none for this stack`, redeploy);
      waking = { resources: resourcesInPattern(pattern), groups: groupsInPattern(pattern) };
      return ok(`on ${auditLogGroup(name)}`);
    }),
  ]);
  return { cluster: name, findings: [...findings, ...others.flat()], waking, watches: options.watch };
}

/** A fleet's stack may be in another account, so only what `fleet enrol` made is checked. */
async function diagnoseMember(name: string, cluster: Cluster, fleet: string, aws: AwsAccess): Promise<StackDiagnosis> {
  const enrol = fleetCommand(fleet, "enrol", cluster.arn ?? name);
  const address = parseClusterArn(cluster.arn ?? "");
  const roleArn = address && memberRoleArn(fleet, address);
  const findings = await Promise.all([
    check("Stack", async () =>
      ok(advice`it is in the fleet ${fleet}; ${await hubCommand(fleet, "status", aws)} shows its passes`),
    ),
    check("Access entry", async () =>
      roleArn ? checkEntry(await accessEntry(aws.eks, name, roleArn), roleArn, enrol) : [],
    ),
    check("Subscription", async () =>
      (await auditSubscriptions(name, aws))?.has(fleetStackName(fleet))
        ? ok(`on ${auditLogGroup(name)}`)
        : warning("there is none, so changes wait for a tick", advice`turn audit logging on, then ${enrol}`),
    ),
  ]);
  return { cluster: name, findings: findings.flat(), isOfFleet: true };
}

function checkEntry(entry: AccessEntry | undefined, roleArn: string, redeploy: Finding["fix"]): CheckResult {
  if (!entry) return failed(`there is none for ${roleArn}`, redeploy);
  const mend = nextStep(
    "aws",
    "eks",
    "update-access-entry",
    "--cluster-name",
    entry.clusterName ?? "CLUSTER",
    "--principal-arn",
    roleArn,
    "--username",
    FUNCTIONS_USER,
    "--kubernetes-groups",
    FUNCTIONS_GROUP,
  );
  if (!entry.kubernetesGroups?.includes(FUNCTIONS_GROUP)) {
    return failed(`it lacks the group ${FUNCTIONS_GROUP}, so the functions have no rights`, mend);
  }
  if (entry.username !== FUNCTIONS_USER) {
    return failed(`its user is ${entry.username}, not ${FUNCTIONS_USER}, so a pass's own writes wake another`, mend);
  }
  return ok(`${roleArn} is the user ${FUNCTIONS_USER}`);
}
