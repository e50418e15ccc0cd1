import { FEATURE_SERVICES, FLAG_SERVICES, GROUP, SLEEP_POLICIES } from "./names.ts";
import type { ObjectRef } from "../kubernetes/objects/object.ts";
import { inlineCommand } from "../util/shell.ts";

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
}

/** As in `mocking`, `FlagService/flags/shop` and `SleepPolicy/previews`. */
export function ownerKeyOf({ kind, namespace, name }: OwnerId): string {
  return kind === FEATURE_SERVICES.kind ? name : [kind, namespace, name].filter(Boolean).join("/");
}

/** As in `mocking/stock-1x9`, or `SleepPolicy/previews/shop/redis`. Stored: never change it. */
export function unitKeyOf({ owner, instance, addOn }: UnitId): string {
  const parts = [owner ? ownerKeyOf(owner) : "AddOn", instance, addOn?.namespace, addOn?.name, addOn?.kind];
  return parts.filter(Boolean).join("/");
}

/** For a key from the record, or a name that a person has typed. */
export function parseUnitKey(key: string): UnitId & { owner: OwnerId } {
  const [first = "", second, third = "", fourth = "", fifth] = key.split("/");
  if (second !== undefined && first === SLEEP_POLICIES.kind) {
    const addOn = third ? { namespace: third, name: fourth, kind: fifth } : undefined;
    return { owner: { kind: first, name: second }, addOn };
  }
  if (second !== undefined && first === FLAG_SERVICES.kind)
    return { owner: { kind: first, namespace: second, name: third } };
  return { owner: { kind: FEATURE_SERVICES.kind, name: first }, instance: second };
}

/** The key of the policy that covers a unit, if one does. */
export function policyOf({ owner }: UnitId): string | undefined {
  return owner?.kind === SLEEP_POLICIES.kind ? ownerKeyOf(owner) : undefined;
}

export function refOfOwner({ kind, namespace = "", name }: OwnerId): ObjectRef {
  return { group: GROUP, kind, namespace, name };
}

/** The command by which a person decides about a feature or a policy, for use in a sentence. */
export function cleanupCommand(key: string): string {
  return inlineCommand("housekeeper", "cleanup", "--feature", key, "--yes");
}
