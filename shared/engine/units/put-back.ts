import { ARGO_CD_MANAGER, countOf, writersOf, type Sleep } from "../../api/sleep.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { clip } from "../../util/text.ts";
import { cleanupCommand } from "../../api/unit-id.ts";
import { storedSleep } from "../../api/stored.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { ownerOf, type Unit } from "./unit.ts";
import { advice, type Message } from "../../util/message.ts";

/** Someone else scales a sleeping workload up. Once is a person or an upgrade; again and again is a tool that we would be fighting. */

/** A return after a longer sleep than this starts the count again. */
const QUICK_RETURN_MS = 2 * 3_600_000;
const RETRY_AFTER_MS = 60_000;
const MAX_RETURNS = { writtenByGitOps: 1, trackedByGitOps: 2, other: 3 };

/** Our scaling added one to its generation, and scaling it up another. */
export function isPutBack(sleep: Sleep | undefined, live: KubeObject): boolean {
  const { uid, generation = 0 } = live.metadata;
  return sleep?.replicas !== undefined && sleep.uid === uid && countOf(live) > 0 && generation >= sleep.generation + 2;
}

/** How often in a row the workload has been scaled up by someone else, this time included. */
export function returnsOf(sleep: Sleep | undefined, live: KubeObject, now: number): number {
  if (!sleep || sleep.uid !== live.metadata.uid) return 0;
  if (!isPutBack(sleep, live)) return sleep.returns;
  return now - Date.parse(sleep.at) < QUICK_RETURN_MS ? sleep.returns + 1 : 1;
}

const GIT_OPS_WRITERS = [ARGO_CD_MANAGER, "kustomize-controller", "helm-controller"];

/** A person who scales an application up means to wake its namespace. A tool that heals drift does not. */
export function isHealed(sleep: Sleep, live: KubeObject, now: number): boolean {
  return now - Date.parse(sleep.at) < QUICK_RETURN_MS && writersOf(live).some((one) => GIT_OPS_WRITERS.includes(one));
}

/** A cleanup tries once. So it does not forgive a return from a sleep so recent that it may be its own. */
export function isRetried(unit: Unit, sleep: Sleep | undefined, now: number, mode: Mode): boolean {
  return mode.isDecided(unit) && (!sleep || now - Date.parse(sleep.at) > RETRY_AFTER_MS);
}

export interface Fight {
  /** Why the workload is left awake. */
  cause: Message;
  /** The setting that ends the fight. Under a policy, one setting serves for all its workloads. */
  remedy?: Message;
}

/** Undefined if the workload may sleep again. */
export function fightOver(live: KubeObject, unit: Unit, snapshot: Snapshot, mode: Mode): Fight | undefined {
  const sleep = storedSleep(snapshot, keyOf(live));
  const returns = unit.id.application ? (sleep?.returns ?? 0) : returnsOf(sleep, live, snapshot.now);
  if (returns === 0 || isRetried(unit, sleep, snapshot.now, mode)) return undefined;
  const writers = writersOf(live);
  if (writers.some((manager) => /^keda\b/.test(manager))) return { cause: "KEDA scales it, so it is left to KEDA" };
  const tool = gitOpsToolOf(live, unit.policy !== undefined);
  const isWriter = unit.id.application ?? writers.some((manager) => GIT_OPS_WRITERS.slice(0, 2).includes(manager));
  const limit = isWriter ? MAX_RETURNS.writtenByGitOps : tool ? MAX_RETURNS.trackedByGitOps : MAX_RETURNS.other;
  if (returns < limit) return undefined;
  const { name, setting } = tool ?? {
    name: writers[0] ? clip(writers[0], 60) : "something",
    setting: "stop that, or have it leave spec.replicas alone",
  };
  const cause = `${name} puts its replica count back, so it is left awake`;
  const remedy = advice`${setting}; then run ${cleanupCommand(tool ? ownerOf(unit) : unit.feature)}`;
  return tool && unit.policy
    ? { cause, remedy: advice`${name} puts replica counts back; ${remedy}` }
    : { cause: advice`${cause}; ${remedy}` };
}

const FOR_AN_APPLICATION_SET =
  "[{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}, {group: apps, kind: StatefulSet, jsonPointers: [/spec/replicas]}, {group: batch, kind: CronJob, jsonPointers: [/spec/suspend]}]";
const FOR_ALL_OF_FLUX = "[{paths: [/spec/replicas]}, {paths: [/spec/suspend], target: {kind: CronJob}}]";

function gitOpsToolOf(
  { kind, metadata }: KubeObject,
  isForAll: boolean,
): { name: string; setting: string } | undefined {
  const marks = [
    ...Object.keys({ ...metadata.labels, ...metadata.annotations }),
    ...(metadata.managedFields ?? []).map(({ manager }) => manager),
  ];
  const has = (...names: string[]): boolean => names.some((name) => marks.includes(name));
  const target = `kind: ${kind}, name: ${metadata.name}`;
  if (has("argocd-controller", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance")) {
    const [where, ignored] = isForAll
      ? ["the template of the ApplicationSet, or else in each Application", FOR_AN_APPLICATION_SET]
      : ["its Application", `[{group: apps, ${target}, jsonPointers: [/spec/replicas]}]`];
    const setting = `in ${where}, set spec.ignoreDifferences: ${ignored} and the sync option RespectIgnoreDifferences=true`;
    return { name: "Argo CD", setting };
  }
  const [its, ignored] = isForAll
    ? ["each", FOR_ALL_OF_FLUX]
    : ["its", `[{paths: [/spec/replicas], target: {${target}}}]`];
  if (has("helm-controller", "helm.toolkit.fluxcd.io/name")) {
    const setting = `in ${its} HelmRelease, set spec.driftDetection.ignore: ${ignored}`;
    return { name: "Flux", setting };
  }
  if (!has("kustomize-controller", "kustomize.toolkit.fluxcd.io/name")) return undefined;
  // Once Flux gives the field up, the server sets it to 1.
  const setting = `in ${its} Kustomization, set spec.ignore: ${ignored}, which needs kustomize-controller 1.9; taking spec.replicas out of its manifest instead can reset it to 1 replica`;
  return { name: "Flux", setting };
}
