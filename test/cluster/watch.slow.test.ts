import { loadAll } from "js-yaml";
import { status, onFirst } from "../../dev/harness/proxy.ts";
import { setTimeout as sleep } from "node:timers/promises";
import { LEASE, listsDefinitions, scenesIn } from "../safety/support/scenes.ts";
import {
  changes,
  configMap,
  crdOf,
  custom,
  deployment,
  feature,
  featureOf,
  service,
} from "../../dev/harness/builders.ts";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { eventually, useCluster } from "../support/cluster.ts";
import { folderWith, housekeeper } from "../../dev/harness/cli.ts";
import { isFinished } from "../../shared/api/health.ts";
import { callerIn } from "../../dev/harness/add-ons.ts";
import { previewsIn } from "../support/previews.ts";
import { Transport } from "../../shared/kubernetes/client/transport.ts";
import { textOf } from "../e2e/manual/pages.ts";
import { until } from "../../dev/harness/until.ts";
import { watchCluster } from "../../shared/engine/watch/watcher.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { ask, withdraw, plain, standing } = scenesIn(cluster);

/** A watcher under the functions' rights. It is stopped when the test ends. */
function watching(wake?) {
  const stop = new AbortController();
  const seen = { causes: [], troubles: [], busy: false, lastAt: 0 };
  const ended = watchCluster(cluster.functions, {
    signal: stop.signal,
    onTrouble: (message) => seen.troubles.push(message),
    async wake(cause) {
      seen.causes.push(cause);
      seen.busy = true;
      const isDone = wake ? await wake() : isFinished(await cluster.pass());
      Object.assign(seen, { busy: false, lastAt: Date.now() });
      return isDone;
    },
  });
  const end = () => (stop.abort(), ended);
  onTestFinished(end);
  const settled = () => until(() => seen.lastAt > 0 && !seen.busy && Date.now() - seen.lastAt > 1200);
  return Object.assign(seen, { end, settled });
}

const openWatches = () => cluster.proxy.requests.filter((request) => request.close && !request.isClosed);
const watchedPaths = () => openWatches().map(({ path }) => path);
const readyOf = async (name) => (await cluster.get(feature(name))).status?.conditions[1].status;

describe("a watch", () => {
  it("installs on demand, sees the workload turn ready, and removes it when the grace period ends", async () => {
    const workload = deployment(cluster.ns, "a");
    await cluster.install({ features: [featureOf("a", [workload], { gracePeriod: "2s" })] });
    const watcher = watching();
    await watcher.settled();
    await ask("a");
    await eventually(() => cluster.exists(workload)).toBe(true);
    await watcher.settled();
    await cluster.makeReady(workload);
    await eventually(() => readyOf("a")).toBe("True");
    await withdraw("a");
    await eventually(() => cluster.exists(workload)).toBe(false);
    expect(watcher.causes).toContain("a grace period ended");
    expect(watcher.troubles).toEqual([]);
    expect(openWatches().every(({ accept }) => accept.includes("as=PartialObjectMetadata;"))).toBe(true);
  });

  it("follows an asker's status where a rule reads it", async () => {
    await cluster.addCrds(crdOf("Policy", "policies"));
    const rule = { object: { apiVersion: "example.test/v1", kind: "Policy", path: "status.on" } };
    await cluster.install({ features: [plain("a", { neededWhen: [rule] })] });
    const policy = await cluster.apply(custom("Policy", cluster.ns, "p"));
    await watching().settled();
    await cluster.patch(policy, { status: { on: true } }, "/status");
    await eventually(standing).toEqual(["a"]);
  });

  it("tries again if its pass was left to a holder of the Lease that then dies", async () => {
    await cluster.install({ features: [plain("a")] });
    await watching().settled();
    const renewTime = new Date().toISOString().replace("Z", "000Z");
    await cluster.apply({ ...LEASE, spec: { holderIdentity: "dead", leaseDurationSeconds: 3, renewTime } });
    await ask("a");
    await eventually(standing).toEqual(["a"]);
  });

  it("ignores our own writes and an asker's status, and repairs what a person deletes", async () => {
    await cluster.addCrds(crdOf("Policy", "policies"));
    const rule = { object: { apiVersion: "example.test/v1", kind: "Policy", path: "spec.on" } };
    const policy = custom("Policy", cluster.ns, "p", { on: true });
    await cluster.install({ features: [plain("a", { neededWhen: [rule] }), plain("b")] });
    await cluster.apply(policy);
    const watcher = watching();
    await watcher.settled();

    watcher.causes.length = 0;
    await cluster.patch(policy, { status: { seen: 1 } }, "/status");
    await cluster.apply(configMap(cluster.ns, "unrelated"), service(cluster.ns, "unrelated"));
    await ask("b");
    await eventually(standing).toContain("b");
    await watcher.settled();
    expect(watcher.causes).toEqual([`ConfigMap ${cluster.ns}/wants-b was added`]);

    await cluster.remove(service(cluster.ns, "a"));
    await eventually(standing).toContain("a");
  });

  it("merges the changes that come during a pass into one more", async () => {
    await cluster.install({ features: [plain("a")] });
    let gate = Promise.withResolvers();
    gate.resolve();
    const watcher = watching(() => gate.promise.then(() => true));
    await watcher.settled();
    watcher.causes.length = 0;
    gate = Promise.withResolvers();
    await ask("a");
    await until(() => watcher.busy);
    await ask(...Array.from({ length: 30 }, (_, index) => `n${index}`));
    await sleep(1000);
    gate.resolve();
    await watcher.settled();
    expect(watcher.causes).toHaveLength(2);
  });

  /** Starts a caller in each of some sleeping namespaces, under a watcher whose clock stands still. */
  async function stirred(count) {
    const previews = await previewsIn(cluster).asleep(count);
    const watcher = watching(() => Promise.resolve(true));
    await watcher.settled();
    watcher.causes.length = 0;
    // The clock moves only when it is told to, so a slow machine cannot end the quiet.
    const stopped = vi.spyOn(Transport.prototype, "now").mockReturnValue(Date.now() + 1000);
    onTestFinished(() => stopped.mockRestore());
    await cluster.apply(...previews.map((one) => callerIn(one)));
    await sleep(1500);
    return { watcher, previews };
  }

  it.for([
    ["a short quiet after callers in four", 4, 1],
    ["a longer quiet after callers in five", 5, 0],
  ])("waits for %s sleeping namespaces", async ([, count, early]) => {
    const { watcher } = await stirred(count);
    cluster.advance(100);
    if (early) await until(() => watcher.causes.length > 0);
    await sleep(500);
    expect(watcher.causes).toHaveLength(early);
    cluster.advance(200);
    await eventually(() => watcher.causes).toHaveLength(1);
  });

  it("waits no more than 5 seconds for a rush that never goes quiet", async () => {
    const { watcher, previews } = await stirred(5);
    for (let elapsedMs = 200; elapsedMs <= 5000; elapsedMs += 200) {
      cluster.advance(200);
      await cluster.patch(callerIn(previews[0]), { data: { edit: String(elapsedMs) } });
      await sleep(100);
    }
    await eventually(() => watcher.causes).not.toEqual([]);
  });

  it("follows the kinds that features read, also one whose CRD comes later", async () => {
    await cluster.install({ features: [plain("a")] });
    const watcher = watching();
    await watcher.settled();
    const rule = { object: { apiVersion: "example.test/v1", kind: "Gadget", plural: "gadgets" } };
    await cluster.install({ features: [plain("a", { neededWhen: [rule] })] });
    await watcher.settled();
    await cluster.addCrds(crdOf("Gadget", "gadgets"));
    await eventually(watchedPaths).toContain("/apis/example.test/v1/gadgets");
    await cluster.apply(custom("Gadget", cluster.ns, "g"));
    await eventually(standing).toEqual(["a"]);

    await cluster.remove(custom("Gadget", cluster.ns, "g"));
    await cluster.install({ features: [plain("a")] });
    await eventually(watchedPaths).not.toContain("/apis/example.test/v1/gadgets");
    await watcher.end();
    await eventually(watchedPaths).toEqual([]);
  });

  it("loses no change to an expired version", async () => {
    await cluster.install({ features: [plain("a")] });
    await watching().settled();
    const expired = JSON.stringify({ type: "ERROR", object: JSON.parse(status(410, "Expired").body) });
    cluster.proxy.intercept = onFirst(
      (request) => listsDefinitions(request) && request.query.has("watch"),
      () => ask("a").then(() => ({ status: 200, body: `${expired}\n` })),
    );
    openWatches().find(listsDefinitions).close();
    await eventually(standing).toEqual(["a"]);
  });

  it("loses no change across a restart of the API server", async () => {
    await cluster.install({ features: [plain("a"), plain("b")] });
    const watcher = watching();
    await watcher.settled();
    // The watcher is kept out until the change has been made.
    cluster.proxy.intercept = () => "drop";
    await cluster.plane.restartApiServer();
    await ask("a");
    cluster.proxy.intercept = undefined;
    await eventually(standing).toEqual(["a"]);
    await eventually(watchedPaths).toContain("/api/v1/configmaps");
    await ask("b");
    await eventually(standing).toEqual(["a", "b"]);
    expect(watcher.troubles).not.toEqual([]);
  });

  it("says once what it may not watch, and wakes no pass for each try", async () => {
    await cluster.install({ features: [plain("a")] });
    cluster.proxy.intercept = (request) =>
      listsDefinitions(request) && request.query.has("watch") ? status(403, "Forbidden") : undefined;
    const watcher = watching();
    await watcher.settled();
    const wakes = watcher.causes.length;
    await until(
      () => cluster.proxy.requests.filter((one) => listsDefinitions(one) && one.query.has("watch")).length > 4,
    );
    expect(watcher.troubles).toEqual([expect.stringMatching(/cannot watch ConfigMap.*403/)]);
    expect(watcher.causes).toHaveLength(wakes);
  });

  it("tries a pass again that did not finish", async () => {
    await cluster.install();
    const watcher = watching(() => Promise.resolve(false));
    await eventually(() => watcher.causes).toContain("the last pass did not finish");
  });
});

describe("housekeeper watch", () => {
  it("runs as the manual's pod would, prints each change as a line of JSON, and stops cleanly on SIGTERM", async () => {
    await cluster.install({ features: [plain("a")] });
    const example = loadAll(textOf("docs/examples/pod/watch.yaml"));
    await cluster.kubectl("apply -f -", example);
    await cluster.rbacInForce();
    const token = await cluster.kubectl("create token housekeeper-watch -n housekeeper-system");
    const folder = folderWith({ token: token.trim(), "ca.crt": cluster.plane.ca });
    const kubeconfig = example
      .find(({ kind }) => kind === "ConfigMap")
      .data.config.replaceAll("/var/run/secrets/kubernetes.io/serviceaccount", folder)
      .replace("https://kubernetes.default.svc", cluster.plane.server);
    const command = housekeeper("watch -o json", { env: { KUBECONFIG: `${folderWith({ kubeconfig })}/kubeconfig` } });
    onTestFinished(() => command.child.kill("SIGKILL"));
    await eventually(() => command.output.stdout).toContain("\n");
    await ask("a");
    await eventually(() => command.output.stdout).toContain('"create"');
    command.child.kill("SIGTERM");
    const { status: exit, stdout, stderr } = await command;
    expect([exit, stderr]).toEqual([0, expect.not.stringContaining("warning")]);
    expect(
      stdout
        .trim()
        .split("\n")
        .flatMap((line) => changes(JSON.parse(line))),
    ).toEqual(["create done Needed Service/a"]);
    expect((await cluster.get(LEASE)).spec.holderIdentity).toBeUndefined();
  });
});
