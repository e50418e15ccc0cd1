/**
 * Which series show that an add-on is used. To teach Housekeeper another add-on's, add an entry. Give it `neverQuiet`
 * unless its source or a run shows that the series are kept while it is unused, and move for every way of using it.
 */

/** A selector, perhaps with PromQL that follows it and narrows it. `over` applies a function to the same span of time. */
export type Counter = string | { series: string; where: (over: (name: string, selector: string) => string) => string };

/** The labels that two series of one process share. */
export const ON_PROCESS = "on (namespace, pod, instance)";

/** Silence proves nothing about a process that has `when` above zero, unless it also reports all of `unless`. */
export interface Caveat {
  when: string;
  unless?: string[];
  cause: string;
}

export interface Counters {
  /** Series that rise with use. Probes, exporters and replication must not move them. */
  counters: Counter[];
  /** Series that are above zero while a client waits, and so sends nothing. */
  gauges?: string[];
  /** A series that each replica reports even when it is unused. Without it, silence proves nothing. */
  alive: string;
  /** A series that shows that the counter exists, where `alive` does not. A replica reports only if this is there too. */
  witness?: string;
  /** When the process started, which tells a count that began again from one that never moved. */
  started?: { metric: string; minus?: string };
  /** Set if it reports no such time, and `alive` is a counter. A restart then shows as a fall in that. */
  aliveResets?: boolean;
  /** Why these series can show use, but never silence. */
  neverQuiet?: string;
  /** Where its pod template matches this, it can be used in a way that these series miss. */
  blindSpot?: { pattern: RegExp; cause: string };
  caveats?: Caveat[];
}

/** What a user can do about an add-on whose counters miss some use. */
export function cannotShowSilence(because: string): string {
  return `${because}, so silence proves nothing; give a feature's traffic a counter that sees every use, or leave traffic out`;
}

/** A scrape may keep only a list of metrics, and one that it drops would read as zero. */
function needing(when: string, unless: string[]): Caveat {
  const cause = `Prometheus lacks one of its series ${unless.join(", ")}, so some use would not show; let the scrape keep them`;
  return { when, unless, cause };
}

const REFUSED_GET = 'redis_commands_rejected_calls_total{cmd="get"}';
const errors = (matcher: string): string => `redis_errors_total{err${matcher}}`;
/**
 * A scrape of Redis's own port is refused as a malformed GET, with the error ERR. So a client's refused GET is known by
 * any other error. Valkey asks for the password first: there, NOAUTH is put down to a failing scrape of that port.
 */
const REFUSED_GETS: Counter[] = [
  {
    series: REFUSED_GET,
    where: (over) => `unless ${ON_PROCESS} ${over("max_over_time", errors('=~"ERR|NOAUTH"'))} > 0`,
  },
  {
    series: errors('!="ERR"'),
    where(over) {
      const isScraped = `and on (namespace, pod, service) ${over("max_over_time", 'up{instance=~".*:6379"}')} == 0`;
      const scrapesGetErr = `${ON_PROCESS} ${over("increase", errors('="ERR"'))} > 0`;
      const byScrapes = `${over("max_over_time", errors('="NOAUTH"'))} ${isScraped} unless ${scrapesGetErr}`;
      return `and ${ON_PROCESS} ${over("max_over_time", REFUSED_GET)} > 0 unless (${byScrapes})`;
    },
  },
];

const HOUSEKEEPING = [
  "auth|hello|ping|info|role|select|client|config|latency|slowlog|command|commandlog|cluster",
  "replconf|psync|slaveof|replicaof|multi|exec",
  // Before Redis 7, these lines of an HTTP request count as commands.
  "post|host[:_]?",
].join("|");
const REDIS_ALIVE = 'redis_commands_total{cmd="info"}';
const WAITING = ["redis_blocked_clients", "redis_pubsub_channels", "redis_pubsub_patterns"];
const REDIS_STARTED = "redis_start_time_seconds";
const REDIS: Counters = {
  counters: [
    `redis_commands_total{cmd!~"(${HOUSEKEEPING})([|].*)?"}`,
    `redis_commands_rejected_calls_total{cmd!~"(${HOUSEKEEPING}|get)([|].*)?"}`,
    ...REFUSED_GETS,
  ],
  // A tracking client reads from its own cache for as long as its connection lasts.
  gauges: [...WAITING, "redis_pubsubshard_channels", "redis_tracking_clients"],
  alive: REDIS_ALIVE,
  started: { metric: REDIS_STARTED },
  caveats: [
    needing(REDIS_ALIVE, [...WAITING, REDIS_STARTED]),
    {
      when: 'redis_commands_total{cmd="ssubscribe"}',
      unless: ["redis_pubsubshard_channels"],
      cause: "a client may be waiting in SSUBSCRIBE, and there is no redis_pubsubshard_channels; upgrade its exporter",
    },
  ],
};

/**
 * Versions differ in whether they append a unit and `_total`. The chart's `prometheus` receiver scrapes the collector
 * itself. One that scrapes others makes it used anyway.
 */
const RECEIVED = ["accepted", "refused"].flatMap((outcome) =>
  ["spans", "metric_points", "log_records"].map(
    (signal) => `{__name__=~"otelcol_receiver_${outcome}_${signal}.*",receiver!~"prometheus(/.*)?"}`,
  ),
);

/** Jaeger 1 starts both at zero. Its last versions count OTLP spans only in the second. */
const COLLECTED = ["jaeger_collector_spans_received_total", "jaeger_collector_spans_saved_by_svc_total"];

/** By the name that `scan` prints. */
export const COUNTERS: Record<string, Counters | undefined> = {
  Redis: REDIS,
  Valkey: REDIS,
  Memcached: {
    counters: ["memcached_commands_total"],
    alive: 'memcached_commands_total{command="get",status="hit"}',
    started: { metric: "memcached_time_seconds", minus: "memcached_uptime_seconds" },
    blindSpot: { pattern: /proxy_config/, cause: "Memcached counts the requests that it proxies elsewhere" },
  },
  OPA: {
    counters: ['http_request_duration_seconds_count{handler!="health"}'],
    alive: 'http_request_duration_seconds_count{handler="health"}',
    aliveResets: true,
    // Only the tag says whether an image has the plugin, and a bare digest has none.
    blindSpot: {
      pattern: /envoy|-istio|\b9191\b|opa@sha256/,
      cause: "it may have the Envoy plugin, whose decisions OPA does not count",
    },
  },
  "oauth2-proxy": {
    counters: ["oauth2_proxy_requests_total"],
    // A request is counted when it ends, and a WebSocket may stay open for weeks.
    gauges: ["oauth2_proxy_requests_in_flight"],
    alive: "oauth2_proxy_requests_in_flight",
  },
  "OpenTelemetry collector": {
    counters: RECEIVED,
    alive: '{__name__=~"otelcol_process_uptime.*"}',
    neverQuiet: "a collector's counters appear only with use, and some receivers and extensions have none",
  },
  Jaeger: {
    counters: [...COLLECTED, "jaeger_query_requests_total", '{__name__=~"jaeger_storage_requests.*"}', ...RECEIVED],
    alive: '{__name__=~"jaeger_(collector_|query_|agent_)?build_info|otelcol_process_uptime.*"}',
    // That leaves Jaeger 1's separate collector as the only part that can be quiet.
    caveats: [
      {
        when: '{__name__=~"jaeger_(query_)?build_info"}',
        cause: cannotShowSilence("Jaeger does not count reads of its dependency graph"),
      },
      {
        when: '{__name__=~"jaeger_agent_build_info|otelcol_process_uptime.*"}',
        cause: cannotShowSilence("Housekeeper knows no counters that Jaeger 2, or an agent, keeps while it is unused"),
      },
      needing("jaeger_collector_build_info", COLLECTED),
    ],
  },
  flagd: {
    counters: ['{__name__=~"feature_flag.flagd.impression.*"}'],
    gauges: ['{__name__=~"feature_flag.flagd.sync.active_streams.*"}'],
    alive: 'target_info{service_name="flagd"}',
    neverQuiet: "flagd counts no impression for OFREP, a failed evaluation or an answer that a client has cached",
  },
  Keycloak: {
    counters: ['http_server_requests_seconds_count{uri!~".*/(health|metrics)(/.*)?"}'],
    alive: "http_server_active_requests",
    neverQuiet:
      "Keycloak's counters appear only with use, and clients check its tokens with keys that they have cached",
  },
};

/** For any workload with a sidecar. These count replication and scrapes too, so an add-on's own counters come first. */
export const ISTIO: Counters = {
  counters: ["istio_requests_total", "istio_tcp_connections_opened_total", "istio_tcp_received_bytes_total"].map(
    (metric) => `${metric}{reporter="destination"}`,
  ),
  alive: 'istio_build{component="proxy"}',
  neverQuiet: "Istio counts no UDP and no port-forward, and nothing at all if its server metrics are off",
};
