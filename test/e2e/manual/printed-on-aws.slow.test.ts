// The next steps of one cluster's stack, run as printed against moto. The tests build on each other, in order.
import { CloudWatchLogsClient, PutSubscriptionFilterCommand } from "@aws-sdk/client-cloudwatch-logs";
import { expect, it, onTestFinished } from "vitest";
import { awsAccess } from "../../../cli/access/aws.ts";
import { deployedStack } from "../../../cli/operations/deploy/deployed.ts";
import { sleepPolicy } from "../../../dev/harness/add-ons.ts";
import { feature, featureOf, service } from "../../../dev/harness/builders.ts";
import { serveOnLoopback } from "../../../dev/local-aws/loopback.ts";
import { condaEnvironment } from "../../../dev/toolchain/conda.js";
import { removalNotice } from "../../../shared/aws/lambda/notice.ts";
import { SETTINGS } from "../../safety/support/scenes.ts";
import { useEks } from "../../support/aws/eks.ts";
import { useMoto } from "../../support/aws/moto.ts";
import { terminal } from "../../support/terminal.ts";
import { filterPattern } from "../../../infra/stack/filter-pattern.ts";
import { startLambda } from "../../../dev/harness/aws/lambda.ts";
import { locationOf } from "../../../cli/access/account.ts";
import { alarmsIn } from "../../support/aws/alarms.ts";

const eks = useEks();
const { functionNames } = useMoto(eks);

const stack = async () => deployedStack("housekeeper-local", await awsAccess(undefined));
const asAdministrator = (options = {}) => terminal({ cli: eks.installed.cli, ...options });
const inAnotherRegion = () => asAdministrator({ env: { AWS_REGION: "eu-west-3" } });
const doctor = async () => (await asAdministrator().shell("housekeeper doctor --eks local")).text;

it("deploys, installs and checks", async () => {
  // Every EKS token is the functions' user here.
  await eks.kubectl("create clusterrolebinding operator --clusterrole cluster-admin --user housekeeper");
  await eks.remove(SETTINGS);
  const { follow } = asAdministrator();
  const { text } = await follow("housekeeper deploy --cluster ?", await doctor());
  expect(await functionNames(), text).toContain("housekeeper-local-tick");
  await follow("housekeeper install --eks ?", text);
  expect(await eks.exists(SETTINGS)).toBe(true);
  expect((await follow("housekeeper doctor --eks ?", text)).text).toMatch(/ok +Stack[^]*ok +Settings/);
});

it("mends the cluster and its access entry through the AWS CLI", async () => {
  const { clusters, answers } = eks.aws.eks;
  const [sound, entryPath] = [clusters.get("local"), `/clusters/local/access-entries/${(await stack()).roleArn}`];
  const cluster = { ...sound, accessConfig: { authenticationMode: "CONFIG_MAP" }, logging: {} };
  const accessEntry = { clusterName: "local", username: "other", kubernetesGroups: [] };
  clusters.set("local", cluster);
  answers.set(entryPath, { body: { accessEntry } });
  const updated = { "/clusters/local/update-config": cluster, [entryPath]: accessEntry };
  const updates = await serveOnLoopback(({ url }, body) => {
    Object.assign(updated[decodeURIComponent(url)], JSON.parse(body));
    return { body: {} };
  });
  onTestFinished(() => updates.stop().then(() => answers.clear()));

  const path = [await condaEnvironment("aws-cli", ["awscli=2"])];
  const { follow } = asAdministrator({ path, env: { AWS_ENDPOINT_URL_EKS: updates.url, AWS_PROFILE: undefined } });
  const faults = /failed +(Authentication mode|Access entry|Audit logging)/g;
  const before = await doctor();
  for (const having of ["--access-config", "--logging"])
    await follow("aws eks update-cluster-config --name ? ? ?", before, { having });
  await follow(
    "aws eks update-access-entry --cluster-name ? --principal-arn ? --username ? --kubernetes-groups ?",
    before,
  );
  expect([before.match(faults)?.length, (await doctor()).match(faults)]).toEqual([3, null]);
});

it("answers each alarm, and keeps a feature that a notice says will go", async () => {
  const { follow } = inAnotherRegion();
  const { template } = await eks.installed.packageStack("--cluster", "local");
  const alarms = alarmsIn(template, (await locationOf(await awsAccess(undefined))).account);
  await eks.install({ features: [featureOf("cache", [service(eks.ns, "cache")], { mode: "Enabled" })] });
  for (const [having, answer] of Object.entries({
    doctor: /ok +Stack/,
    plan: /create +Service/,
    status: /cache +Needed/,
  }))
    expect((await follow("housekeeper ? --eks ?", alarms, { having })).text).toMatch(answer);

  await eks.pass();
  await eks.patch(feature("cache"), { spec: { mode: "Auto" } });
  const { message } = removalNotice("local", "us-east-1", (await eks.pass()).changes);
  const enabled = await follow("housekeeper enable FEATURE --eks ? --region ?", message, {
    placeholders: { FEATURE: "cache" },
  });
  expect(enabled.line).toContain("--region us-east-1");
  expect((await eks.get(feature("cache"))).spec.mode).toBe("Enabled");
});

it("previews what tick will not", async () => {
  await eks.install({ features: [featureOf("cache", [service(eks.ns, "cache")], { mode: "Enabled" })] });
  const tick = await startLambda(await eks.installed.packageStack("--cluster", "local"), "tick", eks.aws.env);
  onTestFinished(() => tick.stop());
  const { message } = await tick.invoke({ dryRun: true }).catch((error) => error);
  expect(await inAnotherRegion().follow("housekeeper plan --eks ? --region ?", message)).toMatchObject({
    line: expect.stringContaining("--region us-east-1"),
    text: expect.stringMatching(/create +Service/),
  });
});

it("gives the stack a watcher, and the kinds that its filter lacks", async () => {
  const rule = { object: { apiVersion: "v1", kind: "LimitRange", path: "spec.limits" } };
  const policy = sleepPolicy("previews", "preview", { followCallers: true });
  await eks.install({ features: [policy, feature("on-limits", { neededWhen: [rule], resources: [] })] });
  // moto's CloudFormation makes no subscription.
  await new CloudWatchLogsClient().send(
    new PutSubscriptionFilterCommand({
      logGroupName: "/aws/eks/local/cluster",
      filterName: "housekeeper-local",
      filterPattern: filterPattern([]),
      destinationArn: "arn:aws:lambda:us-east-1:123456789012:function:housekeeper-local-audit",
    }),
  );
  const [{ follow }, text] = [asAdministrator(), await doctor()];
  await follow("housekeeper deploy --cluster ? --watch", text);
  await follow("housekeeper deploy --cluster ? ...", text, { having: "--wake-on" });
  expect((await stack()).options).toMatchObject({ watch: true, wakeOn: ["limitranges"] });
  expect(await functionNames()).toContain("housekeeper-local-watch");
});

it("removes the stack after an uninstall", async () => {
  const { shell, follow } = asAdministrator();
  const { text } = await shell("housekeeper uninstall --eks local");
  await follow("housekeeper deploy --cluster NAME --remove", text, { placeholders: { NAME: "local" } });
  expect([await stack(), await functionNames()]).toEqual([undefined, []]);
});
