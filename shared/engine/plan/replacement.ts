import type { Instance } from "../render/instance.ts";
import type { PlanOptions, Step } from "./step.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import { describeObject, describeRef, groupKindOf, refKey, type KubeObject } from "../../kubernetes/objects/object.ts";
import { rollsOut } from "../../kubernetes/objects/workloads.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { asArray, asObject, objectsIn } from "../../util/json.ts";

/** An object that a needed instance no longer declares stays until the instance is ready without it. */

/** Why a needed instance is not ready yet, given its install steps. Undefined if it is. */
export function whyNotReplaced(
  instance: Instance,
  steps: readonly Step[],
  { inventory }: Snapshot,
  { dryRun, cleanup }: PlanOptions,
): string | undefined {
  const looksAhead = dryRun === true && !cleanup;
  const lacking = steps.find((step) => step.change.action !== "keep" && !(looksAhead && step.manifest));
  if (lacking) return `${describeRef(lacking.change.object)}, which the feature now declares, is not in place`;
  // A person who closes a route wants it closed now, however the service behind it is doing.
  if (instance.kind.dropsAtOnce) return undefined;

  const written = new Map(steps.map(({ change, manifest }) => [refKey(change.object), manifest]));
  for (const { key } of instance.desired) {
    const live = inventory.objects.get(key);
    const manifest = written.get(key);
    const object = manifest ? { ...manifest, status: rollsOut(manifest) ? undefined : live?.status } : live;
    const cause = object && whyNotReady(object);
    if (object && cause) return `it stays until ${describeObject(object)} is ready: ${cause}`;
  }
  return undefined;
}

/** What a manifest asks for that a live object holds, if only one object in a cluster can have it. */
export function clashWith(manifest: KubeObject, live: KubeObject): string | undefined {
  const held = exclusiveValuesOf(live);
  return exclusiveValuesOf(manifest).find((value) => held.includes(value));
}

function exclusiveValuesOf(object: KubeObject): string[] {
  if (groupKindOf(object) !== "/Service") return [];
  const { ports, healthCheckNodePort, clusterIP, clusterIPs } = asObject(object.spec);
  const nodePorts = [...objectsIn(ports).map(({ nodePort }) => nodePort), healthCheckNodePort];
  const addresses = [clusterIP, ...asArray(clusterIPs)].filter((address) => address !== "None");
  return [
    ...nodePorts.filter(Boolean).map((port) => `the node port ${String(port)}`),
    ...addresses.filter(Boolean).map((address) => `the address ${String(address)}`),
  ];
}
