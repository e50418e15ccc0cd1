// `applications.traffic`, with the manual's own expressions, on a real Traefik that a real Prometheus scrapes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { expect, it, onTestFinished } from "vitest";
import { freePort } from "../../dev/control-plane/ports.ts";
import { served } from "../../dev/harness/add-ons.ts";
import { deployment } from "../../dev/harness/builders.ts";
import { folderWith, run } from "../../dev/harness/cli.ts";
import { serveOnLoopback } from "../../dev/local-aws/loopback.ts";
import { startPrometheus } from "../../dev/local-prometheus/index.ts";
import { condaEnvironment } from "../../dev/toolchain/conda.js";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { trafficMeterFor } from "../../shared/aws/traffic-meter.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { wholePreviewsIn } from "../support/whole-previews.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy } = wholePreviewsIn(cluster);
const { traffic } = load(readFileSync(join(PACKAGE_ROOT, "docs/examples/previews-traffic.yaml"), "utf8")).spec
  .applications;

it("one request keeps a preview awake, a preview with no counter sleeps, and a gap holds all", async () => {
  const bin = await condaEnvironment("gateway-programs", ["traefik=3", "valkey-server", "opa", "oauth2-proxy"]);
  const namespaces = [];
  for (const _ of [1, 2]) namespaces.push(await cluster.freshNamespace({ env: cluster.ns }));
  const [visited] = namespaces;
  await cluster.apply(...namespaces.flatMap((one) => served(deployment(one, "web"))));

  const backend = await serveOnLoopback(() => ({ body: "ok" }));
  onTestFinished(backend.stop);
  // Traefik's Kubernetes providers name a service so. They would dial pods, so the routes come from a file.
  const service = `${visited}-web-80`;
  const http = {
    routers: { web: { rule: "PathPrefix(`/`)", service, entryPoints: ["web"] } },
    services: { [service]: { loadBalancer: { servers: [{ url: backend.url }] } } },
  };
  const [web, metrics] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const traefik = run(join(bin, "traefik"), [
    `--entryPoints.web.address=${web}`,
    `--entryPoints.metrics.address=${metrics}`,
    "--metrics.prometheus.entryPoint=metrics",
    `--providers.file.filename=${join(folderWith({ "routes.yaml": { http } }), "routes.yaml")}`,
    "--global.checkNewVersion=false",
    "--global.sendAnonymousUsage=false",
  ]);
  onTestFinished(() => (traefik.child.kill(), traefik));
  const scrape = { job_name: "traefik", scrape_interval: "500ms", static_configs: [{ targets: [metrics] }] };
  const prometheus = await startPrometheus({ config: { scrape_configs: [scrape] } });
  onTestFinished(prometheus.stop);
  await cluster.install({
    features: [policy({ applications: { unchangedFor: "1s", traffic: { ...traffic, quietFor: "12s" } } })],
  });

  async function fates() {
    const meter = trafficMeterFor({ prometheus: prometheus.url });
    const { changes } = await cluster.pass({ meter, dryRun: true });
    meter.close();
    return namespaces.map((one) => changes.find(({ object }) => object.namespace === one)?.reason);
  }
  await sleep(1100);
  expect(await fates()).toEqual(["TrafficUnknown", "TrafficUnknown"]);
  await eventually(fates).toEqual(["Unused", "Unused"]);
  expect((await fetch(`http://${web}/`)).status).toBe(200);
  await eventually(fates).toEqual(["RecentTraffic", "Unused"]);
  traefik.child.kill();
  await eventually(fates).toEqual([expect.stringMatching(/Traffic/), "TrafficUnknown"]);
});
