import { addOnsAmong, isAddOn, type AddOn } from "../add-ons/add-on.ts";
import type { Survey } from "../add-ons/survey.ts";
import type { Memory } from "../api/memory.ts";
import { SYSTEM_NAMESPACE } from "../api/names.ts";
import type { Exemption } from "../api/policy-report.ts";
import { workloadKey, workloadOfKey } from "../api/sleep.ts";
import { describeObject, keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { selects } from "../kubernetes/objects/workloads.ts";
import { groupBy, sortedBy } from "../util/collections.ts";
import { own } from "../util/json.ts";
import { addOnUnder, objectKeysOf, type Declared, type Feature } from "./feature.ts";
import { keepDirectiveOn } from "./keep.ts";
import { isOurs } from "./ownership.ts";
import { type Policy } from "./policy.ts";
import { parseUnitKey, policyOf } from "../api/unit-id.ts";

/** Which add-ons each policy covers. */

export interface Coverage {
  namespaces: number;
  exemptions: Exemption[];
  /** Why it cannot be told what the policy covers. */
  unknownBecause?: string;
}

export interface Covered {
  addOns: Declared[];
  /** By policy. */
  coverage: ReadonlyMap<string, Coverage>;
}

export interface Surroundings {
  namespaces: readonly KubeObject[];
  survey: Survey;
  /** By key: the add-ons' workloads. */
  objects: ReadonlyMap<string, KubeObject>;
  /** The FeatureServices and FlagServices, which come before any policy. */
  features: readonly Feature[];
  /** The add-ons that an invalid policy keeps. */
  kept: readonly Declared[];
  memory?: Memory;
}

const NEVER_MATCHED = ["kube-system", SYSTEM_NAMESPACE];

/** A workload's count and mark take at most this much of a report, with seven times the length of its key. */
const BYTES_PER_WORKLOAD = 800;
const ROOM_BYTES = 170_000;
const NO_ROOM = "its namespace's ServiceReport has no room for more add-ons";

export function matches({ covers }: Policy, { metadata }: KubeObject): boolean {
  const isEligible = !NEVER_MATCHED.includes(metadata.name) && !metadata.deletionTimestamp;
  return covers !== undefined && isEligible && selects(covers.namespaceSelector, metadata.labels ?? {});
}

export function cover(
  policies: readonly Policy[],
  { namespaces, survey, objects, features, kept, memory }: Surroundings,
): Covered {
  const coverage = new Map(policies.map(({ id }): [string, Coverage] => [id, { namespaces: 0, exemptions: [] }]));
  const claimed = new Set([...claimedBy(features), ...kept.flatMap(objectKeysOf)]);
  const found: { unit: Declared; addOn: AddOn; policy: string }[] = [];
  const exempt = (policy: string, { workloads }: AddOn, cause: Omit<Exemption, "workloads">): void =>
    void coverage.get(policy)?.exemptions.push({ workloads: workloads.map(({ ref }) => ref), ...cause });

  for (const namespace of namespaces) {
    const matching = policies.filter((policy) => matches(policy, namespace));
    for (const counts of matching.flatMap(({ id }) => coverage.get(id) ?? [])) counts.namespaces++;
    const addOns = addOnsAmong(
      survey,
      matching.length > 0 ? survey.workloadsIn(namespace.metadata.name).filter(isAddOn) : [],
    );
    for (const addOn of addOns) {
      const live = addOn.workloads.flatMap(({ key }) => objects.get(key) ?? []);
      const covering = matching.filter((policy) => runsOnly(policy, addOn));
      if (!covering[0] || live.some((workload) => isOurs(workload) || claimed.has(keyOf(workload)))) continue;
      const cause = whyExempt(addOn, [namespace, ...live], covering);
      if (cause) for (const { id } of covering) exempt(id, addOn, cause);
      else found.push({ addOn, policy: covering[0].id, unit: unitOf(covering[0], addOn, addOns) });
    }
  }

  // Those that are stored already come first, so that a newcomer displaces none.
  const used = new Map<string, number>();
  const admitted = sortedBy(
    found,
    ({ unit: { key, workloads } }) =>
      `${Number(![...workloads].some((one) => own(memory?.sleeping, one)))}${Number(!own(memory?.instances, key))}${key}`,
  ).filter(({ policy, addOn }) => {
    const { namespace } = addOn.name;
    const bytes = addOn.workloads.reduce(
      (sum, { key }) => sum + BYTES_PER_WORKLOAD + 7 * key.length,
      used.get(namespace) ?? 0,
    );
    used.set(namespace, bytes);
    if (bytes > ROOM_BYTES) exempt(policy, addOn, { reason: "TooManyInstances", message: NO_ROOM });
    return bytes <= ROOM_BYTES;
  });
  return { addOns: admitted.map(({ unit }) => unit), coverage };
}

/** The add-ons that a policy had when it was last known what it covers. */
export function rememberedUnder(policy: Policy, memory: Memory | undefined, others: readonly Feature[]): Declared[] {
  const claimed = claimedBy(others);
  const entries = [
    ...Object.entries(memory?.instances ?? {}).flatMap(([id, { workloads = [] }]) =>
      workloads.map((key) => ({ id, key })),
    ),
    ...Object.entries(memory?.sleeping ?? {}).map(([key, { feature: id }]) => ({ id, key })),
  ].filter(({ id, key }) => policyOf(parseUnitKey(id)) === policy.id && !claimed.has(key));
  return [...groupBy(entries, ({ id }) => id)].map(([id, group]) =>
    addOnUnder(
      policy,
      parseUnitKey(id).addOn,
      group.map(({ key }) => key),
    ),
  );
}

function claimedBy(features: readonly Feature[]): Set<string> {
  return new Set(
    features.flatMap(({ spec, templates, mentions }) => [
      ...(spec.scaleToZero ?? []).map(workloadKey),
      ...templates.map(({ manifest }) => keyOf(manifest)),
      ...(mentions?.objects ?? []),
    ]),
  );
}

function runsOnly({ covers }: Policy, { workloads }: AddOn): boolean {
  return workloads.every(({ pods }) => covers?.runs?.includes(pods?.addOn?.name ?? "") ?? true);
}

function whyExempt(
  { workloads }: AddOn,
  bearers: readonly KubeObject[],
  covering: readonly Policy[],
): Omit<Exemption, "workloads"> | undefined {
  const kept = bearers.find(keepDirectiveOn);
  if (kept) return { reason: "Kept", message: `${describeObject(kept)} is marked ${keepDirectiveOn(kept)}` };
  const unscalable = workloads.find(({ key }) => !workloadOfKey(key));
  if (unscalable) return { reason: "Protected", message: `a ${unscalable.ref.kind} cannot be scaled to zero` };
  if (covering.length === 1) return undefined;
  const names = covering.map(({ id }) => id).join(" and ");
  return { reason: "ClaimedTwice", message: `it stays awake, since it is under ${names}; narrow one of them` };
}

/** It is named after a workload, since its Services may come and go. */
function unitOf(policy: Policy, addOn: AddOn, neighbours: readonly AddOn[]): Declared {
  const { namespace, name, kind } = addOn.workloads[0]?.ref ?? { ...addOn.name, kind: "" };
  const hasNamesake = neighbours.some((other) => other !== addOn && other.workloads[0]?.ref.name === name);
  const workloads = addOn.workloads.map(({ key }) => key);
  return addOnUnder(policy, { namespace, name, kind: hasNamesake ? kind : undefined }, workloads);
}
