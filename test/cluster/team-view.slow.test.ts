// What a team with only `view` in its own namespace can find out.
import { describe, expect, it } from "vitest";
import { callerIn } from "../../dev/harness/add-ons.ts";
import { configMap, definition, definitionMap, featureOf, MOCKED, UNREADABLE } from "../../dev/harness/builders.ts";
import { run } from "../../dev/harness/cli.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { previewsIn } from "../support/previews.ts";
import { asking, teamsIn } from "../support/teams.ts";

const cluster = useCluster({ kusk: false });
const { teamWith, mockOf, servicesOf, otherNamespace } = teamsIn(cluster);
const wait = (team, timeout = "1s") => cluster.cli(`wait configmap/${cluster.ns}/stock --timeout ${timeout}`, team);
const reportWrites = async (act) => (await cluster.writesDuring(act)).filter((one) => one.includes("servicereports"));

async function serving() {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(asking(cluster.ns, "stock"));
  await cluster.pass();
  await cluster.makeReady(await mockOf("stock"));
  await cluster.pass();
}

describe("the ServiceReport", () => {
  it("serves kubectl get and kubectl wait, in the team's own namespace alone", async () => {
    await serving();
    const { env } = await teamWith("view");
    const kubectl = (line) => run(cluster.plane.kubectl, ["--kubeconfig", env.KUBECONFIG, ...line.split(" ")]);
    expect((await kubectl(`get servicereports -n ${cluster.ns}`)).stdout).toMatch(/housekeeper +True/);
    expect(await kubectl(`wait servicereport/housekeeper --for condition=Ready -n ${cluster.ns}`)).toMatchObject({
      status: 0,
    });
    expect((await kubectl("get servicereports -n default")).stderr).toContain("Forbidden");
  });

  it("cannot be written with the role edit", async () => {
    await serving();
    const { env } = await teamWith("edit");
    const line = `--kubeconfig ${env.KUBECONFIG} delete servicereport housekeeper -n ${cluster.ns}`;
    expect((await run(cluster.plane.kubectl, line.split(" "))).stderr).toContain("Forbidden");
  });

  it("is written only when it changes, and goes when it has nothing to say", async () => {
    const other = await otherNamespace();
    await cluster.apply(asking(other, "theirs"));
    await serving();
    expect(await cluster.writesDuring(() => cluster.pass())).toEqual([]);
    await cluster.apply(asking(cluster.ns, "stock", ["mocking"], { description: "edited" }));
    expect(await reportWrites(() => cluster.pass())).toHaveLength(1);
    await cluster.remove(asking(cluster.ns, "stock"));
    await cluster.pass();
    expect([await cluster.report(), (await cluster.report(other)).kind]).toEqual([undefined, "ServiceReport"]);
  });

  it("is written with the objects that are installed, so the pass looks only twice", async () => {
    await serving();
    await cluster.apply(asking(cluster.ns, "orders"));
    cluster.proxy.requests.length = 0;
    await cluster.pass();
    expect(cluster.proxy.requests.filter(({ path }) => path.endsWith("/featureservices"))).toHaveLength(2);
    expect(await servicesOf("orders")).toMatchObject([{ state: "Progressing" }]);
  });

  it("names no other team's objects, and stays under 256 KB", async () => {
    const { policy, addPreviews } = previewsIn(cluster);
    const [preview] = await addPreviews(1);
    await cluster.install({ features: [policy()] });
    await cluster.apply(configMap(cluster.ns, "secret-project", { url: `redis://cache.${preview}:6379` }));
    await cluster.pass();
    expect((await cluster.report(preview)).status.workloads).toMatchObject([{ name: "cache", state: "Needed" }]);
    expect(JSON.stringify(await cluster.report(preview))).not.toContain("secret-project");

    const names = Array.from({ length: 5 }, (_, index) => `${"m".repeat(60)}-${index}`);
    await cluster.apply(
      ...Array.from({ length: 200 }, (_, index) => asking(preview, `${"a".repeat(200)}-${index}`, names)),
    );
    await cluster.pass();
    const full = await cluster.report(preview);
    expect(full.status.omitted).toBeGreaterThan(0);
    expect(JSON.stringify(full).length).toBeLessThan(256_000);
    expect(await reportWrites(() => cluster.pass())).toEqual([]);
  });
});

describe("wait", () => {
  it("shows progress, and ends with the address once the service is ready", async () => {
    await cluster.install({ catalogs: ["mocking"] });
    await cluster.apply(asking(cluster.ns, "stock"));
    const waiting = wait(await teamWith("view"), "2m");
    await eventually(() => waiting.output.stderr).toContain("no pass has reported on it yet");
    await cluster.pass();
    await eventually(() => waiting.output.stderr).toContain("Waiting: mocking: Deployment");
    await cluster.makeReady(await mockOf("stock"));
    await cluster.pass();
    expect(await waiting).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`stock-mock.${cluster.ns}.svc:80`),
    });
  });

  it("never answers from a report about an earlier version, and says when no pass seems to run", async () => {
    await serving();
    const team = await teamWith("view");
    expect((await wait(team)).status).toBe(0);
    await cluster.apply(asking(cluster.ns, "stock", ["mocking"], { description: "edited" }));
    const stale = await wait(team);
    expect(stale.status).toBe(1);
    expect(stale.stdout.replaceAll(/\s+/g, " ")).toContain("this version of it, so no pass seems to be running");
    await cluster.pass();
    expect(await servicesOf("stock")).toMatchObject([{ state: "Progressing" }]);
  });

  it("takes a lost report for no answer, and an edit that drops the rule for one", async () => {
    await cluster.install({ catalogs: ["mocking"] });
    await cluster.apply(definitionMap(cluster.ns, "stock", MOCKED));
    await cluster.pass();
    const waiting = wait(await teamWith("view"), "2m");
    await eventually(() => waiting.output.stderr).toContain("Waiting: mocking");
    await cluster.remove(await cluster.report());
    await eventually(() => waiting.output.stderr).toContain("no pass seems to be running");
    await cluster.apply(definitionMap(cluster.ns, "stock", definition()));
    expect(await waiting).toMatchObject({ status: 0, stdout: expect.stringContaining("asks for no feature any more") });
  });

  it.for([
    ["a name that is no feature's", (ns) => asking(ns, "stock", ["mocks"]), "mocks"],
    ["a broken definition", (ns) => definitionMap(ns, "stock", UNREADABLE), "cannot be read"],
  ])("fails at once for %s", async ([, edit, cause]) => {
    await serving();
    await cluster.apply(edit(cluster.ns));
    await cluster.pass();
    const { status, problems } = await cluster.json(
      `wait configmap/${cluster.ns}/stock --timeout 1h`,
      await teamWith("view"),
    );
    expect([status, problems]).toMatchObject([1, [{ message: expect.stringContaining(cause) }]]);
  });

  it.for([
    ["configmap/NS/absent", 1, "there is no ConfigMap"],
    ["confgmap/NS/stock", 1, 'did you mean "ConfigMap"'],
    ["configmap/default/stock", 1, "you may not read the ServiceReport of default"],
    ["stock", 2, "KIND/NAMESPACE/NAME"],
  ])("refuses %s", async ([name, status, message]) => {
    await cluster.install();
    expect(await cluster.cli(`wait ${name.replace("NS", cluster.ns)}`, await teamWith("view"))).toMatchObject({
      status,
      stderr: expect.stringContaining(message),
    });
  });
});

describe("status and why", () => {
  it("give the mock's address, and never claim that there are no features", async () => {
    await serving();
    const team = await teamWith("view");
    const own = await cluster.cli(`status -n ${cluster.ns}`, team);
    expect(own.status).toBe(0);
    expect(own.stdout).toMatch(new RegExp(`ConfigMap stock +mocking +Ready +stock-mock.${cluster.ns}.svc:80`));
    const whole = await cluster.cli("status", team);
    expect(whole.status).toBe(1);
    expect(whole.stdout + whole.stderr).not.toContain("no features");
    expect(whole.stdout + whole.stderr).toContain("add -n NAMESPACE");
  });

  it("say what sleeps in the namespace, why, and how to wake it", async () => {
    const [preview] = await previewsIn(cluster).asleep(1);
    const team = await teamWith("view", preview);
    for (const line of [`status -n ${preview}`, `why ${preview}/cache`]) {
      const { status, stdout } = await cluster.cli(line, team);
      expect([status, stdout], line).toEqual([
        0,
        expect.stringMatching(/asleep.*nothing that runs needs it.*--replicas=3\n$/is),
      ]);
    }
    await cluster.apply(callerIn(preview));
    await cluster.pass();
    expect((await cluster.cli(`why ${preview}/cache`, team)).stdout).toContain("uses-cache");
  });
});

it("a new definition's objects do not wait for a policy's search, and nothing sleeps before it", async () => {
  const { policy, addPreviews, counts } = previewsIn(cluster);
  const previews = await addPreviews(2);
  await cluster.install({ catalogs: ["mocking"], features: [policy({ gracePeriod: "0s" })] });
  await cluster.apply(...previews.map((one) => callerIn(one)));
  await cluster.pass();
  await cluster.remove(callerIn(previews[1]));
  await cluster.apply(asking(cluster.ns, "stock"));
  cluster.proxy.requests.length = 0;
  expect((await cluster.pass({ installsFirst: true })).problems).toEqual([]);
  const first = (method, ending) =>
    cluster.proxy.requests.findIndex((one) => one.method === method && ending.test(one.path));
  const [created, searched] = [first("PATCH", /services\/stock-mock$/), first("GET", /\/cronjobs$/)];
  expect([created > 0, created < searched, await counts(previews)]).toEqual([true, true, [3, 0]]);
});

it("wait fails for a new asker whose rule matches an invalid feature, though its mock is ready", async () => {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(
    featureOf("limits", [], { gracePeriod: "soon" }),
    asking(cluster.ns, "stock", ["mocking"], { "x-limits": true }),
  );
  await cluster.pass();
  await cluster.makeReady(await mockOf("stock"));
  await cluster.pass();
  expect(await servicesOf("stock")).toMatchObject([{ feature: "limits", state: "InvalidFeature" }, { state: "Ready" }]);
  expect(await wait(await teamWith("view"))).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("InvalidFeature"),
  });
});

it("a name that turns the direction of text is escaped in the Event and in the report", async () => {
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(asking(cluster.ns, "stock", ["gnik\u202Ecom"]));
  await cluster.pass();
  const told = [await cluster.list("v1", "Event", cluster.ns), await cluster.report()].map((one) =>
    JSON.stringify(one),
  );
  expect(told.map((text) => [text.includes("u202e"), text.includes("\u202E")])).toEqual([
    [true, false],
    [true, false],
  ]);
});
