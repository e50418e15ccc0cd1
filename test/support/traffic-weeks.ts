// Weeks of history, and the right verdict on each. Each case has a namespace of its own.
import { deployment } from "../../dev/harness/builders.ts";
import { redisHistory, scrapesOf } from "../../dev/local-prometheus/history.ts";
import { keyOf } from "../../shared/kubernetes/objects/object.ts";
import { DAY, HOUR, labelled, trafficOf } from "./traffic.ts";

export const now = 1_790_000_000;
const ago = (days) => now - days * DAY;
const WHOLE = { from: ago(8), to: now, every: 240 };
const [POD, NEXT_POD] = ["cache-5d4f8b7c9-abcde", "cache-6c9d7f8b4-fghjk"];
const replica = (more = {}, labels = { pod: POD }) => redisHistory({ ...WHOLE, labels, ...more });
const steady = (name, labels, valueAt = () => 1) => ({
  name,
  labels: { pod: POD, ...labels },
  samples: scrapesOf(WHOLE).map((time) => [time, valueAt(time)]),
});
const raised = (gauge) => [...replica().filter(({ name }) => name !== gauge), steady(gauge, {})];
const after = (moment) => (time) => Number(time > moment);
const NAP = [ago(4), ago(3)];
const napping = replica({ gaps: [NAP], restarts: [NAP[1]] });
const OWN = { counter: 'app_requests_total{app="a"}', alive: 'app_info{app="a"}' };

/** The name, the verdict, words of the reason, the history, and how the add-on differs from one Redis replica. */
export const CASES = [
  ["never used", "quiet", "nothing used it in 7d", replica()],
  ["used before the window", "quiet", "", replica({ uses: [ago(7.5)] })],
  ["used before the window, and restarted since", "quiet", "", replica({ uses: [ago(7.5)], restarts: [ago(2)] })],
  ["its first request ever", "active", "used after 2026-09-19", replica({ uses: [ago(2)] })],
  ["its first request ever, an hour ago", "active", "", replica({ uses: [now - HOUR] })],
  ["a second request", "active", "", replica({ uses: [ago(7.5), ago(1)] })],
  [
    "a count of one, a restart, and one again",
    "active",
    "",
    replica({ uses: [ago(7.5), ago(2) + 1], restarts: [ago(2)] }),
  ],
  ["a request during a gap", "active", "", replica({ uses: [ago(7.5), ago(3.5)], gaps: [NAP] })],
  [
    "a request and a restart during a gap",
    "unknown",
    "a gap between",
    replica({ uses: [ago(3.5)], gaps: [NAP], restarts: [ago(3.2)] }),
  ],
  ["two days of data", "unknown", "keep Prometheus's data for longer", replica({ from: ago(2) })],
  ["data that stops", "unknown", "a gap", replica({ to: now - HOUR })],
  ["no series", "unknown", "turn on its metrics", []],
  ["a replica that is not scraped", "unknown", "not every replica", replica(), { replicas: 2 }],
  ["two replicas", "quiet", "", [...replica(), ...replica({}, { pod: NEXT_POD })], { replicas: 2 }],
  [
    "one of two replicas scraped twice",
    "unknown",
    "not every replica",
    [...replica({}, { pod: POD, job: "a" }), ...replica({}, { pod: POD, job: "b" })],
    { replicas: 2 },
  ],
  [
    "an unscraped replica that has since been scaled away",
    "unknown",
    "not every replica",
    [...replica(), steady("kube_deployment_spec_replicas", { deployment: "cache" }, (time) => 2 - after(ago(3))(time))],
  ],
  [
    "a pod that was replaced",
    "quiet",
    "",
    [...replica({ to: ago(3) }), ...replica({ from: ago(3) }, { pod: NEXT_POD })],
  ],
  [
    "a replaced pod that was used",
    "active",
    "",
    [...replica({ to: ago(3), uses: [ago(4)] }), ...replica({ from: ago(3) }, { pod: NEXT_POD })],
  ],
  [
    "series of another workload with a longer name",
    "unknown",
    "no series",
    replica({}, { pod: "cache-two-5d4f8b7c9-abcde" }),
  ],
  ["labels with a Service and no pod", "quiet", "", replica({}, { service: "cache", instance: "10.0.0.1:9121" })],
  [
    "those labels, and a request",
    "active",
    "",
    replica({ uses: [ago(1)] }, { service: "cache", instance: "10.0.0.1:9121" }),
  ],
  ["a blocked worker", "active", "", raised("redis_blocked_clients")],
  ["a subscriber", "active", "", raised("redis_pubsub_channels")],
  [
    "a refused command",
    "active",
    "",
    [...replica(), steady("redis_commands_rejected_calls_total", { cmd: "get" }, after(ago(1)))],
  ],
  [
    "probes and replication",
    "quiet",
    "",
    [
      ...replica(),
      ...["ping", "replconf", "client|list"].map((cmd) => steady("redis_commands_total", { cmd }, (time) => time)),
    ],
  ],
  ["a gap that is our own sleep", "quiet", "", napping, { asleep: NAP }],
  ["the same gap with no sleep", "unknown", "a gap", napping],
  ["an unknown add-on", "unknown", "knows no counters", [], { image: "example.test/app:1" }],
  [
    "a Redis with no exporter that Istio saw called",
    "active",
    "",
    [
      steady("istio_build", { component: "proxy" }),
      steady("istio_tcp_connections_opened_total", { reporter: "destination" }, after(ago(1))),
    ],
  ],
  [
    "selectors of its own",
    "active",
    "",
    [steady("app_info", { app: "a" }), steady("app_requests_total", { app: "a" }, after(ago(1)))],
    { image: "example.test/app:1", spec: OWN },
  ],
];

export const weeks = () => CASES.flatMap((one, index) => labelled(one[3], { namespace: `case-${index}` }));

export const verdictsFrom = (url) =>
  trafficOf(
    CASES.map(({ 4: { replicas = 1, image = "redis:8", asleep, spec } = {} }, index) => {
      const workload = deployment(`case-${index}`, "cache", { container: { image }, spec: { replicas } });
      const [from, to] = (asleep ?? []).map((time) => new Date(time * 1000).toISOString());
      const sleeps = asleep && [{ workload: keyOf(workload), from, to }];
      return { workload, spec, sleeps, fronts: [{ name: "cache", workloads: [keyOf(workload)] }] };
    }),
    { url, now },
  );
