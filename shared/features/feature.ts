import { keyOf, refOf, type KubeObject } from "../kubernetes/objects/object.ts";
import type { FeatureSpec, ReplicaRule } from "../api/feature-service.ts";
import type { Notice, Position, Problem, ProblemReason } from "../api/report.ts";
import { describeIssue, type Issue } from "../api/validation.ts";
import type { FeatureKind } from "./kinds.ts";
import { INSTANCE } from "../api/placeholders.ts";
import type { Rule } from "../api/rule.ts";
import type { PolicyStatus } from "../api/sleep-policy.ts";
import type { Status } from "../api/status.ts";
import { unitKeyOf, type OwnerId, type UnitId } from "../api/unit-id.ts";
import { workloadKey } from "../api/sleep.ts";
import { isAlias } from "../api/record.ts";
import type { Message } from "../util/message.ts";

/** A manifest with the operator's overrides laid on, and perhaps with placeholders. */
export interface Template {
  manifest: KubeObject;
  replicas?: ReplicaRule;
  /** Set for a route that the operator's `httpRoute` or `ingress` has added. */
  isRoute?: boolean;
}

export interface Fault {
  reason: ProblemReason;
  message: Message;
  /** The invalid fields, if that is the fault. */
  issues?: Issue[];
}

/** A FeatureService or a FlagService, in the one form that the engine works on. */
export interface Feature {
  /** Its name in reports. */
  id: string;
  kind: FeatureKind;
  object: KubeObject;
  spec: FeatureSpec;
  templates: Template[];
  /** A FlagService without rules runs for as long as it exists. */
  unconditional?: boolean;
  /** With a fault, nothing of the feature is written or removed. */
  fault?: Fault;
  /**
   * Anything in an invalid feature that looks like a feature's name or an object's key. What it may refer to is not
   * removed.
   */
  mentions?: { names: string[]; objects: string[] };
  /** Set if its aliases are left out, since `install` has not given the right to make them. */
  lacksAliases?: boolean;
  /** Overrides that match nothing. */
  unmatched: Position[];
}

export function ownerIdOf({ kind: { resource }, object: { metadata } }: Pick<Feature, "kind" | "object">): OwnerId {
  return { kind: resource.kind, namespace: resource.namespaced ? metadata.namespace : undefined, name: metadata.name };
}

export function noticeOf<Reason>(
  feature: Feature,
  reason: Reason,
  message: Message,
  positions?: Position[],
): Notice<Reason> {
  return {
    subject: refOf(feature.object),
    reason,
    message,
    feature: feature.id,
    ...(positions && { positions }),
  };
}

export function isPerInstance({ manifest }: Template): boolean {
  return manifest.metadata.name.includes(INSTANCE) || isAlias(manifest);
}

/** All its rules, each with the path at which it stands. */
export function placedRules({ spec }: Feature): { rule: Rule; path: PropertyKey[] }[] {
  return (["neededWhen", "unknownWhen"] as const).flatMap((field) =>
    (spec[field] ?? []).map((rule, index) => ({ rule, path: ["spec", field, index] })),
  );
}

export interface StatusUpdate {
  feature: Feature;
  status: Status | PolicyStatus;
}

export function faultProblem(feature: Feature): Problem | undefined {
  const { fault } = feature;
  const invalidFields = fault?.issues?.map((issue) => ({ path: issue.path, message: describeIssue(issue) }));
  return fault && noticeOf(feature, fault.reason, fault.message, invalidFields);
}

/** A unit as it is declared, before anything of it is looked up: a feature as a whole, one add-on, or a namespace's applications. */
export interface Declared {
  id: UnitId;
  key: string;
  /** Its feature or policy. Unset for an add-on that only `scan` looks at. */
  owner?: Feature;
  spec: FeatureSpec;
  templates: readonly Template[];
  /** The keys of the workloads that someone else installed, and that it scales. */
  workloads: ReadonlySet<string>;
  /** For an add-on with no owner: the key of the unit that has its workloads, if one does. */
  partOf?: string;
  /** Under a policy that follows callers: the namespaces that it selects. */
  selected?: ReadonlySet<string>;
  /** Set for applications. */
  unchangedFor?: string;
}

export function declaredBy(feature: Feature): Declared {
  const { id: key, spec, templates } = feature;
  const workloads = new Set(spec.scaleToZero?.map(workloadKey));
  return { id: { owner: ownerIdOf(feature) }, key, owner: feature, spec, templates, workloads };
}

export function unitUnder(
  policy: Feature,
  which: Pick<UnitId, "addOn" | "application">,
  workloads: Iterable<string>,
): Declared {
  const id = { owner: ownerIdOf(policy), ...which };
  return { id, key: unitKeyOf(id), owner: policy, spec: policy.spec, templates: [], workloads: new Set(workloads) };
}

/** The keys of all that it scales or applies. */
export function objectKeysOf({ workloads, templates }: Declared): string[] {
  return [...workloads, ...templates.map(({ manifest }) => keyOf(manifest))];
}
