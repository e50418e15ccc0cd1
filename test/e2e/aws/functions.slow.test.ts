import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { CLUSTER_NAME, CREDENTIALS, REGION } from "../../../dev/local-aws/account.ts";
import { activeCluster } from "../../../dev/local-aws/eks-api.ts";
import { auditEvent } from "../../../dev/local-aws/index.ts";
import { serveSns } from "../../support/aws/sns.ts";
import { filterPattern } from "../../../infra/stack/filter-pattern.ts";
import { FUNCTION_NAMES } from "../../../infra/stack/names.ts";
import { auditEntry } from "../../../dev/harness/aws/audit-entries.ts";
import { sampleEvent, sampleEventFile, useEks } from "../../support/aws/eks.ts";
import { compilePattern } from "../../support/aws/filter-pattern.ts";
import { startLambda, type Lambda } from "../../../dev/harness/aws/lambda.ts";
import { AUTH_SERVICE, CLOUDENTITY, definitionMap, kuskApi } from "../../../dev/harness/builders.ts";
import { run } from "../../../dev/harness/cli.ts";
import { needsOutsideData, outsideText } from "../../../dev/harness/outside-data.ts";

const PRIVATE_WORDS = "not-for-any-log";
const TOPIC = "arn:aws:sns:us-east-1:111122223333:alerts";
const REMOVE_NOW = { dryRun: false, skipGracePeriod: true };
const passesFilter = compilePattern(filterPattern([]));

const eks = useEks();
let stack, sns, env;
let audit: Lambda, tick: Lambda, cleanup: Lambda;
let notices: Record<string, string>[] = [];
let snsStatus = 200;

const ourLines = async () =>
  (await eks.auditLines()).filter((line) => JSON.parse(line).user.username === "housekeeper");
const addDefinition = (text = CLOUDENTITY.replace("authz", PRIVATE_WORDS)) =>
  eks.apply(definitionMap(eks.ns, "orders", text));
const removeDefinition = () => eks.kubectl(`delete configmap orders --namespace ${eks.ns}`);
const metricsOf = (lambda: Lambda) => lambda.logs().findLast((line) => "_aws" in line);
const done = (action) =>
  expect.objectContaining({
    action,
    outcome: "done",
    object: expect.objectContaining({ name: AUTH_SERVICE.metadata.name }),
  });

/** Does something, and gives the event that the subscription would deliver for it. */
async function eventOf(act: () => Promise<unknown>) {
  const before = (await eks.auditLines()).length;
  await act();
  const delivered = async () => (await eks.auditLines()).slice(before).filter(passesFilter);
  await vi.waitUntil(async () => (await delivered()).length > 0, 30_000);
  return auditEvent(await delivered());
}

async function coldLambda(name, overrides = {}) {
  const lambda = await startLambda(stack, name, { ...env, ...overrides });
  onTestFinished(lambda.stop);
  return lambda;
}

beforeAll(async () => {
  sns = await serveSns((notice) => {
    notices.push(notice);
    return snsStatus;
  });
  stack = await eks.installed.packageStack("--cluster", CLUSTER_NAME, "--topic", TOPIC, "--wake-on", "helmreleases");
  env = { ...eks.aws.env, AWS_ENDPOINT_URL_SNS: sns.url };
  [audit, tick, cleanup] = await Promise.all(FUNCTION_NAMES.map((name) => startLambda(stack, name, env)));
});

afterEach(() => {
  [notices, snsStatus] = [[], 200];
});

afterAll(async () => {
  await Promise.all([audit, tick, cleanup, sns].map((part) => part?.stop()));
});

describe("Kusk's Cloudentity example, under the RBAC that install made", () => {
  it.for(FUNCTION_NAMES)("brings the auth Service, and %s takes it away", async (name, context) => {
    needsOutsideData(context);
    const api = kuskApi(
      eks.ns,
      "example",
      outsideText("kusk/definitions/examples__auth__cloudentity__example-1__api.yaml"),
    );
    await eks.setSettings({ gracePeriod: "0s" });

    const applied = await eventOf(() => eks.apply(api));
    // A cleanup never installs.
    const installing = await (name === "audit" ? audit.invoke(applied) : tick.invoke(await sampleEvent("tick")));
    expect(installing).toMatchObject({ changes: [done("create")], problems: [] });
    expect(await eks.exists(AUTH_SERVICE)).toBe(true);

    const deleted = await eventOf(() => eks.remove(api));
    const [lambda, event] = { audit: [audit, deleted], tick: [tick, {}], cleanup: [cleanup, { dryRun: false }] }[
      name
    ] as any;
    const markThenSweep = [await lambda.invoke(event), await lambda.invoke(event)];
    expect(markThenSweep.flatMap(({ changes }) => changes)).toContainEqual(done("delete"));
    expect(await eks.exists(AUTH_SERVICE)).toBe(false);
  });
});

describe("the packaged functions", () => {
  it("install, mark, preview and remove, tell the topic, and wake no pass of their own", async () => {
    expect((await audit.invoke(await eventOf(addDefinition))).changes).toEqual([done("create")]);
    expect(notices).toEqual([]);

    await removeDefinition();
    expect((await tick.invoke({})).changes).toContainEqual(done("mark"));
    expect(await cleanup.invoke({ skipGracePeriod: true })).toMatchObject({ dryRun: true });
    await cleanup.invoke({ ...REMOVE_NOW, features: ["dashboard"] });
    expect(await eks.exists(AUTH_SERVICE)).toBe(true);
    expect((await cleanup.invoke(REMOVE_NOW)).changes).toContainEqual(done("delete"));
    expect(await eks.exists(AUTH_SERVICE)).toBe(false);

    expect(notices).toMatchObject([
      {
        TopicArn: TOPIC,
        Subject: "Housekeeper marked 1 feature in local",
        Message: expect.stringContaining(AUTH_SERVICE.metadata.name),
      },
      { TopicArn: TOPIC, Subject: "Housekeeper removed 1 feature in local" },
    ]);
    expect(notices[0].Message).toContain(`--eks ${CLUSTER_NAME} --region ${REGION}`);
    const ours = await ourLines();
    expect(ours.map((line) => JSON.parse(line).verb)).toEqual(expect.arrayContaining(["patch", "delete"]));
    expect(ours.filter(passesFilter)).toEqual([]);
  });

  it("make no request for a batch with nothing relevant, and one pass for an extra kind", async () => {
    const cold = await coldLambda("audit");
    const before = eks.aws.eks.requests.length;
    const irrelevant = [...(await ourLines()), auditEntry({ objectRef: { resource: "secrets" } })];
    expect(await cold.invoke(auditEvent(irrelevant))).toEqual({
      dryRun: false,
      features: [],
      changes: [],
      problems: [],
      warnings: [],
    });
    // Without DescribeCluster a cold function does not know where the cluster is.
    expect(eks.aws.eks.requests).toHaveLength(before);
    await expect
      .poll(cold.logs)
      .toMatchObject([{ level: "INFO", message: "Batch judged", wake: false, because: "NothingRelevant" }]);

    const relevant = auditEvent([auditEntry({ objectRef: { resource: "helmreleases" } })]);
    for (const report of [await cold.invoke(relevant), await cold.invoke(relevant)])
      expect(report.features).not.toEqual([]);
    expect(eks.aws.eks.requests).toHaveLength(before + 1);
  });

  it("finish a removal though the topic refuses the notice", async () => {
    await addDefinition();
    await tick.invoke({});
    await removeDefinition();
    snsStatus = 403;
    expect(await cleanup.invoke(REMOVE_NOW)).toMatchObject({
      changes: expect.arrayContaining([done("delete")]),
      problems: [],
    });
    await expect
      .poll(cleanup.logs)
      .toContainEqual(expect.objectContaining({ level: "WARN", message: "Notice not sent" }));
  });

  it("report a broken definition, count the removal that it holds, and log none of its text", async () => {
    await addDefinition();
    await tick.invoke({});
    await addDefinition(`openapi: 3.0.0\ninfo:\n\ttitle: ${PRIVATE_WORDS}\n`);
    const report = await tick.invoke({});
    expect(report.problems).toMatchObject([{ reason: "UnreadableDefinition", subject: { name: "orders" } }]);
    await expect.poll(() => metricsOf(tick)).toMatchObject({ SuccessfulPasses: 1, Problems: 1, RemovalsHeld: 1 });

    await audit.invoke(auditEvent([auditEntry({ requestObject: PRIVATE_WORDS })]));
    const written = JSON.stringify(report) + [audit, tick, cleanup].map((lambda) => lambda.output()).join("");
    for (const secret of [PRIVATE_WORDS, "k8s-aws-v1", ...Object.values(CREDENTIALS)])
      expect(written).not.toContain(secret);
  });

  it("emit each metric that an alarm watches, under the alarm's dimensions", async () => {
    await tick.invoke({});
    const line = await vi.waitUntil(() => metricsOf(tick));
    const [{ Namespace, Dimensions, Metrics }] = line["_aws"].CloudWatchMetrics;
    const emitted = Metrics.map(({ Name }) => ({
      Namespace,
      MetricName: Name,
      Dimensions: Dimensions.flat().map((name) => ({ Name: name, Value: line[name] })),
    }));
    for (const alarm of ["NoSuccessfulPassAlarm", "FailedPassesAlarm", "RemovalHeldAlarm"]) {
      const { Properties } = stack.template.Resources[alarm];
      expect(Properties).toMatchObject(emitted.find(({ MetricName }) => MetricName === Properties.MetricName));
    }
  });

  it("refuse a malformed event, and name the cause", async () => {
    const cases = [
      ["cleanup", { dryRun: false, feature: ["dashboard"] }, 'Unrecognized key: "feature"'],
      ["cleanup", { dryRun: "false" }, "dryRun: Invalid input: expected boolean"],
      ["cleanup", { dryRun: false, features: [] }, "features: name at least one"],
      ["tick", { dryRun: true }, "tick has no preview"],
      ["audit", { Records: [] }, "expected a CloudWatch Logs subscription event: awslogs:"],
      ["audit", { awslogs: { data: "?" } }, "awslogs.data is not gzip"],
    ] as const;
    for (const [name, event, cause] of cases) {
      const invocation = { audit, tick, cleanup }[name].invoke(event);
      await expect(invocation).rejects.toThrow(/^MalformedEventError: /);
      await expect(invocation).rejects.toThrow(cause);
    }
    const logged = { level: "ERROR", message: "Invocation failed", reason: "MalformedEventError" };
    await expect.poll(tick.logs).toContainEqual(expect.objectContaining({ ...logged, detail: expect.any(String) }));
  });

  it("are refused with a token for another cluster's name, and fail so that Lambda retries", async () => {
    eks.aws.eks.clusters.set("other", activeCluster("other", eks.plane));
    const other = await coldLambda("tick", { CLUSTER_NAME: "other" });
    await expect(other.invoke({})).rejects.toThrow(/^ClusterUnreachableError: cluster other: .*401/);
    await expect.poll(() => metricsOf(other)).toMatchObject({ SuccessfulPasses: 0, FailedPasses: 1 });
  });

  it("stop cleanly before the deadline when the Lease stays taken", async () => {
    await addDefinition();
    await tick.invoke({});
    await removeDefinition();
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    const lease = {
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: { name: "housekeeper", namespace: "housekeeper-system" },
    };
    await eks.apply({ ...lease, spec: { holderIdentity: "someone", leaseDurationSeconds: 60, renewTime } });

    expect(await cleanup.invoke(REMOVE_NOW, 4000)).toMatchObject({ deferred: "OutOfTime" });
    expect(await tick.invoke({})).toMatchObject({ deferred: "LeaseHeld" });
    expect(await eks.exists(AUTH_SERVICE)).toBe(true);
  });

  it.each(FUNCTION_NAMES)("run %s under invoke local, with its sample event", async (name) => {
    const args = ["invoke", "local", "--function", name, "--path", sampleEventFile(name)];
    const { status, stdout } = await eks.installed.osls(args, eks.aws.env);
    expect(status, stdout).toBe(0);
    const report = JSON.parse(stdout.slice(stdout.indexOf("{\n")));
    expect(report).toMatchObject({ dryRun: name === "cleanup", problems: [] });
    expect(report.features.map((feature) => feature.name)).toContain("cloudentity-auth");
  });
});

it("refuses the functions' user Secrets, RBAC and deletions outside the features' namespaces", async () => {
  const commands = [
    "get secrets --namespace kusk-system",
    "get secret any --namespace housekeeper-system",
    "create role more --verb get --resource services --namespace kusk-system",
    "create rolebinding more --clusterrole admin --user housekeeper --namespace kusk-system",
    "delete service kubernetes --namespace default",
    "delete configmap orders --namespace default",
    "delete featureservice dashboard",
  ];
  for (const command of commands) {
    const { stderr } = await run(eks.plane.kubectl, command.split(" "), {
      env: { KUBECONFIG: eks.plane.functions.kubeconfig },
    });
    expect(stderr, command).toMatch(/is forbidden: User "housekeeper" cannot/);
  }
});
