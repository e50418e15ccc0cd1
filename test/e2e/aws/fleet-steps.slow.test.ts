// A step in an output about many clusters must reach the one that it is about. Both clusters here are named prod.
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from "vitest";
import { demandFor, featureOf, service } from "../../../dev/harness/builders.ts";
import { kubeconfigOf } from "../../../dev/harness/cli.ts";
import { HUB, MEMBER } from "../../../dev/harness/fleet/accounts.ts";
import { LocalFleet } from "../../../dev/harness/fleet/local-fleet.ts";
import { REGION } from "../../../dev/local-aws/account.ts";
import { serveSns } from "../../support/aws/sns.ts";
import { SETTINGS } from "../../safety/support/scenes.ts";
import { alarmsIn } from "../../support/aws/alarms.ts";
import { commandsIn, terminal } from "../../support/terminal.ts";

const fleet = new LocalFleet();
let near, far;

/** Its default region is not the fleet's, so a step works only if it names one. */
const shellIn = async (account) =>
  terminal({ cli: fleet.installed.cli, env: { ...(await fleet.accounts.adminOf(account)), AWS_REGION: "eu-west-3" } });
const installed = () => Promise.all([near, far].map((cluster) => cluster.exists(SETTINGS)));

beforeAll(async () => {
  await fleet.start();
  [near, far] = [await fleet.addCluster(HUB, "prod"), await fleet.addCluster(MEMBER, "prod")];
  for (const account of [HUB, MEMBER]) await fleet.cli("fleet enrol prod", account);
  await Promise.all([near.rbacInForce(), far.rbacInForce()]);
});
afterAll(() => fleet.stop());

beforeEach(async () => {
  for (const cluster of [near, far]) if (await cluster.exists(SETTINGS)) await cluster.remove(SETTINGS);
});

it.for(["text", "json"])("fleet status, as %s, names it by its ARN, which another account refuses", async (format) => {
  await fleet.tick();
  const { stdout } = await fleet.cli(`fleet status -o ${format}`);
  const install = async (account) =>
    (await shellIn(account)).follow("housekeeper install", stdout, { having: far.arn });
  expect(await install(HUB)).toMatchObject({ text: expect.stringContaining(`is in the account ${MEMBER}`) });
  expect(await installed()).toEqual([false, false]);
  await install(MEMBER);
  expect(await installed()).toEqual([false, true]);
});

it.for(["text", "json"])("status --all-contexts, as %s, names its context", async (format) => {
  const { shell, follow } = terminal();
  const kubeconfig = kubeconfigOf({ near: near.plane, far: far.plane });
  const { stdout } = await shell(`housekeeper status --all-contexts -o ${format} --kubeconfig ${kubeconfig}`);
  await follow("housekeeper install", stdout, { having: "--context far" });
  expect(await installed()).toEqual([false, true]);
});

it("doctor takes an ARN, but not with another region", async () => {
  expect((await fleet.cli(`doctor --eks ${near.arn}`)).stdout).toContain("in the fleet main");
  expect(await fleet.cli(`doctor --eks ${near.arn} --region eu-west-3`)).toMatchObject({ status: 2 });
});

it("dispatch, asked for a preview, and the alarms point to the fleet's status", async () => {
  await fleet.tick();
  const { message } = await fleet.dispatch.invoke({ dryRun: true }).catch((error) => error);
  for (const output of [message, alarmsIn(fleet.stack.template, HUB)]) {
    const { text } = await (await shellIn(HUB)).follow("housekeeper fleet status --fleet ? --region ?", output);
    expect(text).toMatch(/CLUSTER +HEALTH[^]*of 2 clusters healthy/);
  }
});

it("doctor leads to the fleet's stack, and asks for its region where it cannot see the stack", async () => {
  const hub = await shellIn(HUB);
  for (const [account, cluster, region] of [
    [HUB, near, REGION],
    [MEMBER, far, "REGION"],
  ]) {
    const { stdout } = await (await shellIn(account)).shell(`housekeeper doctor --eks ${cluster.arn}`);
    const { text } = await hub.follow("housekeeper fleet ? --fleet ? --region ?", stdout, {
      having: `status --fleet main --region ${region}`,
      placeholders: { REGION },
    });
    expect(text).toContain("of 2 clusters");
  }
});

it("doctor's step enrols the cluster that it looked at, and no namesake", async () => {
  const member = await shellIn(MEMBER);
  const { stdout } = await member.shell(`housekeeper doctor --eks ${far.arn}`);
  expect(await (await shellIn(HUB)).follow("housekeeper fleet enrol --fleet ? ?", stdout)).toMatchObject({ status: 1 });
  expect(await installed()).toEqual([false, false]);
  await member.follow("housekeeper fleet enrol --fleet ? ?", stdout);
  expect(await installed()).toEqual([false, true]);
});

it("a step about a cluster that failed to enrol has that cluster's region", async () => {
  const arn = fleet.describe(
    HUB,
    "old",
    { server: "https://127.0.0.1:1", ca: "" },
    { accessConfig: { authenticationMode: "CONFIG_MAP" } },
  );
  const { stdout } = await (await shellIn(HUB)).shell(`housekeeper fleet enrol --fleet main ${arn}`);
  expect(commandsIn(stdout)).toEqual([expect.stringMatching(`^aws eks update-cluster-config .* --region ${REGION}$`)]);
});

it("enrol asks for the region of the fleet's stack when it is run from another", async () => {
  const { stdout } = await (await shellIn(HUB)).shell(`housekeeper fleet enrol --fleet main ${near.arn}`);
  expect(commandsIn(stdout)).toContain("housekeeper fleet wake --fleet main --region REGION");
});

it("a worker's notice leads to the cluster whose feature it marked", async () => {
  const messages = [];
  const sns = await serveSns(({ Message }) => {
    messages.push(Message);
  });
  onTestFinished(sns.stop);
  const TOPIC_ARN = `arn:aws:sns:${REGION}:${HUB}:alerts`;
  fleet.worker = await fleet.startFunction("worker", { TOPIC_ARN, AWS_ENDPOINT_URL_SNS: sns.url });
  const [cache, asker] = [featureOf("cache", [service("default", "cache")]), demandFor("default", "cache")];
  await far.install({ features: [cache] });
  await far.apply(asker);
  await fleet.tick();
  await far.remove(asker);
  await fleet.tick();
  const member = await shellIn(MEMBER);
  await member.follow("housekeeper enable ? --eks ? --region ?", messages[0], { placeholders: { FEATURE: "cache" } });
  expect((await far.get(cache)).spec.mode).toBe("Enabled");
});
