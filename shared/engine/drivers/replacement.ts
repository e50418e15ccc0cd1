import { isAboutAlias, type JudgedUnit, type Step } from "./driver.ts";
import type { Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import {
  describeObject,
  describeRef,
  groupKindOf,
  refKey,
  refOfKey,
  type KubeObject,
} from "../../kubernetes/objects/object.ts";
import { countOf } from "../../api/sleep.ts";
import { whyNotReady } from "../../kubernetes/objects/readiness.ts";
import { containersOf, rollsOut } from "../../kubernetes/objects/workloads.ts";
import { asArray, asObject, getIn, objectsIn } from "../../util/json.ts";
import { whyNotServing } from "../../features/desired.ts";

/** An object that a needed unit no longer declares stays until the unit is ready without it. */

/** Why a needed unit is not ready yet, given its install steps. Undefined if it is. */
export function whyNotReplaced(
  unit: JudgedUnit,
  steps: readonly Step[],
  { inventory, workloads }: Snapshot,
  { isPreview, installs }: Mode,
): string | undefined {
  const looksAhead = isPreview && installs;
  const lacking = steps.find(
    (step) => step.change.action !== "keep" && !isAboutAlias(step) && !(looksAhead && step.manifest),
  );
  if (lacking)
    return `${describeRef(lacking.change.object)}, which the feature now declares, is not in place; if this object is in its way, delete it yourself`;
  // A person who closes a route wants it closed now, however the service behind it is doing.
  if (unit.kind.dropsAtOnce) return undefined;

  for (const key of unit.workloads) {
    const live = workloads.get(key);
    const cause = live && countOf(live) > 0 ? whyNotReady(live) : "it is not running";
    if (cause) return `it stays until ${describeRef(refOfKey(key))} is ready: ${cause}`;
  }

  const written = new Map(steps.map(({ change, manifest }) => [refKey(change.object), manifest]));
  for (const desired of unit.desired) {
    const { key } = desired;
    const live = inventory.objects.get(key);
    const manifest = written.get(key);
    const object = manifest ? { ...manifest, status: rollsOut(manifest) ? undefined : live?.status } : live;
    const cause = object && whyNotServing(desired, object);
    if (object && cause) return `it stays until ${describeObject(object)} is ready: ${cause}`;
  }
  return undefined;
}

/** What a manifest asks for that a live object holds, if only one object in a cluster can have it. */
export function clashWith(manifest: KubeObject, live: KubeObject): string | undefined {
  const held = exclusiveValuesOf(live);
  return exclusiveValuesOf(manifest).find((value) => held.includes(value));
}

/**
 * Whether a live object probably keeps its replacement from being admitted or scheduled. That depends on the cluster's
 * webhooks and nodes, so the replacement is still tried, and only a cleanup acts on this.
 */
export function mayBlock(manifest: KubeObject, live: KubeObject): boolean {
  const held = contendedValuesOf(live);
  return contendedValuesOf(manifest).some((value) => held.includes(value));
}

function contendedValuesOf(object: KubeObject): string[] {
  const rules = groupKindOf(object) === "networking.k8s.io/Ingress" ? objectsIn(getIn(object, ["spec", "rules"])) : [];
  const routes = rules.flatMap(({ host, http }) => objectsIn(getIn(http, ["paths"])).map(({ path }) => [host, path]));
  const hostPorts = containersOf(object).flatMap(({ ports }) =>
    objectsIn(ports).flatMap(({ hostPort }) => hostPort || []),
  );
  return [...routes, ...hostPorts].map((value) => JSON.stringify(value));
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
