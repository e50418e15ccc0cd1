// `watch` as a process: its endpoints, and how it ends.
import { expect, it, onTestFinished } from "vitest";
import { freePort } from "../../dev/control-plane/ports.ts";
import { configMap, demandFor, definition, featureOf, service } from "../../dev/harness/builders.ts";
import { housekeeper } from "../../dev/harness/cli.ts";
import { eventually, useCluster } from "../support/cluster.ts";

const cluster = useCluster({ kusk: false, audit: false });

function watching(args = "") {
  const command = housekeeper(`watch ${args}`.trim(), { env: { KUBECONFIG: cluster.proxiedKubeconfig } });
  onTestFinished(() => (command.child.kill("SIGKILL"), command));
  return { command };
}

it("is unready and alive while the API server is down, and serves nothing else", async () => {
  await cluster.install();
  const address = `127.0.0.1:${await freePort()}`;
  const statusOf = (path, method = "GET") =>
    fetch(`http://${address}${path}`, { method }).then(
      ({ status }) => status,
      () => 0,
    );
  const health = async () => [await statusOf("/healthz"), await statusOf("/readyz")];
  cluster.proxy.intercept = () => "drop";
  watching(`--listen ${address}`);
  await eventually(health).toEqual([200, 503]);
  cluster.proxy.intercept = undefined;
  await eventually(health).toEqual([200, 200]);
  cluster.proxy.intercept = () => "drop";
  await eventually(health).toEqual([200, 503]);
  expect([await statusOf("/"), await statusOf("/metrics/x"), await statusOf("/metrics", "POST")]).toEqual([
    404, 404, 405,
  ]);
  await cluster.apply(demandFor(cluster.ns, "anything"));
  await eventually(async () => (await fetch(`http://${address}/metrics`)).text()).toMatch(
    /^housekeeper_passes_total\{result="failed"\} [1-9]/m,
  );

  expect(await watching(`--listen ${address}`).command).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cannot listen"),
  });
  expect((await watching("--listen 8080").command).status).toBe(2);
});

it("reports all that it did when SIGTERM comes in the middle of a pass", async () => {
  const maps = Array.from({ length: 12 }, (_, index) => configMap(cluster.ns, `map-${index}`));
  await cluster.install({ features: [featureOf("stopped", maps, { gracePeriod: "0s" })] });
  await cluster.apply(demandFor(cluster.ns, "stopped"));
  await cluster.pass();
  await cluster.remove(demandFor(cluster.ns, "stopped"));
  let deletes = 0;
  const { command } = watching("-o json");
  cluster.proxy.intercept = async ({ method, path }, forward) => {
    if (method !== "DELETE" || !path.includes("/configmaps/") || ++deletes !== 5) return undefined;
    const answer = await forward();
    command.child.kill("SIGTERM");
    await eventually(() => command.output.stderr).toContain("Stopping");
    return answer;
  };
  const { status, stdout } = await command;
  const told = JSON.parse(stdout).changes.filter(({ outcome }) => outcome === "done");
  expect([status, told.length, (await cluster.list("v1", "ConfigMap", cluster.ns)).length]).toEqual([0, 5, 7]);
  const removal = (await cluster.list("v1", "Event", "default")).find(({ reason }) => reason === "Removed");
  expect(removal.message.match(/map-\d+/g)).toHaveLength(5);
});

it("sees an edit to a ConfigMap that was created with a generation", async () => {
  const owned = service(cluster.ns, "late");
  await cluster.install({ features: [featureOf("late", [owned])] });
  const asker = demandFor(cluster.ns, "nothing");
  await cluster.kubectl("create -f -", [{ ...asker, metadata: { ...asker.metadata, generation: 4 } }]);
  expect((await cluster.get(asker)).metadata.generation).toBe(4);
  watching();
  // Wait until the passes that the start causes are over, so that only the edit can wake the next.
  let requests;
  await expect
    .poll(() => requests === (requests = cluster.proxy.requests.length) && requests > 20, {
      interval: 1500,
      timeout: 60_000,
    })
    .toBe(true);
  await cluster.patch(asker, { data: { "openapi.yaml": definition({ "x-late": true }) } });
  await eventually(() => cluster.exists(owned)).toBe(true);
});
