import * as z from "zod";
import * as v from "./validation.ts";
import { bareObject, keyOf, refOfKey, type KubeObject } from "../kubernetes/objects/object.ts";
import { CRON_JOBS, DEPLOYMENTS, STATEFUL_SETS, type Resource } from "../kubernetes/objects/resources.ts";
import { getIn, withValue } from "../util/json.ts";
import { nextStep, type NextStep } from "../util/shell.ts";
import { managersOf } from "../kubernetes/apply/managed-fields.ts";

/** Workloads that someone else installed. Where one of our objects would be deleted, such a workload is scaled to zero. */

export const workloadSchema = v.strict({
  apiVersion: z.literal("apps/v1"),
  kind: z.enum(["Deployment", "StatefulSet"]),
  namespace: v.dnsLabel,
  name: z.string().refine((name) => /^[a-z0-9][-a-z0-9.]{0,252}$/.test(name), "must be a workload's name"),
});

/** A CronJob sleeps too, with its namespace's applications. Its count is 1, or 0 while it is suspended. */
const sleeperSchema = workloadSchema.extend({
  apiVersion: z.enum(["apps/v1", "batch/v1"]),
  kind: z.enum(["Deployment", "StatefulSet", "CronJob"]),
});

/** What is stored about a workload, from just before it is put to sleep. */
export const sleepSchema = z.object({
  workload: sleeperSchema,
  /** Empty if the count comes from the spare copy. */
  uid: z.string(),
  feature: z.string(),
  /** The count to wake it with. Unset once someone else has scaled it up. */
  replicas: z.int().min(1).optional(),
  /** Its generation before the scaling. Each change of the count adds one. */
  generation: z.int(),
  at: z.iso.datetime(),
  /** How often in a row someone else has scaled it up. */
  returns: z.int(),
  /** Fingerprints of the possible callers in spite of which it slept. Unset for a sleep from before release 0.4.0. */
  ruledOut: z.array(z.string()).optional(),
  /** Since when it has been unknown whether it is needed. */
  doubtedSince: z.iso.datetime().optional(),
  /** Since when the workload has been gone. It may come back at zero, as after `kubectl replace --force` or a restore. */
  missingSince: z.iso.datetime().optional(),
  /** Kept for a short while after the wake of a workload that Argo CD manages. */
  woken: z.object({ replicas: z.int().min(1), at: z.iso.datetime() }).optional(),
});

export type Workload = z.infer<typeof sleeperSchema>;
export type Sleep = z.infer<typeof sleepSchema>;

export function objectOfWorkload(workload: Workload): KubeObject {
  return bareObject(workload, workload.name, workload.namespace);
}

export function workloadKey(workload: Workload): string {
  return keyOf(objectOfWorkload(workload));
}

/** Undefined for an object of a kind that has no replicas to scale. */
export function workloadOfKey(key: string): z.infer<typeof workloadSchema> | undefined {
  const { group, kind, namespace, name } = refOfKey(key);
  const isScalable = group === "apps" && (kind === "Deployment" || kind === "StatefulSet");
  return isScalable ? { apiVersion: "apps/v1", kind, namespace, name } : undefined;
}

/** The same, and CronJobs. */
export function sleeperOfKey(key: string): Workload | undefined {
  const { group, kind, namespace, name } = refOfKey(key);
  return group === "batch" && kind === "CronJob"
    ? { apiVersion: "batch/v1", kind, namespace, name }
    : workloadOfKey(key);
}

export function isCronJob({ kind }: { kind: string }): boolean {
  return kind === CRON_JOBS.kind;
}

export function resourceOfWorkload({ kind }: { kind: string }): Resource {
  return [STATEFUL_SETS, CRON_JOBS].find((resource) => resource.kind === kind) ?? DEPLOYMENTS;
}

export function countOf(workload: KubeObject): number {
  if (isCronJob(workload)) return Number(getIn(workload, ["spec", "suspend"]) !== true);
  return Number(getIn(workload, ["spec", "replicas"]) ?? 1);
}

export function withCount(workload: KubeObject, count: number): KubeObject {
  return isCronJob(workload)
    ? withValue(workload, ["spec", "suspend"], count === 0)
    : withValue(workload, ["spec", "replicas"], count);
}

/** What a wake does to a workload, in words. */
export function describeWake(workload: { kind: string }, count: number): string {
  return isCronJob(workload) ? "it is resumed" : `it gets back its count of ${count}`;
}

export function scaleStep(
  { kind, name, namespace }: Omit<Workload, "apiVersion" | "kind"> & { kind: string },
  replicas: number,
): NextStep {
  const patch = JSON.stringify({ spec: { suspend: replicas === 0 } });
  if (isCronJob({ kind })) return nextStep("kubectl", "patch", "cronjob", name, "--namespace", namespace, "-p", patch);
  return nextStep("kubectl", "scale", kind.toLowerCase(), name, "--namespace", namespace, `--replicas=${replicas}`);
}

/** The count to wake a workload with. Undefined unless it is at zero, and we put one of its name to sleep. */
export function countToWakeWith(sleep: Sleep | undefined, live: KubeObject): number | undefined {
  return countOf(live) === 0 ? sleep?.replicas : undefined;
}

export const ARGO_CD_MANAGER = "argocd-controller";

/** The field managers of a workload's count. */
export function writersOf(live: KubeObject): string[] {
  return managersOf(live, isCronJob(live) ? "suspend" : "replicas");
}

/**
 * A sync applies the count that it read when it began. So a sync that causes a wake can write the zero back, and the
 * workload is then asleep as before.
 */
export function afterStaleSync(sleep: Sleep, live: KubeObject): Sleep {
  const { uid, generation = 1 } = live.metadata;
  if (!sleep.woken || sleep.replicas || sleep.uid !== uid || countOf(live) > 0) return sleep;
  const isSynced = writersOf(live).includes(ARGO_CD_MANAGER);
  return isSynced ? { ...sleep, replicas: sleep.woken.replicas, generation: generation - 1 } : sleep;
}

const MAX_DOUBT_MS = 10 * 60_000;

/** When a doubt has lasted long enough to end a sleep. A failed read that passes sooner wakes nothing. */
export function endOfDoubt(doubtedSince: string, gracePeriodMs: number): number {
  return Date.parse(doubtedSince) + Math.min(MAX_DOUBT_MS, gracePeriodMs);
}

/** How long an add-on stays up once its callers are at rest, unless its grace period is shorter. */
export const FOLLOWING_MS = 10 * 60_000;
/** How long a waking namespace's applications wait for its stores to be ready. */
export const MAX_STORE_WAIT_MS = 2 * 60_000;
