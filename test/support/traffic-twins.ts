// Histories in which silence must not be believed, each beside the nearest one in which it may be.
import { deployment } from "../../dev/harness/builders.ts";
import { redisHistory, scrapesOf } from "../../dev/local-prometheus/history.ts";
import { HOUR, labelled, trafficOf } from "./traffic.ts";

export const now = 1_790_000_000;
const SPAN = { from: now - 3 * HOUR, to: now, every: 120 };
const series = (name, labels, valueAt) => ({
  name,
  labels: { pod: "cache-0", ...labels },
  samples: scrapesOf(SPAN).map((time) => [time, valueAt(time)]),
});
const one = (name, labels = {}) => series(name, labels, () => 1);
const zero = (name, labels = {}) => series(name, labels, () => 0);
const rising = (name, labels = {}) => series(name, labels, (time) => time - SPAN.from);
export const redisWith = (more = {}) => redisHistory({ ...SPAN, labels: { pod: "cache-0" }, ...more });

/** An add-on of this image, with this history. */
const running = (image, history, more = {}) => ({ image, history, ...more });
const redis = (...more) => running("redis:8", [...redisWith(), ...more]);
const beside = (container) => ({
  ...running("redis:8", labelled(redisWith(), { pod: "redis-0" })),
  name: "redis",
  sidecar: { name: "side", ...container },
});
const refusedGets = rising("redis_commands_rejected_calls_total", { cmd: "get" });
const scraped = [refusedGets, rising("redis_errors_total", { err: "ERR" })];
const noPassword = [refusedGets, rising("redis_errors_total", { err: "NOAUTH" })];
const failingScrape = zero("up", { instance: "10.0.0.1:6379" });
const subscribedOnce = one("redis_commands_total", { cmd: "ssubscribe" });
const memcached = (more?) =>
  running("memcached:1", [zero("memcached_commands_total", { command: "get", status: "hit" })], more);
const opa = (image) => running(image, [rising("http_request_duration_seconds_count", { handler: "health" })]);
const RESTART = now - HOUR;
const decidedOnce = one("http_request_duration_seconds_count", { handler: "v1/data" });
const probedAnew = series("http_request_duration_seconds_count", { handler: "health" }, (time) =>
  time < RESTART ? time : time - RESTART,
);
const proxy = (inFlight) => running("oauth2-proxy:7", [inFlight("oauth2_proxy_requests_in_flight")]);
const [RECEIVED, SAVED] = ["received", "saved_by_svc"].map((name) => `jaeger_collector_spans_${name}_total`);
const collector = (...more) =>
  running("jaeger-collector:1", [one("jaeger_collector_build_info"), zero(RECEIVED), ...more]);
const UPTIME = rising("otelcol_process_uptime_seconds_total");
/** The feature's own selectors. NS stands for the case's namespace. */
const own = (counter, history, more = {}) =>
  running("app:1", [one("app_info"), ...history], { spec: { counter, alive: "app_info{NS}" }, ...more });
const OWN = "app_requests_total{NS}";
const counted = own(OWN, [zero("app_requests_total")]);
const second = { pod: "cache-1" };

/** The name, the verdict, words of its reason, the add-on, and its twin that is quiet. */
// oxfmt-ignore
export const TWINS = [
  ["a client in SSUBSCRIBE", "active", "used", redis(subscribedOnce, one("redis_pubsubshard_channels")), redis(subscribedOnce, zero("redis_pubsubshard_channels"))],
  ["SSUBSCRIBE under an old exporter", "unknown", "upgrade its exporter", redis(subscribedOnce), redis()],
  ["a client that caches keys", "active", "used", redis(one("redis_tracking_clients")), redis(zero("redis_tracking_clients"))],
  ["a gauge that the scrape drops", "unknown", "let the scrape keep", running("redis:8", redisWith().filter(({ name }) => name !== "redis_blocked_clients")), redis()],
  ["a refused GET with no error counts", "active", "used", redis(refusedGets), redis(...scraped)],
  ["a refused GET among scrapes of the port", "active", "used", redis(...scraped, failingScrape, noPassword[1]), redis(noPassword[1])],
  ["a GET with no password that is no scrape", "active", "used", redis(...noPassword), redis(...noPassword, failingScrape)],
  ["another refusal among scrapes with no password", "active", "used", redis(...noPassword, failingScrape, rising("redis_errors_total", { err: "NOPERM" })), redis(...scraped, failingScrape)],
  ["a command among the exporter's", "active", "used", redis(rising("redis_commands_total", { cmd: "commandeer" })),
    redis(...["commandlog|len", "command|info", "command", "cluster|info", "cluster", "host_"].map((cmd) => rising("redis_commands_total", { cmd })))],
  ["a second add-on in the pod", "unknown", "its container side", beside({ image: "oauth2-proxy:7" }), beside({ image: "redis-exporter:1", ports: [{ containerPort: 9121 }] })],
  ["another server in the pod", "unknown", "its container side", beside({ image: "web:1", ports: [{ containerPort: 80 }] }), beside({ image: "logs:1", ports: [{ name: "metrics", containerPort: 80 }] })],
  ["Memcached that was written to", "active", "used", running("memcached:1", [...memcached().history, rising("memcached_commands_total", { command: "set" })]), memcached()],
  ["Memcached as a proxy", "unknown", "proxies", memcached({ args: ["-o", "proxy_config=routelib"] }), memcached()],
  ["OPA with its Envoy plugin", "unknown", "Envoy plugin", opa("opa:1-envoy"), opa("opa:1")],
  ["OPA by digest alone", "unknown", "Envoy plugin", opa("opa@sha256:0a"), opa("opa:1@sha256:0a")],
  ["OPA with one decision before a restart, and one after", "active", "after a restart", running("opa:1", [probedAnew, decidedOnce]), running("opa:1", [...opa("").history, decidedOnce])],
  ["oauth2-proxy with an open WebSocket", "active", "used", proxy(one), proxy(zero)],
  ["OTLP spans in Jaeger 1's collector", "active", "used", collector(rising(SAVED)), collector(zero(SAVED))],
  ["that collector without a counter", "unknown", SAVED, collector(), collector(zero(SAVED))],
  ...[
    ["flagd", "flagd:1", one("target_info", { service_name: "flagd" }), "OFREP", "feature_flag_flagd_impression_total"],
    ["Keycloak", "keycloak:26", zero("http_server_active_requests"), "cached", "http_server_requests_seconds_count"],
    ["a collector", "otelcol:1", UPTIME, "some receivers", "otelcol_receiver_accepted_spans_total"],
    ["collector 0.130", "otelcol:1", UPTIME, "some receivers", "otelcol_receiver_accepted_spans__spans__total"],
    ["a collector with no suffix", "otelcol:1", UPTIME, "some receivers", "otelcol_receiver_refused_log_records"],
    ["Jaeger 2", "jaeger:2", UPTIME, "Jaeger 2", "jaeger_storage_requests_total"],
    ["Jaeger 1 in one", "jaegertracing/all-in-one:1", one("jaeger_build_info"), "dependency graph", "jaeger_query_requests_total"],
    ["Jaeger 1's query service", "jaeger-query:1", one("jaeger_query_build_info"), "dependency graph", "jaeger_query_requests_total"],
    ["a workload in Istio", "app:1", one("istio_build", { component: "proxy" }), "port-forward", "istio_requests_total"],
  ].flatMap(([name, image, alive, words, counter]) => {
    const labels = { reporter: "destination" };
    const vouchedFor = { ...counted, image };
    return [
      [`${name}, silent`, "unknown", words, running(image, [alive, zero(counter, labels)]), vouchedFor],
      [`${name}, used`, "active", "used", running(image, [alive, rising(counter, labels)]), vouchedFor],
    ];
  }),
  ["a Redis in Istio with no exporter", "unknown", "its exporter", running("redis:8", [one("istio_build", { component: "proxy" })]), redis(one("istio_build", { component: "proxy" }))],
  ["an own counter that is misspelt", "unknown", "never has both", own("app_request_total{NS}", counted.history.slice(1)), counted],
  ["an own counter with a misspelt label", "unknown", "never has both", own('app_requests_total{NS,pth!=""}', [rising("app_requests_total", { path: "/" })]),
    own('app_requests_total{NS,path!="/health"}', [rising("app_requests_total", { path: "/health" })])],
  ["an own counter that was dropped since", "unknown", "only while", own(OWN, [{ ...zero("app_requests_total"), samples: zero("").samples.slice(0, -20) }]), counted],
  ["an own counter that one replica lacks", "unknown", "not every replica", own(OWN, [one("app_info", second), zero("app_requests_total")], { replicas: 2 }),
    own(OWN, [one("app_info", second), zero("app_requests_total", { pod: "gateway-0" })], { replicas: 2 })],
];

const ADD_ONS = TWINS.flatMap((twins) => twins.slice(3));

export const twinHistories = () =>
  ADD_ONS.flatMap(({ history }, index) => labelled(history, { namespace: `twin-${index}` }));

/** The verdicts on one entry of `TWINS`. */
export function verdictsOnTwins(entry, url) {
  const asked = [2 * entry, 2 * entry + 1].map((index) => {
    const { name = "cache", image, args, sidecar, replicas = 1, spec } = ADD_ONS[index];
    const workload = deployment(`twin-${index}`, name, { container: { image, args }, spec: { replicas } });
    if (sidecar) workload.spec.template.spec.containers.push(sidecar);
    const filled = (selector) => selector.replace("NS", `namespace="twin-${index}"`);
    return { workload, spec: spec && { counter: filled(spec.counter), alive: filled(spec.alive) } };
  });
  return trafficOf(asked, { url, now, window: "2h" });
}
