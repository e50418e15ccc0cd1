// Real add-ons, scraped by a real Prometheus: probes alone are quiet, and one request is active.
import { join } from "node:path";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, it } from "vitest";
import { freePort } from "../../dev/control-plane/ports.ts";
import { redis } from "../../dev/harness/add-ons.ts";
import { run } from "../../dev/harness/cli.ts";
import { startPrometheus } from "../../dev/local-prometheus/index.ts";
import { condaEnvironment } from "../../dev/toolchain/conda.js";
import { debianPrograms } from "../../dev/toolchain/debian.ts";
import { trafficOf } from "../support/traffic.ts";

let bin;
beforeAll(async () => {
  bin = await condaEnvironment("gateway-programs", ["traefik=3", "valkey-server", "opa", "oauth2-proxy"]);
});

const get = (address, path) =>
  fetch(`http://${address}${path}`, { redirect: "manual" }).then((answer) => answer.text());

/** A Valkey that a client uses by sending one line, and then waiting. Prometheus scrapes its own port too, by mistake. */
const valkey =
  (line, { password = "", flags = "", isScraped = true } = {}) =>
  ({ start, exporter, metrics, port, onTestFinished }) => {
    start(
      join(bin, "valkey-server"),
      `--port ${port} --bind 127.0.0.1${flags}${password && ` --requirepass ${password}`}`,
    );
    start(exporter, `-redis.addr=redis://127.0.0.1:${port} -web.listen-address=${metrics} -redis.password=${password}`);
    const use = () => {
      const socket = connect(port, "127.0.0.1").on("error", () => {});
      socket.write(`${line}\r\n`);
      onTestFinished(() => void socket.destroy());
    };
    const signIn = password ? ["-a", password] : [];
    const probe = () => run(join(bin, "valkey-cli"), ["-p", String(port), ...signIn, "PING"]);
    return { image: "valkey/valkey:9", probe, use, scrapedPort: isScraped && port };
  };

/** Each starts the add-on with its metrics at `metrics`, and gives a probe and a use of it. */
const ADD_ONS = {
  "Valkey and a GET": valkey("GET a"),
  "Valkey and a GET with no password": valkey("GET a", { password: "p", isScraped: false }),
  "Valkey and a GET with its password": valkey("AUTH p\r\nGET a", { password: "p" }),
  "Valkey and a worker in BLPOP": valkey("BLPOP jobs 0"),
  "Valkey and a client in SSUBSCRIBE": valkey("SSUBSCRIBE news"),
  "Valkey in cluster mode": (place) =>
    valkey("DBSIZE", {
      flags: ` --cluster-enabled yes --cluster-port ${place.sparePort} --cluster-config-file nodes-${place.port}.conf`,
    })(place),
  OPA({ start, metrics }) {
    start(join(bin, "opa"), `run --server --skip-version-check --addr=${metrics}`);
    return {
      image: "openpolicyagent/opa:1",
      probe: () => get(metrics, "/health"),
      use: () => get(metrics, "/v1/data/allow"),
    };
  },
  "oauth2-proxy"({ start, metrics, port }) {
    const address = `127.0.0.1:${port}`;
    const client = `--client-id=a --client-secret=b --cookie-secret=${"c".repeat(32)} --email-domain=* --provider=github`;
    start(
      join(bin, "oauth2-proxy"),
      `--http-address=${address} --metrics-address=${metrics} --upstream=static://202 ${client}`,
    );
    return { image: "oauth2-proxy:7", probe: () => get(address, "/ping"), use: () => get(address, "/oauth2/auth") };
  },
};

describe.for([
  ["the usual Prometheus and exporter", undefined],
  ["Prometheus 3 and a current exporter", "sid"],
])("with %s", ([, suite]) => {
  let exporter;
  beforeAll(async () => {
    exporter = join(await debianPrograms(["prometheus-redis-exporter"], suite), "prometheus-redis-exporter");
  });

  // They spend their time waiting for the window to fill.
  it.concurrent.for(Object.keys(ADD_ONS))("%s", async (name, { expect, onTestFinished }) => {
    const start = (program, args) => {
      const running = run(program, args.split(" "), { cwd: process.env.HOME });
      onTestFinished(async () => {
        running.child.kill();
        await running;
      });
    };
    const metrics = `127.0.0.1:${await freePort()}`;
    const place = { start, exporter, metrics, port: await freePort(), sparePort: await freePort(), onTestFinished };
    const { image, probe, use, scrapedPort } = ADD_ONS[name](place);
    const probing = setInterval(() => void probe().catch(() => {}), 500);
    onTestFinished(() => clearInterval(probing));
    const labels = { namespace: "shop", pod: "cache-0" };
    const targets = [
      { targets: [metrics], labels },
      // In a pod, it would have its usual port.
      ...(scrapedPort
        ? [{ targets: [`127.0.0.1:${scrapedPort}`], labels: { ...labels, instance: "cache:6379" } }]
        : []),
    ];
    const config = { scrape_configs: [{ job_name: "pods", scrape_interval: "500ms", static_configs: targets }] };
    const { url, stop } = await startPrometheus({ config, suite });
    onTestFinished(stop);

    const workload = redis("shop", "cache", { container: { image } });
    const traffic = async () => (await trafficOf([workload], { url, window: "12s" }))[0];
    const patiently = { timeout: 120_000, interval: 1000 };
    await expect.poll(traffic, patiently).toMatchObject({ state: "quiet" });
    await use();
    await expect.poll(traffic, patiently).toMatchObject({ state: "active" });
    if (!/BLPOP|SSUBSCRIBE/.test(name)) return;

    // Once the command itself has left the window, only the waiting shows.
    await sleep(17_000);
    const lacksGauge =
      name.includes("SSUBSCRIBE") && !(await get(metrics, "/metrics")).includes("pubsubshard_channels");
    expect((await traffic()).state).toBe(lacksGauge ? "unknown" : "active");
  });
});
