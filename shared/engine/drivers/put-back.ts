import { countOf, type Sleep } from "../../api/sleep.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import { clip } from "../../util/text.ts";
import { cleanupCommand } from "../../api/unit-id.ts";
import { managersOf } from "../../kubernetes/apply/managed-fields.ts";

/** Someone else scales a sleeping workload up. Once is a person or an upgrade; again and again is a tool that we would be fighting. */

/** A return after a longer sleep than this starts the count again. */
const QUICK_RETURN_MS = 2 * 3_600_000;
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

/** Why the workload is left awake, with the setting that ends the fight. Undefined if it may sleep again. */
export function whyLeftAwake(returns: number, live: KubeObject, feature: string): string | undefined {
  const writers = managersOf(live, "replicas");
  if (returns > 0 && writers.some((manager) => /^keda\b/.test(manager))) return "KEDA scales it, so it is left to KEDA";
  const tool = gitOpsToolOf(live);
  const isWriter = writers.some((manager) => ["argocd-controller", "kustomize-controller"].includes(manager));
  const limit = isWriter ? MAX_RETURNS.writtenByGitOps : tool ? MAX_RETURNS.trackedByGitOps : MAX_RETURNS.other;
  if (returns < limit) return undefined;
  const { name, setting } = tool ?? {
    name: writers[0] ? clip(writers[0], 60) : "something",
    setting: "stop that, or have it leave spec.replicas alone",
  };
  return `${name} puts its replica count back, so it is left awake; ${setting}; then run ${cleanupCommand(feature)}`;
}

function gitOpsToolOf({ kind, metadata }: KubeObject): { name: string; setting: string } | undefined {
  const marks = [
    ...Object.keys({ ...metadata.labels, ...metadata.annotations }),
    ...(metadata.managedFields ?? []).map(({ manager }) => manager),
  ];
  const has = (...names: string[]): boolean => names.some((name) => marks.includes(name));
  const target = `kind: ${kind}, name: ${metadata.name}`;
  if (has("argocd-controller", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance")) {
    const setting = `in its Application, set spec.ignoreDifferences: [{group: apps, ${target}, jsonPointers: [/spec/replicas]}] and the sync option RespectIgnoreDifferences=true`;
    return { name: "Argo CD", setting };
  }
  if (has("helm-controller", "helm.toolkit.fluxcd.io/name")) {
    const setting = `in its HelmRelease, set spec.driftDetection.ignore: [{paths: [/spec/replicas], target: {${target}}}]`;
    return { name: "Flux", setting };
  }
  if (!has("kustomize-controller", "kustomize.toolkit.fluxcd.io/name")) return undefined;
  // Once Flux gives the field up, the server sets it to 1.
  const setting = `in its Kustomization, set spec.ignore: [{paths: [/spec/replicas], target: {${target}}}], which needs kustomize-controller 1.9; taking spec.replicas out of its manifest instead can reset it to 1 replica`;
  return { name: "Flux", setting };
}
