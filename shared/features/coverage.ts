import { addOnsAmong, isAddOn, type AddOn } from "../add-ons/add-on.ts";
import type { Survey } from "../add-ons/survey.ts";
import type { Memory } from "../api/memory.ts";
import { SYSTEM_NAMESPACE } from "../api/names.ts";
import type { Exemption } from "../api/policy-report.ts";
import { countOf, countToWakeWith, workloadKey, workloadOfKey } from "../api/sleep.ts";
import { describeObject, keyOf, refOfKey, type KubeObject } from "../kubernetes/objects/object.ts";
import { selects } from "../kubernetes/objects/workloads.ts";
import { groupBy, indexBy, sortedBy } from "../util/collections.ts";
import { own } from "../util/json.ts";
import { objectKeysOf, unitUnder, type Declared, type Feature } from "./feature.ts";
import { keepDirectiveOn } from "./keep.ts";
import { isOurs } from "./ownership.ts";
import { type Policy } from "./policy.ts";
import { namespaceOfUnit, parseUnitKey, policyOf } from "../api/unit-id.ts";
import { needsQuorum, sleepersIn } from "../add-ons/applications.ts";
import type { Profile } from "../add-ons/profile.ts";
import { isWindow, MAX_WINDOW, NAMESPACE } from "../api/traffic.ts";
import type { Message } from "../util/message.ts";

/** Which add-ons and applications each policy covers. */

export interface Coverage {
  namespaces: number;
  exemptions: Exemption[];
  /** Why it cannot be told what the policy covers. */
  unknownBecause?: Message;
}

export interface Covered {
  units: Declared[];
  /** By policy. */
  coverage: ReadonlyMap<string, Coverage>;
}

export interface Surroundings {
  namespaces: readonly KubeObject[];
  survey: Survey;
  /** By key: the workloads that may be covered. */
  objects: ReadonlyMap<string, KubeObject>;
  /** The FeatureServices and FlagServices, which come before any policy. */
  features: readonly Feature[];
  /** The add-ons that an invalid policy keeps. */
  kept: readonly Declared[];
  memory?: Memory;
}

export const NEVER_MATCHED = ["kube-system", SYSTEM_NAMESPACE];

/** A workload's count and mark take at most this much of a report, with seven times the length of its key. */
const BYTES_PER_WORKLOAD = 800;
const ROOM_BYTES = 170_000;
const NEEDS_QUORUM = "its replicas need a quorum to start, so a policy covers it only if runs names it";
const NO_ROOM = "its namespace's ServiceReport has no room for more workloads";

export function matches({ covers }: Policy, { metadata }: KubeObject): boolean {
  const isEligible = !NEVER_MATCHED.includes(metadata.name) && !metadata.deletionTimestamp;
  return covers !== undefined && isEligible && selects(covers.namespaceSelector, metadata.labels ?? {});
}

/** A unit that a policy would cover, unless it is exempt. */
interface Found {
  unit: Declared;
  workloads: readonly Profile[];
  policies: readonly Policy[];
  cause?: Cause;
}

type Cause = Omit<Exemption, "workloads">;

export function cover(policies: readonly Policy[], surroundings: Surroundings): Covered {
  const { namespaces, objects, features, kept, memory } = surroundings;
  const claimed = new Set([...claimedBy(features), ...kept.flatMap(objectKeysOf)]);
  const isFree = ({ key }: Profile): boolean => {
    const live = objects.get(key);
    return !claimed.has(key) && !(live && isOurs(live));
  };
  const selected = new Map(policies.map(({ id }) => [id, new Set<string>()]));
  const found = namespaces.flatMap((namespace) => {
    const matching = policies.filter((policy) => matches(policy, namespace));
    for (const { id } of matching) selected.get(id)?.add(namespace.metadata.name);
    if (matching.length === 0) return [];
    const context = { ...surroundings, namespace, isFree };
    return [...addOnsUnder(matching, context), ...applicationsUnder(matching, context)];
  });
  withinRoom(found, memory);

  const exemptions = indexBy(found, (one) => (one.cause ? one.policies.map(({ id }) => id) : []));
  const exemptionOf = ({ unit, workloads, cause }: Found): Exemption[] =>
    cause
      ? [
          {
            workloads: workloads.map(({ ref }) => ref),
            ...cause,
            ...(unit.id.application && { areApplications: true }),
          },
        ]
      : [];
  return {
    units: found.flatMap(({ unit, cause, policies: [policy] }) =>
      cause ? [] : unit.spec.followCallers ? { ...unit, selected: selected.get(policy?.id ?? "") } : unit,
    ),
    coverage: new Map(
      [...selected].map(([id, { size }]) => [
        id,
        { namespaces: size, exemptions: exemptions.get(id)?.flatMap(exemptionOf) ?? [] },
      ]),
    ),
  };
}

interface Context extends Surroundings {
  namespace: KubeObject;
  /** Whether no feature, and no invalid policy, has this workload. */
  isFree: (workload: Profile) => boolean;
}

function addOnsUnder(matching: readonly Policy[], { namespace, survey, objects, memory, isFree }: Context): Found[] {
  const addOns = addOnsAmong(survey, survey.workloadsIn(namespace.metadata.name).filter(isAddOn));
  return addOns.flatMap((addOn): Found[] => {
    const { workloads } = addOn;
    const policies = matching.filter((policy) => isCoveredBy(policy, addOn));
    if (!policies[0] || !workloads.every(isFree)) return [];
    const running = workloads.flatMap((profile) => {
      const live = objects.get(profile.key);
      return live
        ? { profile, live, count: countToWakeWith(own(memory?.sleeping, profile.key), live) ?? countOf(live) }
        : [];
    });
    const unscalable = workloads.find(({ key }) => !workloadOfKey(key));
    const protection = unscalable
      ? `a ${unscalable.ref.kind} cannot be scaled to zero`
      : !policies[0].covers?.runs && needsQuorum(running) && NEEDS_QUORUM;
    const cause =
      whyKept([namespace, ...running.map(({ live }) => live)]) ??
      (protection ? { reason: "Protected", message: protection } : whyContested(policies));
    return [{ unit: unitOf(policies[0], addOn, addOns), workloads, policies, cause }];
  });
}

function applicationsUnder(matching: readonly Policy[], { namespace, survey, isFree }: Context): Found[] {
  const policies = matching.filter((policy) => policy.covers?.applications);
  const [policy, { name }] = [policies[0], namespace.metadata];
  const workloads = policy ? sleepersIn(survey, name).filter(isFree) : [];
  if (!policy?.covers?.applications || workloads.length === 0) return [];
  const { unchangedFor, traffic: given } = policy.covers.applications;
  const traffic = given && {
    quietFor: given.quietFor ?? (isWindow(unchangedFor) ? unchangedFor : MAX_WINDOW),
    counter: given.counter.replaceAll(NAMESPACE, name),
    alive: given.alive.replaceAll(NAMESPACE, name),
  };
  const unit = unitUnder(
    policy,
    { application: { namespace: name } },
    workloads.map(({ key }) => key),
  );
  const cause = whyKept([namespace]) ?? whyContested(policies);
  return [{ unit: { ...unit, spec: { ...unit.spec, traffic }, unchangedFor }, workloads, policies, cause }];
}

/** Exempts what a namespace's report has no room for. What is stored already comes first, so that a newcomer displaces none. */
function withinRoom(found: readonly Found[], memory: Memory | undefined): void {
  const used = new Map<string | undefined, number>();
  const rank = ({ unit: { key, workloads } }: Found): string =>
    `${Number(![...workloads].some((one) => own(memory?.sleeping, one)))}${Number(!own(memory?.instances, key))}${key}`;
  for (const one of sortedBy(
    found.filter(({ cause }) => !cause),
    rank,
  )) {
    const namespace = namespaceOfUnit(one.unit.id);
    const bytes = one.workloads.reduce(
      (sum, { key }) => sum + BYTES_PER_WORKLOAD + 7 * key.length,
      used.get(namespace) ?? 0,
    );
    if (bytes <= ROOM_BYTES) used.set(namespace, bytes);
    else one.cause = { reason: "TooManyInstances", message: NO_ROOM };
  }
}

/** The units that a policy had when it was last known what it covers. */
export function rememberedUnder(policy: Policy, memory: Memory | undefined, others: readonly Feature[]): Declared[] {
  const claimed = claimedBy(others);
  const entries = [
    ...Object.entries(memory?.instances ?? {}).flatMap(([id, { workloads = [] }]) =>
      workloads.map((key) => ({ id, key })),
    ),
    ...Object.entries(memory?.sleeping ?? {}).map(([key, { feature: id }]) => ({ id, key })),
  ].filter(({ id, key }) => policyOf(parseUnitKey(id)) === policy.id && !claimed.has(key));
  const selected = new Set(entries.map(({ key }) => refOfKey(key).namespace));
  return [...groupBy(entries, ({ id }) => id)].map(([id, group]) => {
    const unit = unitUnder(
      policy,
      parseUnitKey(id),
      group.map(({ key }) => key),
    );
    const follows = unit.spec.followCallers ?? own(memory?.instances, id)?.follows ?? unit.id.application;
    return follows ? { ...unit, spec: { ...unit.spec, followCallers: true }, selected } : unit;
  });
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

/** Stores came with `followCallers`, so a policy without it covers only those that it names. */
function isCoveredBy({ covers, spec }: Policy, { workloads }: AddOn): boolean {
  const runs = covers?.runs;
  return workloads.every(
    ({ pods }) => runs?.includes(pods?.addOn?.name ?? "") ?? (spec.followCallers === true || !pods?.addOn?.store),
  );
}

function whyKept(bearers: readonly KubeObject[]): Cause | undefined {
  const kept = bearers.find(keepDirectiveOn);
  return kept && { reason: "Kept", message: `${describeObject(kept)} is marked ${keepDirectiveOn(kept)}` };
}

function whyContested(policies: readonly Policy[]): Cause | undefined {
  if (policies.length === 1) return undefined;
  const names = policies.map(({ id }) => id).join(" and ");
  return { reason: "ClaimedTwice", message: `it stays awake, since it is under ${names}; narrow one of them` };
}

/** It is named after a workload, since its Services may come and go. */
function unitOf(policy: Policy, addOn: AddOn, neighbours: readonly AddOn[]): Declared {
  const { namespace, name, kind } = addOn.workloads[0]?.ref ?? { ...addOn.name, kind: "" };
  const hasNamesake = neighbours.some((other) => other !== addOn && other.workloads[0]?.ref.name === name);
  const workloads = addOn.workloads.map(({ key }) => key);
  return unitUnder(policy, { addOn: { namespace, name, kind: hasNamesake ? kind : undefined } }, workloads);
}
