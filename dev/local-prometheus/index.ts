import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startDaemon } from "../control-plane/daemon.ts";
import { freePort, LOOPBACK } from "../control-plane/ports.ts";
import { answersOk, waitUntilReady } from "../control-plane/readiness.ts";
import { createScratch } from "../control-plane/scratch.ts";
import { runStep } from "../toolchain/programs.js";
import { findPrometheus, prometheusOf } from "../toolchain/prometheus.ts";
import { openMetricsOf, type Series } from "./history.ts";

export interface LocalPrometheus {
  url: string;
  stop: () => Promise<void>;
}

export interface PrometheusSetup {
  /** What it has already recorded. */
  history?: readonly Series[];
  /** Its configuration file, as an object. */
  config?: object;
  /** The release of Debian to take it from, for a newer version than the usual one. */
  suite?: string;
}

/** A real Prometheus on loopback. */
export async function startPrometheus({ history = [], config = {}, suite }: PrometheusSetup): Promise<LocalPrometheus> {
  const { prometheus, promtool } = await (suite ? prometheusOf(suite) : findPrometheus());
  const { directory, remove } = await createScratch();
  const [configFile, samples, data] = [
    join(directory, "config.json"),
    join(directory, "history"),
    join(directory, "data"),
  ];
  await writeFile(configFile, JSON.stringify(config));
  if (history.length > 0) {
    await writeFile(samples, openMetricsOf(history));
    const backfill = ["tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration=500h"];
    await runStep(promtool, [...backfill, samples, data]);
  }
  const address = `${LOOPBACK}:${await freePort()}`;
  const storage = [`--storage.tsdb.path=${data}`, "--storage.tsdb.retention.time=100d"];
  const daemon = startDaemon(
    prometheus,
    [`--config.file=${configFile}`, `--web.listen-address=${address}`, ...storage],
    directory,
  );
  const stop = (): Promise<void> => daemon.stop().then(remove);
  const url = `http://${address}`;
  await waitUntilReady(daemon, [daemon], () => answersOk(`${url}/-/ready`)).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { url, stop };
}
