import type { Client } from "../kubernetes/client/client.ts";
import type { TokenSource } from "../traffic/credentials.ts";
import { TrafficMeter } from "../traffic/meter.ts";
import { Prometheus, type Signer } from "../traffic/prometheus.ts";
import { parseLabel, parseTarget } from "../traffic/target.ts";

/** What the flags of these names say. */
export interface PrometheusOptions {
  prometheus?: string;
  prometheusLabel?: readonly string[];
  prometheusAllowHttp?: boolean;
  prometheusTokenSecret?: string;
}

/** A rotated token is in use after this long, or as soon as the old one is refused. */
const TOKEN_KEPT_MS = 60_000;
/** By the secret's ARN. A fleet's worker makes a meter for each pass, and they share this. */
const tokens = new Map<string, { token: Promise<string>; until: number }>();

/** `names` fill the placeholders in labels, such as `{cluster}`. Undefined if no Prometheus was named. */
export function trafficMeterFor(
  { prometheus, prometheusLabel = [], prometheusAllowHttp, prometheusTokenSecret }: PrometheusOptions,
  cluster: Client,
  names: Record<string, string> = {},
): TrafficMeter | undefined {
  if (!prometheus) return undefined;
  const target = parseTarget(prometheus);
  const filled = (value: string): string =>
    value.replace(/\{(cluster|account|region)\}/g, (whole, name) => names[name] ?? whole);
  const labels = prometheusLabel.map(parseLabel).map(([name, value]): [string, string] => [name, filled(value)]);
  const sign = "url" in target && target.workspace ? signerFor(target.workspace.region) : undefined;
  const token = prometheusTokenSecret ? tokenIn(prometheusTokenSecret) : undefined;
  return new TrafficMeter(new Prometheus(target, cluster, sign, { allowHttp: prometheusAllowHttp, token }), labels);
}

/** What the stack tells its functions. */
export function prometheusFromEnvironment(): PrometheusOptions {
  const { PROMETHEUS, PROMETHEUS_LABELS = "[]", PROMETHEUS_TOKEN_SECRET } = process.env;
  return {
    prometheus: PROMETHEUS,
    prometheusLabel: JSON.parse(PROMETHEUS_LABELS),
    prometheusTokenSecret: PROMETHEUS_TOKEN_SECRET,
  };
}

/** The secret is read only when Prometheus is asked, and the SDK is loaded only then. */
function tokenIn(arn: string): TokenSource {
  return {
    read() {
      const kept = tokens.get(arn);
      if (kept && kept.until > Date.now()) return kept.token;
      const token = import("./token-secret.ts").then(({ readTokenSecret }) => readTokenSecret(arn));
      tokens.set(arn, { token, until: Date.now() + TOKEN_KEPT_MS });
      return token;
    },
    forget: () => void tokens.delete(arn),
  };
}

/** The AWS SDK is slow to load, so it is imported only for Amazon Managed Prometheus. */
function signerFor(region: string): Signer {
  let signer: Promise<Signer> | undefined;
  return async (url, query) => {
    signer ??= import("./workspace-signer.ts").then(({ workspaceSigner }) => workspaceSigner(region));
    return (await signer)(url, query);
  };
}
