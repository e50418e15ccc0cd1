import type {
  Action,
  Change,
  ChangeReason,
  Cost,
  FeatureReport,
  FieldChange,
  Footprint,
  Report,
} from "../../shared/api/report.ts";
import { formatDuration, toSeconds } from "../../shared/util/duration.ts";
import { clip, counted } from "../../shared/util/text.ts";
import { groupBy } from "../../shared/util/collections.ts";
import { advice, bare, type Message } from "../../shared/util/message.ts";
import { fleetCommand } from "../../shared/aws/fleet/command.ts";

/** The report's vocabulary in words, for every format that people read. */

export const VERBS: Record<Action, { sign: string; planned: string; done: string }> = {
  create: { sign: "+", planned: "create", done: "created" },
  update: { sign: "~", planned: "update", done: "updated" },
  delete: { sign: "-", planned: "delete", done: "deleted" },
  mark: { sign: "?", planned: "mark", done: "marked" },
  unmark: { sign: "^", planned: "unmark", done: "unmarked" },
  keep: { sign: "=", planned: "keep", done: "kept" },
  skip: { sign: "=", planned: "skip", done: "skipped" },
  adopt: { sign: "+", planned: "adopt", done: "adopted" },
  release: { sign: "~", planned: "release", done: "released" },
  restore: { sign: "+", planned: "restore", done: "restored" },
  sleep: { sign: "-", planned: "sleep", done: "asleep" },
  wake: { sign: "+", planned: "wake", done: "woken" },
};

const CAUSES: Partial<Record<ChangeReason, Message>> = {
  Changed: "its manifest has changed",
  Drifted: "someone changed a field that the feature sets",
  ChangedHands: "it was another feature's",
  ReplicasClamped: "its replicas are outside min and max",
  Dropped: "the feature no longer declares it",
  Deleted: "its FlagService was deleted",
  Orphaned: "its feature is gone",
  Suspended: "suspended",
  TooManyRemovals: "too many removals are due at once",
  AwaitingPermit: advice`it waits for the fleet's permit; ${fleetCommand("NAME", "status", "--region", "REGION")} shows any hold`,
  Terminating: "it is being deleted",
};

export function verbOf({ action, outcome }: Change, dryRun: boolean): string {
  if (outcome === "failed" || outcome === "pending" || outcome === "deferred")
    return `${VERBS[action].planned} ${outcome}`;
  return dryRun ? VERBS[action].planned : VERBS[action].done;
}

export function timeLeft(removeAt: string, now: number): string {
  return formatDuration(Date.parse(removeAt) - now);
}

export function causeOf(change: Change, now: number, feature?: FeatureReport): Message {
  const { reason, message, removeAt, thenHeld, proviso } = change;
  if (removeAt && thenHeld)
    return advice`its grace period ends at ${toSeconds(removeAt)}, and then it is held: ${thenHeld.message ?? thenHeld.reason}`;
  if (proviso && !removeAt) return `only ${proviso}`;
  if (removeAt) {
    const when = `${change.sleeps ? "sleeps" : "is deleted"} in ${timeLeft(removeAt, now)}, at ${toSeconds(removeAt)}${proviso ? `, ${proviso}` : ""}`;
    return reason === "Dropped" ? advice`${CAUSES.Dropped}; ${when}` : when;
  }
  // The feature's own line has said why.
  if (reason === "Unknown" && (!message || bare(message) === bare(feature?.unknownBecause))) return "it may be needed";
  if (reason === "TooManyRemovals" && change.sleeps) return "too many are due to sleep at once";
  return message ?? CAUSES[reason] ?? "";
}

export function fieldChangeOf({ path, from, to }: FieldChange): string {
  const shown = (value: unknown): string => (value === undefined ? "(unset)" : clip(JSON.stringify(value), 300));
  return from === undefined ? `${path}: ${shown(to)}` : `${path}: ${shown(from)} -> ${shown(to)}`;
}

export function totalsOf({ changes, dryRun, deferred, problems }: Report): string {
  const label = (change: Change): string => {
    if (change.outcome === "held") return VERBS[change.action].done;
    return change.outcome === "planned" ? `to ${change.action}` : verbOf(change, dryRun);
  };
  const totals = [...groupBy(changes, label)].map(([words, group]) => `${group.length} ${words}`).join(", ");
  const acts = changes.some(({ outcome }) => outcome !== "held");
  const summary = acts ? `${dryRun ? "Plan" : "Done"}: ${totals}.` : `No changes${totals ? `; ${totals}` : ""}.`;
  const rest = {
    LeaseHeld: " Another pass is at work, and will do the rest.",
    OutOfTime: " Stopped early; the next pass goes on.",
  };
  const trouble = problems.length > 0 ? ` ${counted(problems.length, "problem")}.` : "";
  return summary + trouble + (deferred ? rest[deferred] : "");
}

/** Features in the report's order, then whatever else has changes: Housekeeper itself, and features that are gone. */
export function sections(report: Report): { name: string; feature?: FeatureReport; changes: Change[] }[] {
  const changes = groupBy(report.changes, ({ feature }) => feature);
  const features = new Map(report.features.map((feature) => [feature.name, feature]));
  const names = new Set([...features.keys(), ...changes.keys()]);
  return [...names].map((name) => ({
    name: name || "Housekeeper",
    feature: features.get(name),
    changes: changes.get(name) ?? [],
  }));
}

export function describeFootprint({
  pods,
  cpuMillis,
  memoryBytes,
  storageBytes,
  loadBalancers,
}: Footprint & Partial<Cost>): string {
  const mebibytes = Math.ceil(memoryBytes / 2 ** 20);
  const parts = [
    pods && counted(pods, "pod"),
    cpuMillis && (cpuMillis < 10_000 ? `${cpuMillis}m CPU` : `${Math.round(cpuMillis / 1000)} CPU`),
    memoryBytes && `${mebibytes < 10_000 ? `${mebibytes}Mi` : `${Math.ceil(mebibytes / 1024)}Gi`} memory`,
    storageBytes && `${Math.ceil(storageBytes / 2 ** 30)}Gi storage`,
    loadBalancers && counted(loadBalancers, "load balancer"),
  ];
  return parts.filter(Boolean).join(", ");
}
