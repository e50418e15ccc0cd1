import { CORE_KINDS, isGroupSearched, WELL_KNOWN_KINDS, WORKLOAD_KINDS } from "../../../shared/add-ons/kinds.ts";
import { resourceOfWorkload, type Workload } from "../../../shared/api/sleep.ts";
import { groupOf } from "../../../shared/kubernetes/objects/object.ts";
import {
  CRON_JOBS,
  DEPLOYMENTS,
  NAMESPACES,
  PODS,
  SERVICES,
  STATEFUL_SETS,
  type Resource,
} from "../../../shared/kubernetes/objects/resources.ts";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { pointedAtBy } from "../../../shared/openapi/walker.ts";
import { getIn } from "../../../shared/util/json.ts";
import type { Feature } from "../../../shared/features/feature.ts";
import { SCALER_KINDS } from "../../../shared/add-ons/waking-marks.ts";

/** Something that the functions must be allowed to do. */
export interface Grant {
  /** "" for the whole cluster. */
  namespace: string;
  group: string;
  resource: string;
  verbs: string[];
  names?: string[];
  /** Set for a right to write in every namespace, which is given only together with its admission policy. */
  isConfined?: boolean;
}

/**
 * No request has this verb. A namespace's own Role gives it, and the admission policy then lets any Service or CronJob through there.
 * So the policy names no namespace, and is never out of step with the Roles.
 */
export const UNCONFINED_VERB = "manage";

/** Every cluster has these, so they are granted even where there is none to ask. */
const BUILT_IN_GROUPS = ["apiextensions.k8s.io", "apiregistration.k8s.io", "storage.k8s.io"];

/** What it takes to look for callers. RBAC cannot say "all but Secrets", so each API group is named. */
export function searchGrants(
  features: readonly Feature[],
  servedGroups: readonly string[],
  ignored: readonly string[] = [],
): Grant[] {
  if (!features.some(({ spec }) => spec.findCallers)) return [];
  const declared = features
    .flatMap(({ templates }) => templates)
    .flatMap(({ manifest }) =>
      manifest.kind === "CustomResourceDefinition" ? String(getIn(manifest, ["spec", "group"])) : [],
    );
  const wellKnown = WELL_KNOWN_KINDS.map(({ apiVersion }) => groupOf(apiVersion));
  const groups = [...BUILT_IN_GROUPS, ...wellKnown, ...declared, ...servedGroups];
  return [
    ...WELL_KNOWN_KINDS.map((resource) => grantOf(resource, "", ["list", "watch"])),
    ...CORE_KINDS.map((resource) => grantOf(resource, "", ["list"])),
    ...groups
      .filter((group) => /^[a-z0-9][-a-z0-9.]*$/.test(group) && isGroupSearched(group) && !ignored.includes(group))
      .map((group) => ({ namespace: "", group, resource: "*", verbs: ["list"] })),
  ];
}

/** A policy's namespaces and workloads come and go, so none can be named. */
export function policyGrants(): Grant[] {
  return [
    ...[NAMESPACES, DEPLOYMENTS, STATEFUL_SETS].map((resource) => grantOf(resource, "", ["get", "list", "watch"])),
    ...wakeGrants(),
  ];
}

/** What it takes to tell when a caller is at rest, and when a Pod is made by hand. */
export function followingGrants(owners: readonly Feature[]): Grant[] {
  if (!owners.some(({ spec }) => spec.followCallers)) return [];
  return [PODS, ...SCALER_KINDS].map((resource) => grantOf(resource, "", ["list", "watch"]));
}

/** A CronJob has no subresource for `suspend`. */
export function suspendGrants(): Grant[] {
  return [grantOf(CRON_JOBS, "", ["get"]), { ...grantOf(CRON_JOBS, "", ["patch"]), isConfined: true }];
}

/** The least that it takes to wake one workload, or any. */
export function wakeGrants(only?: Workload): Grant[] {
  return (only ? [resourceOfWorkload(only)] : [DEPLOYMENTS, STATEFUL_SETS]).flatMap((resource) =>
    [
      grantOf(resource, only?.namespace ?? "", ["get"]),
      grantOf({ ...resource, plural: `${resource.plural}/scale` }, only?.namespace ?? "", ["patch"]),
    ].map((grant) => ({ ...grant, names: only && [only.name] })),
  );
}

/** What it takes to tell an add-on's own parts from an application of its release, for a rule with `pointsAt`. */
export function neighbourGrants(features: readonly Feature[]): Grant[] {
  const namespaces = features.flatMap((feature) => {
    const { object, document, operation } = compileRules(feature.spec.scaleToZero ? [feature] : []);
    const isByAddress = [...object, ...document, ...operation].some(pointedAtBy);
    return isByAddress ? (feature.spec.scaleToZero ?? []).map(({ namespace }) => namespace) : [];
  });
  return [...new Set(namespaces)].flatMap((namespace) =>
    [SERVICES, ...WORKLOAD_KINDS].map((resource) => grantOf(resource, namespace, ["list"])),
  );
}

function grantOf({ apiVersion, plural }: Resource, namespace: string, verbs: string[]): Grant {
  return { namespace, group: groupOf(apiVersion), resource: plural, verbs };
}
