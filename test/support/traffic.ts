import { afterAll, beforeAll, onTestFinished } from "vitest";
import { serveOnLoopback } from "../../dev/local-aws/loopback.ts";
import { startPrometheus } from "../../dev/local-prometheus/index.ts";
import { trafficMeterFor } from "../../shared/aws/traffic-meter.ts";
import { subjectsOf } from "../../shared/traffic/subject.ts";
import { combined } from "../../shared/traffic/verdict.ts";

export const [HOUR, DAY] = [3600, 86_400];

/** A real Prometheus for one test file. */
export function usePrometheus(history, suite?) {
  const prometheus = {};
  beforeAll(async () => Object.assign(prometheus, await startPrometheus({ history: history(), suite })), 600_000);
  afterAll(() => prometheus.stop?.());
  return prometheus;
}

export const labelled = (history, labels) =>
  history.map((series) => ({ ...series, labels: { ...series.labels, ...labels } }));

/** A store in front of a real one. `serve` may change the parameters, or the answer that it gets from `forward`. */
export async function standInFor(prometheus, serve) {
  const server = await serveOnLoopback(async ({ url }) => {
    const target = new URL(url, prometheus.url);
    return { body: await serve(target.searchParams, async () => (await fetch(target)).json()) };
  });
  onTestFinished(server.stop);
  return server;
}

/** Moves each of a range's ends to `move(time, step)`. */
export const moving = (move) => (parameters, forward) => {
  for (const name of parameters.has("step") ? ["start", "end"] : [])
    parameters.set(name, move(Number(parameters.get(name)), Number(parameters.get("step"))));
  return forward();
};

/** As Thanos Query Frontend does by default. */
export const flooring = moving((time, step) => Math.floor(time / step) * step);

/** The traffic of each workload, at `now` in seconds. One is given alone, or as `{ workload, spec, fronts, sleeps }`. */
export async function trafficOf(workloads, { url, labels, now = Date.now() / 1000, window = "7d", cluster, ...flags }) {
  const meter = trafficMeterFor({ prometheus: url, prometheusLabel: labels, ...flags }, cluster);
  const asked = workloads.map((one) =>
    subjectsOf([one.workload ?? one], {
      ...(one.workload && one),
      spec: { quietFor: window, ...(one.workload && one.spec) },
    }),
  );
  const measured = await meter.measure(asked.flat(), now * 1000);
  meter.close();
  return asked.map((subjects) =>
    combined(
      window,
      subjects.map((subject) => measured.get(subject)),
    ),
  );
}
