import { VERSION } from "../../shared/api/version.ts";
import { emptyReport } from "../../shared/api/report.ts";
import { overviewOf, problemsOf } from "../../cli/operations/fleet/overview.ts";
import { pricesFrom } from "../../cli/operations/scan/cost.ts";
import { unreachableSummary } from "../../shared/aws/fleet/summary.ts";

// Results for the views to show, with every kind of row.
export const NOW = Date.parse("2026-03-02T09:00:00Z");
const IN_TEN_MINUTES = "2026-03-02T09:10:00.000Z";
const FOOTPRINT = { pods: 2, cpuMillis: 500, memoryBytes: 2 ** 30, loadBalancers: 0 };

const needOf = (kind, namespace, name) => ({ source: { group: "", kind, namespace, name }, at: "config.redis.host" });

function featureReport(name, demand, state, neededBy, fields = {}) {
  const readiness = { ready: state === "Ready", state, message: "its objects are ready" };
  return {
    name,
    demand,
    neededBy,
    neededByCount: neededBy.length,
    mode: "Auto",
    suspended: false,
    ...readiness,
    ...fields,
  };
}

/** `name` stands wherever a user's text can. */
export function statusReport(name = "orders") {
  const object = { group: "apps", kind: "Deployment", namespace: "gateway-services", name: "opa" };
  const askers = [needOf("KongPlugin", "shop", name), needOf("ConfigMap", "payments", "checkout-api")];
  return {
    ...emptyReport(true),
    features: [
      featureReport("valkey", "Needed", "Ready", askers),
      featureReport("api-docs", "Needed", "Ready", askers.slice(1)),
      featureReport("opa", "Unused", "Ready", [], { cost: { ...FOOTPRINT, storageBytes: 0 } }),
      featureReport("otel-collector", "Unused", "NotInstalled", [], { saving: FOOTPRINT }),
    ],
    changes: [
      { action: "keep", outcome: "held", reason: "GracePeriod", feature: "opa", object, removeAt: IN_TEN_MINUTES },
    ],
    warnings: [
      {
        subject: askers[0].source,
        reason: "NoSuchFeature",
        message: `it asks for ${name}, and no feature has that name`,
      },
    ],
  };
}

export function scanResult(name = "orders") {
  const cost = { ...FOOTPRINT, storageBytes: 0, monthly: 18 };
  const candidate = (service, state, usedBy) => ({
    service: { namespace: "ratelimit", name: service },
    runs: "Valkey",
    managedBy: `Helm ${name}`,
    idle: state === "idle",
    state,
    usedBy,
    usedByCount: usedBy.length,
    possibleCallers: [],
    possibleCallerCount: 0,
    canSleep: true,
    cautions: [],
    cost,
    monthlySaving: 18,
  });
  const candidates = [candidate("old", "idle", []), candidate("valkey", "used", [needOf("KongPlugin", "shop", name)])];
  const none = { workloads: 0, namespaces: 0, monthly: 0 };
  const savings = {
    idle: { workloads: 1, namespaces: 1, monthly: 18 },
    restingCallers: none,
    unchangedNamespaces: none,
    withDataLoss: none,
  };
  return { candidates, savings, prices: pricesFrom([]), problems: [] };
}

/** Every tenth cluster is dead, and `opa` is held. */
export function fleetOverview(size, name = "sessions") {
  const features = [
    { name: "valkey", demand: "Needed", state: "Ready", runs: true },
    { name: "opa", demand: "Unused", state: "Ready", runs: true, removeAt: IN_TEN_MINUTES },
    { name, demand: "Unused", state: "NotInstalled", runs: false },
  ];
  const healthy = {
    at: NOW - 60_000,
    health: "Healthy",
    version: VERSION,
    problemCount: 0,
    problems: [],
    features,
    saving: FOOTPRINT,
  };
  const clusters = Array.from({ length: size }, (_, index) =>
    overviewOf(
      `arn:aws:eks:eu-west-1:111122223333:cluster/prod-${String(index).padStart(4, "0")}`,
      index % 10 === 9 ? unreachableSummary(`the API server ${name} does not answer`, NOW - 60_000) : healthy,
    ),
  );
  const removals = [
    { feature: "opa", losing: clusters.map(({ cluster }) => cluster), lost: [], limit: 3, isHeld: true },
  ];
  return { fleet: "main", mode: "run", clusters, removals, problems: problemsOf(clusters) };
}
