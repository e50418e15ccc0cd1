/** The add-ons that Housekeeper recognises. To teach it another, add an entry. */

import type { KnownAddOn } from "./known-add-on.ts";
import { KNOWN_STORES } from "./known-stores.ts";

const SPEAKS_REDIS = {
  ports: [6379, 26379],
  words: ["redis", "valkey", "keydb", "dragonfly"],
  protocols: "cache broker celery sidekiq resque bullmq bull rq queue session-store result-backend".split(" "),
  plugins: [
    ..."rate-limiting response-ratelimiting rate-limiting-advanced proxy-cache-advanced openid-connect".split(" "),
    ..."limit-count limit-req limit-conn".split(" "),
  ],
};
const SPEAKS_OIDC = { protocols: "oidc openid oauth oauth2 sso issuer jwks idp".split(" ") };
const SPEAKS_SMTP = { protocols: "smtp mail email mailer".split(" ") };
const TAKES_TRACES = { protocols: "otel otlp tracing trace traces telemetry collector".split(" ") };
const withRoles = (name: string): string[] =>
  ["", "-sentinel", "-cluster", "-replica", "-follower", "-slave", "slave"].map((role) => name + role);

// oxfmt-ignore
export const LIGHT_ADD_ONS: KnownAddOn[] = [
  { name: "Redis", images: [...withRoles("redis"), "redis-stack"], programs: ["redis-server", "redis-sentinel"], ...SPEAKS_REDIS },
  { name: "Valkey", images: [...withRoles("valkey"), "valkey-bundle"], programs: ["valkey-server", "valkey-sentinel"], ...SPEAKS_REDIS },
  { name: "KeyDB", images: ["keydb"], programs: ["keydb-server"], ...SPEAKS_REDIS },
  { name: "Dragonfly", images: ["dragonflydb/dragonfly"], ...SPEAKS_REDIS },
  { name: "Memcached", images: ["memcached"], ports: [11211], programs: ["memcached"], words: ["memcached", "memcache"], protocols: ["cache"] },
  { name: "OPA", images: ["opa"], ports: [8181, 9191], words: ["opa"], protocols: ["authz", "pdp"], plugins: ["opa"] },
  { name: "oauth2-proxy", images: ["oauth2-proxy"], ports: [4180], programs: ["oauth2-proxy"], words: ["oauth2-proxy"] },
  { name: "Keycloak", images: ["keycloak"], ports: [8080, 8443], programs: ["kc.sh"], words: ["keycloak"], ...SPEAKS_OIDC },
  { name: "Dex", images: ["dex"], ports: [5556], words: ["dex"], ...SPEAKS_OIDC },
  {
    name: "OpenTelemetry collector",
    images: [
      ...["", "-contrib", "-k8s", "-otlp"].map((build) => `opentelemetry-collector${build}`),
      "otel-collector", "aws-otel-collector", "splunk-otel-collector", "otelcol", "otelcol-contrib",
    ],
    ports: [4317, 4318],
    programs: ["otelcol", "otelcol-contrib", "otelcol-k8s"],
    words: ["otel", "otlp", "opentelemetry"],
    ...TAKES_TRACES,
    plugins: ["opentelemetry", "zipkin"],
    hasReceivers: true,
  },
  {
    name: "Jaeger",
    images: ["jaeger", "jaegertracing/all-in-one", "jaeger-all-in-one", "jaeger-collector", "jaeger-query", "jaeger-agent"],
    ports: [16686, 14268, 14250, 4317],
    words: ["jaeger"],
    ...TAKES_TRACES,
    hasReceivers: true,
  },
  { name: "Zipkin", images: ["zipkin"], ports: [9411], words: ["zipkin"], ...TAKES_TRACES, plugins: ["zipkin"] },
  { name: "Tempo", images: ["grafana/tempo", "grafana-tempo"], ports: [3200], words: ["tempo"], ...TAKES_TRACES },
  { name: "Rate limiter", images: ["ratelimit", "limitador", "gubernator"], ports: [8081], words: ["ratelimit", "limitador", "gubernator"], protocols: ["rate-limit", "rate-limiter"] },
  {
    name: "Mock server",
    images: ["stoplight/prism", "wiremock", "mockserver", "mockoon/cli", "microcks-uber"],
    ports: [8080, 1080, 4010],
    words: ["wiremock", "mockserver", "mockoon", "microcks"],
    protocols: ["mock"],
  },
  { name: "MailHog", images: ["mailhog"], ports: [1025, 8025], words: ["mailhog"], ...SPEAKS_SMTP },
  { name: "Mail catcher", images: ["mailpit", "maildev", "mailcatcher", "smtp4dev"], ports: [1025, 8025], words: ["mailpit", "maildev", "mailcatcher"], ...SPEAKS_SMTP },
  { name: "API docs", images: ["swagger-ui", "swagger-editor", "redoc", "scalarapi/api-reference"], ports: [], words: [] },
  { name: "flagd", images: ["flagd"], ports: [8013], words: ["flagd"], protocols: ["ofrep", "openfeature", "feature-flags"] },
  { name: "Kusk API server", images: ["kusk-gateway-api"], ports: [], words: [] },
  { name: "Kusk dashboard", images: ["kusk-gateway-dashboard"], ports: [], words: [] },
  { name: "Kusk developer portal", images: ["kusk-devportal"], ports: [], words: [] },
];

export const KNOWN_ADD_ONS = [...LIGHT_ADD_ONS, ...KNOWN_STORES];

/** Images that only assist an add-on: they watch it, configure it or stand in front of it. */
// oxfmt-ignore
export const ASSISTANT_IMAGES = [
  "redis-exporter", "valkey-exporter", "memcached-exporter", "statsd-exporter",
  "postgres-exporter", "mysqld-exporter", "mongodb-exporter", "rabbitmq-exporter", "kafka-exporter", "jmx-exporter",
  "elasticsearch-exporter", "clickhouse-exporter", "nats-exporter", "nats-server-config-reloader",
  "kube-mgmt", "kube-rbac-proxy", "configmap-reload", "prometheus-config-reloader", "k8s-sidecar",
  "haproxy", "twemproxy", "mcrouter", "tempo-query", "kusk-gateway-api-websocket",
  "istio/proxyv2", "linkerd/proxy",
];

/** A container named after the add-on and one of these, such as `flagd-ui`, assists it whatever its image. */
export const ASSISTANT_ROLES = ["ui", "exporter", "metrics", "reloader"];

/** What packagers and mirrors put before and after an image's name. */
export const IMAGE_PREFIXES = ["mirrored", "mirror", "library", "docker", "dockerhub", "bitnami", "dhi"];
// oxfmt-ignore
export const IMAGE_SUFFIXES = [
  "server", "slim", "alpine", "debian", "photon", "ubi", "rhel", "el", "centos", "distroless", "static",
  "fips", "hardened", "nonroot", "amd", "arm",
];

/** A container whose command has one of these, and no server program, is a client in the add-on's own image. */
export const CLIENT_PROGRAMS = /\b(redis|valkey|keydb)-(cli|benchmark)\b/;

/** A collector's receivers that wait to be called. Any other fetches data by itself. */
// oxfmt-ignore
export const PASSIVE_RECEIVERS = [
  "otlp", "otelarrow", "jaeger", "zipkin", "opencensus", "skywalking", "datadog", "sapm", "signalfx", "awsxray",
  "statsd", "carbon", "collectd", "influxdb", "wavefront", "prometheusremotewrite",
  "fluentforward", "loki", "syslog", "tcplog", "udplog", "splunkhec", "faro", "webhookevent", "nop",
];
