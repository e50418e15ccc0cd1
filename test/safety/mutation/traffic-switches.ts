// The clauses that keep traffic from being called quiet in error, and Prometheus's credentials from leaking.
import type { Switch } from "./switch.ts";

const noticedBy =
  (...tests: Switch["tests"]) =>
  (clause: string, file: string, from: string, to: string): Switch => ({ clause, file: `${file}.ts`, from, to, tests });

const counters = noticedBy("false-quiet", "counters");
const times = noticedBy("false-quiet", "own times");
const remarks = noticedBy("false-quiet", "remarks");
const clusters = noticedBy("false-quiet", "several clusters");
const repeated = noticedBy("store-credentials", "repeats a credential");
const inClear = noticedBy("store-credentials", "plain HTTP");
const rotated = noticedBy("store-credentials", "a token in Secrets Manager");

// oxfmt-ignore
export const TRAFFIC_SWITCHES: Switch[] = [
  times("an answer shows when it was computed", "traffic/reply", "clock?.values[index] !== time", "false"),
  times("a moved range is asked for again", "traffic/meter", "first.isShifted ?", "false ?"),
  times("the second try reaches the present", "traffic/grid", "if (lead > 0)", "if (false)"),
  remarks("a warning forbids quiet", "traffic/reply", `!text.startsWith('"PromQL info:') || `, ""),
  remarks("so does a remark on ignored samples", "traffic/reply", " || dropsSamples(text)", ""),
  remarks("so does one among the infos", "traffic/reply", "textsOf(infos).find(dropsSamples)", "undefined"),
  remarks("a histogram is not zero", "traffic/reply", " || hasHistogram", ""),
  counters("some add-ons are never quiet", "traffic/subject", "neverQuiet ?? ", ""),
  counters("flagd is never quiet", "traffic/counters", 'neverQuiet: "flagd', 'off: "flagd'),
  counters("Keycloak is never quiet", "traffic/counters", '"Keycloak\'s counters', 'undefined && "'),
  counters("a collector is never quiet", "traffic/counters", 'neverQuiet: "a collector', 'off: "a collector'),
  counters("Istio never shows silence", "traffic/counters", 'neverQuiet: "Istio', 'off: "Istio'),
  counters("a caveat forbids quiet", "traffic/verdict", " ?? caveat?.cause", ""),
  counters("Jaeger 1's readers are never quiet", "traffic/counters", '"jaeger_(query_)?build_info"', '"off"'),
  counters("Jaeger 2 is never quiet", "traffic/counters", '"jaeger_agent_build_info|otelcol_process_uptime.*"', '"off"'),
  counters("Jaeger 2's reads are use", "traffic/counters", "jaeger_storage_requests.*", "off"),
  counters("Jaeger 1's OTLP spans are use", "traffic/counters", "...COLLECTED,", "COLLECTED[0],"),
  counters("Jaeger 1's counters must exist", "traffic/counters", '"jaeger_collector_build_info", COLLECTED', '"off", COLLECTED'),
  counters("a collector's counter may have a unit", "traffic/counters", "${signal}.*", "${signal}(_total)?"),
  counters("Redis's gauges must exist", "traffic/counters", "needing(REDIS_ALIVE,", 'needing("off",'),
  counters("a shard's subscriber is use", "traffic/counters", '...WAITING, "redis_pubsubshard_channels",', "...WAITING,"),
  counters("an old exporter hides that subscriber", "traffic/counters", 'cmd="ssubscribe"', 'cmd="off"'),
  counters("a caching client is use", "traffic/counters", '"redis_tracking_clients"', '"off"'),
  counters("an unexplained refused GET is use", "traffic/counters", "series: REFUSED_GET", 'series: "off"'),
  counters("a refusal among scrapes is use", "traffic/counters", `errors('!="ERR"')`, '"off"'),
  counters("only a scrape excuses NOAUTH", "traffic/counters", " ${isScraped}", ""),
  counters("it does not where scrapes get ERR", "traffic/counters", " unless ${scrapesGetErr}", ""),
  counters("an open request is use", "traffic/counters", 'gauges: ["oauth2_proxy_requests_in_flight"],', ""),
  counters("Memcached's proxy is not counted", "traffic/counters", "/proxy_config/", "/^$/"),
  counters("OPA's digest may hide the plugin", "traffic/counters", "|opa@sha256", ""),
  counters("OPA's restart is seen", "traffic/counters", "aliveResets: true,", ""),
  counters("a second add-on in the pod is not counted", "traffic/subject", "return addOn !== ", "return false && "),
  counters("nor is another server", "traffic/subject", "return serves && ", "return false && "),
  counters("an own counter must exist", "traffic/queries", "witness ? witnessed(", "false ? witnessed("),
  counters("it must exist in each replica", "traffic/queries", " unless ${ON_PROCESS} ${reports}", ""),
  counters("a label that it demands must exist", "traffic/subject", ' || ["", ".*"].includes(value)', ""),
  clusters("two clusters' kubelets make a shared store", "traffic/clusters", "areOfSeveral(targets.filter(({ labels }) => labels.job)) || ", ""),
  clusters("so do two clusters' namesakes", "traffic/clusters", " || areOfSeveral(reports)", ""),
  clusters("one of the clusters may have no name", "traffic/clusters", "new Set(job.map(nameOf)).size > 1", "false"),
  clusters("a named add-on may be another cluster's", "traffic/clusters", "namesIn(reports).size > 0", "false"),
  repeated("a repeated credential is hidden", "traffic/secrets", "return repeats ?", "return false ?"),
  repeated("so is one that was cut short", "traffic/secrets", '.replace(/\\S*…\\S*/g, "…")', ""),
  inClear("no credential travels in clear", "traffic/credentials", "authorization && isInClear(url)", "false"),
  rotated("a refused token is read again", "traffic/credentials", "source?.forget()", "{}"),
  rotated("a kept token expires", "aws/traffic-meter", " && kept.until > Date.now()", ""),
];
