import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { LIST_PRICES, monthlyCost } from "../scan/cost.ts";
import { hasFailed, readinessByFeature } from "../../../shared/api/health.ts";
import { INSTALLING, REMOVING, type ChangeReason } from "../../../shared/api/report.ts";
import { countToWakeWith } from "../../../shared/api/sleep.ts";
import { VERSION } from "../../../shared/api/version.ts";
import { type Decision, type PassResult } from "../../../shared/engine/index.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";
import { storedSleep } from "../../../shared/api/stored.ts";
import { sortedBy } from "../../../shared/util/collections.ts";

/** About as many as the record has room for. Those that sleep come first. */
const MAX_WORKLOAD_SERIES = 5_000;
const RESULTS = ["succeeded", "failed", "deferred"] as const;
const COUNTED_ACTIONS = [...INSTALLING, ...REMOVING];

/** The reasons for which something unused is kept, other than its grace period or someone's wish. */
const HOLDS: ChangeReason[] = [
  "Unknown",
  "TooManyRemovals",
  "ConfigurationChanged",
  "SlowRead",
  "AwaitingPermit",
  "PutBack",
  "Orphaned",
  "PossibleCallers",
  "RecentTraffic",
  "TrafficUnknown",
  "HoldsData",
  "CannotStoreCount",
];

/** What `watch` tells Prometheus. Every counter is there from the start, so that its first rise can be seen. */
export class WatchMetrics {
  readonly registry = new Registry();
  readonly #passes = new Counter(this.#about("passes_total", "Passes that have ended.", "result"));
  readonly #changes = new Counter(this.#about("changes_total", "Writes to objects.", "action", "outcome"));
  readonly #durations = new Histogram({
    ...this.#about("pass_duration_seconds", "How long passes took."),
    buckets: [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120],
  });
  readonly #lastSuccess = new Gauge(
    this.#about("last_successful_pass_timestamp_seconds", "When a pass last finished with no failure. 0 if none has."),
  );
  readonly #asleep = new Gauge(
    this.#about(
      "workload_asleep",
      "1 for a workload that sleeps, and 0 for one that could.",
      "namespace",
      "kind",
      "name",
    ),
  );
  readonly #ready = new Gauge(
    this.#about("feature_ready", "For a feature that is needed: 1 if it works for all that ask, or else 0.", "feature"),
  );
  readonly #holds = new Gauge(
    this.#about("holds", "Objects that are kept although nothing is known to need them.", "reason"),
  );
  readonly #saving = new Gauge(
    this.#about("estimated_monthly_saving_dollars", "What has been stopped would cost this at list prices."),
  );

  constructor() {
    new Gauge(this.#about("build_info", "Always 1.", "version")).set({ version: VERSION }, 1);
    for (const result of RESULTS) this.#passes.inc({ result }, 0);
    for (const action of COUNTED_ACTIONS)
      for (const outcome of ["done", "failed"]) this.#changes.inc({ action, outcome }, 0);
  }

  note({ report, decision }: PassResult, seconds: number): void {
    const result = hasFailed(report) ? "failed" : report.deferred ? "deferred" : "succeeded";
    this.#passes.inc({ result });
    this.#durations.observe(seconds);
    if (result === "succeeded") this.#lastSuccess.setToCurrentTime();
    for (const { action, outcome } of report.changes) {
      const hasEnded = outcome === "done" || outcome === "failed";
      if (hasEnded && COUNTED_ACTIONS.includes(action)) this.#changes.inc({ action, outcome });
    }
    // A pass that could not read the record knows nothing of what sleeps, so the last figures stand.
    if (!decision || decision.snapshot.stored.fault) return;
    for (const reason of HOLDS)
      this.#holds.set(
        { reason },
        report.changes.filter((one) => one.action === "keep" && one.reason === reason).length,
      );
    const saving = addFootprints(report.features.flatMap((feature) => feature.saving ?? []));
    this.#saving.set(monthlyCost({ ...saving, storageBytes: 0 }, LIST_PRICES));
    this.#noteWorkloads(decision);
    this.#ready.reset();
    for (const [feature, isReady] of readinessByFeature(report)) this.#ready.set({ feature }, Number(isReady));
  }

  #noteWorkloads({ snapshot }: Decision): void {
    const workloads = sortedBy(snapshot.workloads, ([key]) => key).flatMap(([key, live]) =>
      live ? { live, value: Number(countToWakeWith(storedSleep(snapshot, key), live) !== undefined) } : [],
    );
    this.#asleep.reset();
    for (const { live, value } of workloads.toSorted((a, b) => b.value - a.value).slice(0, MAX_WORKLOAD_SERIES))
      this.#asleep.set({ namespace: live.metadata.namespace, kind: live.kind, name: live.metadata.name }, value);
  }

  #about(
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `housekeeper_${name}`, help, labelNames, registers: [this.registry] };
  }
}
