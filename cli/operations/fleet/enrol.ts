import { CloudWatchLogsClient, PutSubscriptionFilterCommand } from "@aws-sdk/client-cloudwatch-logs";
import { TagResourceCommand, type Cluster } from "@aws-sdk/client-eks";
import { aboutCluster } from "../../access/about-cluster.ts";
import { checkAccount, locationOf } from "../../access/account.ts";
import { eksAccess, type AwsAccess } from "../../access/aws.ts";
import { hubCommand } from "../../access/hub-command.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import {
  type ClusterAddress,
  FLEET_TAG,
  type Location,
  clusterArn,
  fleetStackName,
  parseClusterArn,
} from "../../../shared/aws/fleet/names.ts";
import { type EnrolStep, admit } from "./admit.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { type InstallOptions, install } from "../install/install.ts";
import { auditSubscriptions } from "../deploy/deployed.ts";
import { auditLogGroup, forwarderName, stackName } from "../../../infra/stack/names.ts";
import { checkAuditLogging, checkAuthenticationMode } from "../doctor/eks-cluster.ts";
import { checkChoices } from "../catalog/choices.ts";
import { crowdedOutWarning, filterPattern, resourcesInPattern } from "../../../infra/stack/filter-pattern.ts";
import { describeCluster, eksClient } from "../../../shared/aws/eks/cluster.ts";
import { asPermitted, AwsError } from "../../../shared/aws/sdk.ts";
import { explainToPerson } from "../../process/exit.ts";
import { findMembers } from "../../../shared/aws/fleet/discovery.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { requirePermits } from "../install/require-permits.ts";
import { thisRelease } from "../../../infra/catalog/index.ts";
import { whyUnreachable } from "../../../shared/kubernetes/client/contact.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { describeNotice } from "../../../shared/api/describe.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

export interface EnrolOptions extends InstallOptions {
  fleet: string;
  /** Unset to keep what a cluster's subscription has. */
  wakeOn?: string[];
  signal: AbortSignal;
  onProgress: (message: string) => void;
}

interface Enrolling extends EnrolOptions {
  /** The command by which a person has the fleet visit a cluster. */
  wakeCommand: () => Promise<Message>;
}

export interface Enrolment {
  cluster: string;
  /** What was done, or in a preview would be. */
  steps: string[];
  warnings: Message[];
  /** Why it stopped. Running the command again goes on from there. */
  failure?: Message;
}

/** Enrols each cluster, by name or ARN. With none, it upgrades those that are enrolled in this account and region. */
export async function enrol(names: readonly string[], aws: AwsAccess, options: EnrolOptions): Promise<Enrolment[]> {
  checkChoices(thisRelease(), options.choices);
  const here = await locationOf(aws);
  const clusters = names.length > 0 ? [...new Set(names)] : await enrolledIn(here, aws, options.fleet);
  let finished = 0;
  let wake: Promise<Message> | undefined;
  const enrolling = {
    ...options,
    wakeCommand: (): Promise<Message> => (wake ??= hubCommand(options.fleet, "wake", aws)),
  };
  return mapInParallel(clusters, async (name) => {
    const address = parseClusterArn(name) ?? { ...here, name };
    const enrolment: Enrolment = { cluster: clusterArn(address), steps: [], warnings: [] };
    try {
      checkAccount(address, here, "enrol");
      const config = { ...aws.config, region: address.region };
      await enrolOne(address, { ...aws, region: address.region, config, eks: eksClient(config) }, enrolling, enrolment);
    } catch (error) {
      options.signal.throwIfAborted();
      enrolment.failure = explainToPerson(error);
    }
    options.onProgress(`Finished ${++finished} of ${clusters.length} clusters`);
    return aboutCluster({ eks: enrolment.cluster }, enrolment);
  });
}

async function enrolledIn(location: Location, { eks }: AwsAccess, fleet: string): Promise<string[]> {
  const { members, unknown } = await findMembers(eks, fleet, location);
  if (unknown[0]) throw new InputError(`cannot tell which clusters are enrolled: ${unknown[0].cause}`);
  if (members.length === 0)
    throw new InputError(
      `no cluster of the account ${location.account} in ${location.region} is in the fleet ${fleet} yet; name those to enrol`,
    );
  return members.toSorted();
}

/** The tag comes last, so that the fleet never finds a cluster that it cannot serve or that is not guarded. */
async function enrolOne(
  address: ClusterAddress,
  aws: AwsAccess,
  options: Enrolling,
  enrolment: Enrolment,
): Promise<void> {
  const { fleet, dryRun, signal } = options;
  const step: EnrolStep = async (description, act) => {
    signal.throwIfAborted();
    if (!dryRun) await act();
    enrolment.steps.push(description);
  };
  const cluster = await describeCluster(aws.eks, address.name);
  const tagged = cluster.tags?.[FLEET_TAG];
  if (tagged && tagged !== fleet)
    throw new InputError(`it is in the fleet ${tagged}; remove its tag ${FLEET_TAG} first`);
  const mode = checkAuthenticationMode(cluster);
  if (mode.status !== "ok") throw new InputError(advice`${mode.message}; run ${mode.fix}`);

  const client = new Client(eksAccess(address.name, aws), { signal });
  try {
    const cause = await whyUnreachable(client);
    if (cause !== undefined) throw new InputError(cause);
    const { changes, problems, warnings } = await install(client, thisRelease(), options);
    enrolment.warnings.push(...warnings.map(describeNotice));
    if (problems[0]) throw new InputError(advice`install: ${describeNotice(problems[0])}`);
    if (changes.some(({ outcome }) => outcome !== "held")) enrolment.steps.push("install");
    const { settings } = await observeConfiguration(new ClusterReader(client));
    if (!settings.removalsNeedPermit) await step("settings", () => requirePermits(client));
  } finally {
    client.close();
  }
  enrolment.warnings.push(...(await admit(address, aws, fleet, step)));
  enrolment.warnings.push(...(await subscribe(address, cluster, aws, options, step)));
  const tagging = new TagResourceCommand({ resourceArn: clusterArn(address), tags: { [FLEET_TAG]: fleet } });
  if (!tagged) await step("tag", () => asPermitted("eks:TagResource", aws.eks.send(tagging)));
}

/** Returns warnings. Without a subscription, a cluster is still served by ticks. */
async function subscribe(
  address: ClusterAddress,
  cluster: Cluster,
  aws: AwsAccess,
  { fleet, wakeOn, wakeCommand }: Enrolling,
  step: EnrolStep,
): Promise<Message[]> {
  const { partition, region, account, name } = address;
  const isLogged = checkAuditLogging(cluster, { scheduleOnly: false }).status === "ok";
  const subscriptions = isLogged ? await auditSubscriptions(name, aws) : undefined;
  if (!subscriptions)
    return [advice`it has no audit log, so its changes wait for a tick or for ${await wakeCommand()}`];

  const filterName = fleetStackName(fleet);
  const extra = wakeOn ?? resourcesInPattern(subscriptions.get(filterName) ?? "");
  const request = new PutSubscriptionFilterCommand({
    logGroupName: auditLogGroup(name),
    filterName,
    filterPattern: filterPattern(extra),
    destinationArn: `arn:${partition}:lambda:${region}:${account}:function:${forwarderName(fleet)}`,
  });
  if (subscriptions.get(filterName) !== request.input.filterPattern) {
    try {
      await step("subscription", () =>
        asPermitted("logs:PutSubscriptionFilter", new CloudWatchLogsClient(aws.config).send(request)),
      );
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      return [`its audit log could not be subscribed to, so its changes wait for a tick: ${error.message}`];
    }
  }
  const ownStack = advice`it still has a stack of its own; remove that with ${nextStep("housekeeper", "deploy", "--cluster", name, "--remove")}`;
  return [crowdedOutWarning(extra) ?? [], subscriptions.has(stackName(name)) ? ownStack : []].flat();
}
