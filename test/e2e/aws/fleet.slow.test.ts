// Three real API servers in two accounts. The tests build on each other, in order.
import { createRequire } from "node:module";
import { runInNewContext } from "node:vm";
import { CloudWatchLogsClient, CreateLogGroupCommand } from "@aws-sdk/client-cloudwatch-logs";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { FLEET, LocalFleet } from "../../../dev/harness/fleet/local-fleet.ts";
import { FLEET_TAG } from "../../../shared/aws/fleet/names.ts";
import { HUB, MEMBER } from "../../../dev/harness/fleet/accounts.ts";
import { REGION } from "../../../dev/local-aws/account.ts";
import { SETTINGS } from "../../safety/support/scenes.ts";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { auditEvent } from "../../../dev/local-aws/audit-event.ts";
import { changes, demandFor, featureOf, service } from "../../../dev/harness/builders.ts";
import { eventually } from "../../support/cluster.ts";
import { folderWith, housekeeper, kubeconfigOf } from "../../../dev/harness/cli.ts";
import { filterPattern } from "../../../infra/stack/filter-pattern.ts";
import { terminal } from "../../support/terminal.ts";

const fleet = new LocalFleet();
const NS = "default";
const CACHE = ["cache", "cache-admin"].map((name) => service(NS, name));
const ASKER = demandFor(NS, "cache");
let clusters, east, west, far, files;

const running = () => Promise.all(clusters.map((cluster) => cluster.exists(CACHE[0])));
const ask = (...which) => Promise.all(which.map((cluster) => cluster.apply(ASKER)));
const withdraw = (...which) => Promise.all(which.map((cluster) => cluster.remove(ASKER)));
const wakeOf = ({ arn }, due = Date.now()) => ({ body: JSON.stringify({ cluster: arn, due }) });
const overview = async () => JSON.parse((await fleet.cli("fleet status -o json")).stdout);
const healthOf = async () =>
  Object.fromEntries((await overview()).clusters.map(({ cluster, health }) => [cluster.split("/")[1], health]));

/** Runs a printed step in a shell whose environment names no fleet. */
async function follow(step, { stdout }) {
  return terminal({ cli: fleet.installed.cli, env: await fleet.accounts.adminOf(HUB) }).follow(step, stdout);
}

/** Brings the feature up everywhere, and forgets the losses of earlier tests. */
async function startRunning() {
  await ask(...clusters);
  await fleet.tick();
  await fleet.table.updateHold("cache", { approvedAt: Date.now() });
  expect(await running()).toEqual([true, true, true]);
}

beforeAll(async () => {
  await fleet.start();
  clusters = [east, west, far] = [
    await fleet.addCluster(HUB, "east"),
    await fleet.addCluster(HUB, "west"),
    await fleet.addCluster(MEMBER, "far"),
  ];
  fleet.describe(HUB, "bystander", east.plane);
  files = folderWith({ "cache.yaml": featureOf("cache", CACHE, { gracePeriod: "0s" }) });
});
afterAll(() => fleet.stop());

describe("enrolling", () => {
  it("previews, then installs, guards, admits and tags, and a second time changes nothing", async () => {
    const enrol = async (rest, account?) =>
      JSON.parse((await fleet.cli(`fleet enrol -f ${files} -o json ${rest}`.trim(), account)).stdout);
    const steps = ["install", "settings", "access entry", "tag"];
    expect((await enrol("--dry-run east")).clusters).toMatchObject([{ steps }]);
    expect(fleet.accounts.clusters.get(east.arn).tags).toEqual({});

    expect(await enrol("east west")).toMatchObject({ problems: [], clusters: [{ steps }, { steps }] });
    expect(await enrol("far", MEMBER)).toMatchObject({ problems: [], clusters: [{ cluster: far.arn, steps }] });
    expect((await enrol("")).clusters).toMatchObject([east, west].map(({ arn }) => ({ cluster: arn, steps: [] })));
    expect((await east.get(SETTINGS)).data["settings.yaml"]).toContain("removalsNeedPermit: true");
    await Promise.all(clusters.map((cluster) => cluster.rbacInForce()));
  });

  it("goes on past a cluster that fails, and names it", async () => {
    const { status, stdout } = await fleet.cli(`fleet enrol absent ${far.arn} east`);
    expect(status).toBe(1);
    expect(stdout).toMatch(/absent +failed.*far +failed.*east +up to date.*enrol it with those of its own/s);
  });

  it("satisfies doctor, and takes a subscription that is refused for a warning", async () => {
    await new CloudWatchLogsClient(fleet.accounts.config).send(
      new CreateLogGroupCommand({ logGroupName: "/aws/eks/east/cluster" }),
    );
    // No forwarder is deployed here.
    expect(await fleet.cli("fleet enrol east")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("could not be subscribed to"),
    });
    expect(await fleet.cli("doctor --eks east")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("in the fleet main"),
    });
  });

  it("subscribes the account's forwarder to the audit log, with the kinds that --wake-on adds", async () => {
    fleet.accounts.logs.subscriptions = [];
    expect((await fleet.cli("fleet enrol east --wake-on helmreleases")).stdout).toMatch(/east +enrolled +subscription/);
    expect(fleet.accounts.logs.subscriptions).toEqual([
      {
        logGroupName: "/aws/eks/east/cluster",
        filterName: "housekeeperfleet-main",
        filterPattern: filterPattern(["helmreleases"]),
        destinationArn: `arn:aws:lambda:${REGION}:${HUB}:function:housekeeperfleet-main-forwarder`,
      },
    ]);
  });

  it("makes the next tick find the tagged clusters of both accounts, and no other", async () => {
    expect(await fleet.tick()).toMatchObject({ clusters: 3, problems: [] });
    expect(await healthOf()).toEqual({ east: "Healthy", west: "Healthy", far: "Healthy" });
  });

  it("is looked at, subscribed, woken and guarded again by the steps that are printed", async () => {
    const diagnosis = await fleet.cli("doctor --eks east");
    expect((await follow("housekeeper fleet status --fleet ?", diagnosis)).text).toMatch(/east +Healthy/);
    fleet.accounts.logs.subscriptions = [];
    await follow("housekeeper fleet enrol --fleet ? ?", diagnosis);
    expect(fleet.accounts.logs.subscriptions).toHaveLength(1);

    const unlogged = await fleet.cli("fleet enrol west");
    await east.setSettings({});
    await follow("housekeeper fleet wake --fleet ?", unlogged);
    expect(await fleet.deliver(await fleet.receive())).toEqual(["Served", "Served", "Served"]);
    await follow("housekeeper fleet enrol --fleet ?", await fleet.cli("fleet status"));
    await fleet.tick();
    expect((await healthOf()).east).toBe("Healthy");
  });
});

describe("demand", () => {
  it("on one cluster installs only there, as soon as a pipeline wakes it", async () => {
    await ask(far);
    expect((await fleet.cli("fleet wake far")).stdout).toContain("1 cluster");
    expect(await fleet.deliver(await fleet.receive())).toEqual(["Served"]);
    expect(await running()).toEqual([false, false, true]);
    expect((await fleet.cli("fleet status")).stdout).toMatch(
      /east +Healthy .* absent.*\n.*west .*\nfar +Healthy .* ready/,
    );
  });

  it("lost on one cluster removes there after two ticks, and a pipeline's reconcile cannot hurry it", async () => {
    await startRunning();
    await withdraw(east);
    await fleet.tick(2);
    expect(changes(await east.json("reconcile"))).toContain("keep held AwaitingPermit Service/cache");
    await fleet.tick();
    expect(await running()).toEqual([false, true, true]);
  });

  it("lost on all three is held until it is approved", async () => {
    await startRunning();
    await withdraw(...clusters);
    expect(await fleet.tick(5)).toMatchObject({ held: ["cache"] });
    expect(await running()).toEqual([true, true, true]);
    expect(fleet.dispatch.logs().at(-1)).toMatchObject({ HeldFeatures: 1, fleet: FLEET });
    const held = await fleet.cli("fleet status");
    expect(held).toMatchObject({ status: 1, stdout: expect.stringContaining("fleet approve --fleet main cache") });
    expect((await fleet.cli("fleet approve cach")).stderr).toContain('did you mean "cache"');

    await fleet.cli("fleet approve cache --dry-run");
    await fleet.tick();
    expect(await running()).toEqual([true, true, true]);
    await follow("housekeeper fleet approve --fleet ? ?", held);
    expect(await fleet.tick()).toMatchObject({ held: [] });
    expect(await running()).toEqual([false, false, false]);
  });
});

describe("a permit that has been granted", () => {
  /** Returns the messages of the tick that granted it. */
  async function permitEast() {
    await startRunning();
    await withdraw(east);
    await fleet.tick(2);
    await fleet.queueTick();
    expect((await fleet.table.readCluster(east.arn)).permits).toHaveLength(1);
    return fleet.receive();
  }

  it("removes nothing while the fleet is paused, or its table cannot be read", async () => {
    const messages = await permitEast();
    await fleet.cli("fleet pause");
    expect(await fleet.deliver([wakeOf(east)])).toEqual(["Paused"]);
    const paused = await fleet.cli("fleet pause --removals");
    expect(await fleet.deliver([wakeOf(east)])).toEqual(["Served"]);
    await follow("housekeeper fleet resume --fleet ?", paused);
    fleet.accounts.denied.add(`dynamodb ${HUB}`);
    await expect(fleet.deliver([wakeOf(east)])).rejects.toThrow("dynamodb:GetItem");
    fleet.accounts.denied.clear();
    expect(await running()).toEqual([true, true, true]);

    await fleet.deliver(messages);
    expect(await running()).toEqual([false, true, true]);
  });

  it("removes nothing by a late message, once demand has returned", async () => {
    const messages = await permitEast();
    const uid = await east.uid(CACHE[0]);
    await ask(east);
    await fleet.deliver([...messages, ...messages]);
    expect(await east.uid(CACHE[0])).toBe(uid);
  });

  it("outlasts lost messages, and a worker that is killed between two deletes", async () => {
    await permitEast();
    const doomed = await fleet.startFunction("worker");
    const described = fleet.accounts.clusters.get(east.arn);
    described.endpoint = east.proxy.url;
    east.proxy.intercept = async ({ method }, forward) => {
      if (method !== "DELETE") return undefined;
      await forward();
      await doomed.stop();
      return "hang";
    };
    await expect(doomed.invoke({ Records: [wakeOf(east)] })).rejects.toThrow("the runtime ended");
    expect(await Promise.all(CACHE.map((one) => east.exists(one)))).toEqual([true, false]);

    described.endpoint = east.plane.server;
    await eventually(() => fleet.tick().then(running)).toEqual([false, true, true]);
    expect((await fleet.table.readCluster(east.arn)).result.losses).toMatchObject([{ feature: "cache" }]);
  });
});

describe("a message", () => {
  it("that is repeated, malformed or for an unknown cluster does nothing", async () => {
    const repeated = wakeOf(west);
    const unknown = wakeOf({ arn: east.arn.replace("east", "bystander") });
    const outcomes = await fleet.deliver([
      repeated,
      repeated,
      unknown,
      { body: "{" },
      { body: '{"cluster":"control"}' },
    ]);
    expect(outcomes).toEqual(["Served", "Dropped", "Dropped", "Malformed", "Malformed"]);
    expect(Object.keys(await healthOf())).toHaveLength(3);
  });

  it("from the template's forwarder names the cluster, and has nothing of the audit log", async () => {
    const exports: any = {};
    const sdk = {
      SendMessageCommand,
      SQSClient: function () {
        return fleet.sqs;
      },
    };
    const require = (name) => (name === "@aws-sdk/client-sqs" ? sdk : createRequire(import.meta.url)(name));
    const env = { AWS_REGION: REGION, PARTITION: "aws", QUEUE_URL: fleet.queueUrl };
    runInNewContext(fleet.stack.template.Resources.Forwarder.Properties.Code.ZipFile, {
      exports,
      require,
      Buffer,
      process: { env },
    });
    await exports.handler(auditEvent([], { messageType: "CONTROL_MESSAGE" }));
    await exports.handler(auditEvent(["a secret"], { owner: MEMBER, logGroup: "/aws/eks/far/cluster" }));
    const messages = await fleet.receive();
    expect(messages.map(({ body }) => JSON.parse(body))).toEqual([{ cluster: far.arn, due: expect.any(Number) }]);
    expect(await fleet.deliver(messages)).toEqual(["Served"]);
  });
});

describe("one cluster's trouble", () => {
  const rediscover = () => fleet.table.updateControl({ discoveredAt: 0 }).then(() => fleet.tick());
  const DEAD = { server: "https://127.0.0.1:1", ca: "none" };

  it("is a row that says so, and the others are served", async () => {
    const tags = { [FLEET_TAG]: FLEET };
    fleet.describe(MEMBER, "dead", DEAD, { tags });
    fleet.describe(MEMBER, "forbidden", far.plane, { tags });
    await ask(east);
    await rediscover();
    expect(await healthOf()).toEqual({
      east: "Healthy",
      west: "Healthy",
      far: "Healthy",
      dead: "Unreachable",
      forbidden: "Unreachable",
    });
    expect(await running()).toEqual([true, true, true]);
  });

  it("keeps its row while its account cannot be listed, and leaving the fleet deletes only the row", async () => {
    fleet.accounts.clusters.get(west.arn).tags = {};
    fleet.accounts.denied.add(`eks ${MEMBER}`);
    expect((await rediscover()).problems).toEqual([expect.stringContaining("eks:ListClusters")]);
    expect(Object.keys(await healthOf())).toEqual(["east", "dead", "far", "forbidden"]);
    expect(await running()).toEqual([true, true, true]);
  });

  it("is a row of `status --all-contexts` too", async () => {
    const kubeconfig = kubeconfigOf({ east: east.plane, far: far.plane, dead: { ...far.plane, server: DEAD.server } });
    const { status, stdout } = await housekeeper(`status --all-contexts --kubeconfig ${kubeconfig}`);
    expect(stdout).toMatch(/ cache\ndead +Unreachable.*\neast +Healthy +0\.\d.* ready\nfar +Healthy/);
    expect(status).toBe(1);
  });
});
