import { FEATURE_SERVICES, FLAG_SERVICES, GROUP, SLEEP_POLICIES } from "./names.ts";
import type { ObjectRef } from "../kubernetes/objects/object.ts";
import { nextStep, type NextStep } from "../util/shell.ts";

/** A unit is what comes and goes together. Its identity is a value, and is a text only where it is stored or shown. */

/** A FeatureService, a FlagService or a SleepPolicy. Only a FlagService has a namespace. */
export interface OwnerId {
  kind: string;
  namespace?: string;
  name: string;
}

export interface UnitId {
  /** Unset for an add-on that only `scan` looks at. */
  owner?: OwnerId;
  /** Set for one instance of a per-definition or per-namespace feature. */
  instance?: string;
  /** Its first workload. The kind is set only where two add-ons would otherwise have one name. */
  addOn?: { namespace: string; name: string; kind?: string };
  /** Set for all of one namespace's applications, which sleep together. */
  application?: { namespace: string };
}

/** As in `mocking`, `FlagService/flags/shop` and `SleepPolicy/previews`. */
export function ownerKeyOf({ kind, namespace, name }: OwnerId): string {
  return kind === FEATURE_SERVICES.kind ? name : [kind, namespace, name].filter(Boolean).join("/");
}

/** As in `mocking/stock-1x9`, `SleepPolicy/previews/shop/redis`, or `SleepPolicy/previews/shop` for applications. Stored: never change it. */
export function unitKeyOf(id: UnitId): string {
  const { owner, instance, addOn } = id;
  const parts = [owner ? ownerKeyOf(owner) : "AddOn", instance, namespaceOfUnit(id), addOn?.name, addOn?.kind];
  return parts.filter(Boolean).join("/");
}

/** For a key from the record, or a name that a person has typed. */
export function parseUnitKey(key: string): UnitId & { owner: OwnerId } {
  // A pass parses thousands of keys, and a split with a limit takes less than half the time.
  const [first = "", second, third = "", fourth = "", fifth] = key.split("/", 5);
  if (second !== undefined && first === SLEEP_POLICIES.kind) {
    const owner = { kind: first, name: second };
    if (third && !fourth) return { owner, application: { namespace: third } };
    return { owner, addOn: third ? { namespace: third, name: fourth, kind: fifth } : undefined };
  }
  if (second !== undefined && first === FLAG_SERVICES.kind)
    return { owner: { kind: first, namespace: second, name: third } };
  return { owner: { kind: FEATURE_SERVICES.kind, name: first }, instance: second };
}

/** Undefined for a feature, which may have objects in many. */
export function namespaceOfUnit({ addOn, application }: UnitId): string | undefined {
  return (addOn ?? application)?.namespace;
}

/** The key of the policy that covers a unit, if one does. */
export function policyOf({ owner }: UnitId): string | undefined {
  return owner?.kind === SLEEP_POLICIES.kind ? ownerKeyOf(owner) : undefined;
}

export function refOfOwner({ kind, namespace = "", name }: OwnerId): ObjectRef {
  return { group: GROUP, kind, namespace, name };
}

/** The command by which a person decides about a feature or a policy. */
export function cleanupCommand(key: string): NextStep {
  return nextStep("housekeeper", "cleanup", "--feature", key, "--yes");
}
