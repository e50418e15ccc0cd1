import * as names from "../../../shared/api/names.ts";
import {
  AUTOSCALERS,
  CONFIG_MAPS,
  CRDS,
  CRON_JOBS,
  EVENTS,
  isRbac,
  LEASES,
  NAMESPACES,
  REFERENCE_GRANTS,
  SCALED_OBJECTS,
  SERVICES,
  type ObjectType,
  type Resource,
} from "../../../shared/kubernetes/objects/resources.ts";
import { groupBy, sortedBy, uniqueBy } from "../../../shared/util/collections.ts";
import { EVERY_NAMESPACE, scopeKey, scopeNamespaceOf } from "../../../shared/api/record.ts";
import { getIn } from "../../../shared/util/json.ts";
import { groupKindOf, groupOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { isCronJob, resourceOfWorkload } from "../../../shared/api/sleep.ts";
import { savedCopiesName } from "../../../shared/api/saved-copy.ts";
import { EMPTY_MEMORY, rememberedAskers, resourceOfAsker } from "../../../shared/api/memory.ts";
import {
  followingGrants,
  neighbourGrants,
  policyGrants,
  searchGrants,
  suspendGrants,
  UNCONFINED_VERB,
  type Grant,
} from "./search-grants.ts";
import { isNeverRemoved } from "../../../shared/features/keep.ts";
import { FEATURE_KINDS, featureKindNamed } from "../../../shared/features/kinds.ts";
import { definitionSources } from "../../../shared/reading/definition-sources.ts";
import type { Configuration } from "../../../shared/reading/state.ts";
import { parseUnitKey, policyOf } from "../../../shared/api/unit-id.ts";

export type { Grant };

export type GrantInputs = Pick<Configuration, "features" | "policies" | "settings" | "stored" | "savedCopies">;

/** A kind's plural and scope, from discovery where there is a cluster. */
export type ResourceOf = (type: ObjectType, namespace?: string) => Resource;

/** The kinds whose plurals `requiredGrants` will ask for. */
export function kindsToGrant(inputs: GrantInputs): ObjectType[] {
  const types = [...readKinds(inputs), ...declaredManifests(inputs)].filter((type) => !("plural" in type));
  return uniqueBy(types, (type) => scopeKey(type)).map(({ apiVersion, kind }) => ({ apiVersion, kind }));
}

/** The plural that a feature's own CRD gives a kind, before any cluster serves it. */
export function declaredPlural(inputs: GrantInputs, { apiVersion, kind }: ObjectType): string | undefined {
  const crd = declaredManifests(inputs).find(
    (manifest) =>
      getIn(manifest, ["spec", "names", "kind"]) === kind && getIn(manifest, ["spec", "group"]) === groupOf(apiVersion),
  );
  return crd?.metadata.name.split(".")[0];
}

function readKinds({ settings, features }: GrantInputs): (ObjectType | Resource)[] {
  return [
    ...definitionSources(settings).map(({ type }) => type),
    ...compileRules(features).object.map(({ apiVersion, kind, plural }) => ({
      apiVersion,
      kind,
      ...(plural && { plural }),
    })),
  ];
}

function declaredManifests({ features }: GrantInputs): KubeObject[] {
  const manifests = features.flatMap(({ kind, templates }) => (kind.fixedResources ? [] : templates));
  return manifests.map(({ manifest }) => manifest).filter((manifest) => !isRbac(manifest));
}

/** The kinds and namespaces that the settings, the features and the record name, and those that are searched for callers. Never RBAC or Secrets. */
export function requiredGrants(
  inputs: GrantInputs,
  resourceOf: ResourceOf,
  servedGroups: readonly string[] = [],
): Grant[] {
  const { features, policies, settings, stored, savedCopies } = inputs;
  const grant = (type: ObjectType | Resource, namespace: string, verbs: string[], only?: string[]): Grant => {
    const resource = "plural" in type && typeof type.plural === "string" ? type.plural : resourceOf(type).plural;
    return {
      namespace,
      group: groupOf(type.apiVersion),
      resource,
      verbs,
      names: only && [...new Set(only)].toSorted(),
    };
  };

  const declared = declaredManifests(inputs);
  const scopes = [
    ...declared.map((manifest) => ({
      apiVersion: manifest.apiVersion,
      kind: manifest.kind,
      namespace: scopeNamespaceOf(manifest),
    })),
    ...stored.record.places,
    ...FEATURE_KINDS.flatMap(({ fixedResources = [] }) => fixedResources).map((type) => ({
      ...type,
      namespace: settings.flagNamespace,
    })),
  ].filter((scope) => !isRbac(scope) && scope.kind !== "Secret");
  const namespaces = [...new Set(scopes.map(({ namespace }) => namespace))].filter(
    (name) => name && name !== EVERY_NAMESPACE,
  );

  const inScope = (scope: (typeof scopes)[number]): Grant[] => {
    const writes = ["create", "patch", ...(isNeverRemoved(scope) ? [] : ["delete"])];
    if (scope.namespace === EVERY_NAMESPACE)
      return [{ ...grant(SERVICES, "", ["get", "list", "watch", ...writes]), isConfined: true }];
    const unconfined = [SERVICES, CRON_JOBS].map(groupKindOf).includes(groupKindOf(scope)) ? [UNCONFINED_VERB] : [];
    if (scope.namespace) return [grant(scope, scope.namespace, ["get", "list", "watch", ...writes, ...unconfined])];
    // A manifest that lacks its namespace must not get its kind granted in all of them.
    if (resourceOf(scope, "").namespaced) return [];
    if (!isNeverRemoved(scope)) return [grant(scope, "", ["get", "list", "watch", ...writes])];
    const own = declared.filter(({ kind }) => kind === scope.kind).map(({ metadata }) => metadata.name);
    return [grant(scope, "", ["get", "list", "watch"]), grant(scope, "", writes, own)];
  };

  // The right to a workload outlasts its entry, until it is awake.
  const sleeps = Object.values(stored.memory?.sleeping ?? {});
  const sleeping = sleeps.flatMap(({ feature, workload }) => (policyOf(parseUnitKey(feature)) ? [] : workload));
  const workloads = [...features.flatMap(({ spec }) => spec.scaleToZero ?? []), ...sleeping];
  const toScale = [...groupBy(workloads, ({ kind, namespace }) => `${kind}/${namespace}`).values()].flatMap((group) => {
    const only = group.map(({ name }) => name);
    return group.slice(0, 1).flatMap((first) => {
      const type = resourceOfWorkload(first);
      return [
        grant(type, first.namespace, ["get", "list", "watch"], only),
        grant({ ...type, plural: `${type.plural}/scale` }, first.namespace, ["patch"], only),
      ];
    });
  });

  const owners = [...features.map(({ id }) => id), ...stored.record.places.flatMap((scope) => scope.features)];
  const copies = [
    ...owners.filter((id) => featureKindNamed(parseUnitKey(id).owner.kind).adoptable).map(savedCopiesName),
    ...savedCopies.map(({ metadata }) => metadata.name),
  ];
  const { SYSTEM_NAMESPACE: system } = names;
  return merged([
    ...FEATURE_KINDS.flatMap(({ resource: type }) => [
      grant(type, "", ["list", "watch"]),
      grant({ ...type, plural: `${type.plural}/status` }, "", ["patch"]),
    ]),
    grant(names.SERVICE_REPORTS, "", ["get", "list", "watch", "create", "update", "delete"]),
    grant(CRDS, "", ["get", "list", "watch"]),
    grant(NAMESPACES, "", ["get"], [...namespaces, ...workloads.map(({ namespace }) => namespace)]),
    ...readKinds(inputs).map((type) => grant(type, "", ["list", "watch"])),
    ...compileRules(features).object.flatMap(({ referenceGrant, service }) =>
      referenceGrant && service ? grant(REFERENCE_GRANTS, service.namespace, ["list"]) : [],
    ),
    // No rule may lead to a remembered asker any more, and a pass must still see when it goes.
    ...rememberedAskers(stored.inRecord.memory ?? EMPTY_MEMORY).map((asker) =>
      grant(resourceOfAsker(asker), "", ["list", "watch"]),
    ),
    grant(CONFIG_MAPS, system, ["get"], [names.SETTINGS_NAME, names.INSTALLATION_NAME]),
    grant(CONFIG_MAPS, system, ["get", "create", "patch"], [names.RECORD_NAME]),
    grant(CONFIG_MAPS, system, ["get", "create", "patch", "delete"], copies),
    grant(LEASES, system, ["get", "create", "patch", "update"], [names.LEASE_NAME]),
    grant(CONFIG_MAPS, settings.flagNamespace, ["get"]),
    ...[names.EVENT_NAMESPACE, settings.flagNamespace].map((namespace) => grant(EVENTS, namespace, ["create"])),
    // An asker may stand in any namespace, and its Events must stand beside it.
    grant(EVENTS, "", ["create"]),
    ...namespaces.map((namespace) => grant(AUTOSCALERS, namespace, ["list"])),
    ...scopes.flatMap(inScope),
    ...toScale,
    ...(workloads.length + policies.length > 0 ? [grant(SCALED_OBJECTS, "", ["list"])] : []),
    ...(policies.length > 0 || sleeping.length < sleeps.length ? policyGrants() : []),
    ...(policies.some(({ covers }) => covers?.applications) || sleeps.some(({ workload }) => isCronJob(workload))
      ? suspendGrants()
      : []),
    ...followingGrants([...features, ...policies]),
    ...searchGrants([...features, ...policies], servedGroups, settings.ignoredApiGroups),
    ...neighbourGrants(features),
  ]);
}

/** Without what it takes to run a FlagService, which needs `install`. */
export function withoutFlagGrants(grants: readonly Grant[], { settings }: Pick<Configuration, "settings">): Grant[] {
  const ofFlags = FEATURE_KINDS.flatMap(({ fixedResources = [] }) => fixedResources).map(({ plural }) => plural);
  return grants.filter(
    ({ namespace, resource }) => namespace !== settings.flagNamespace || !ofFlags.includes(resource),
  );
}

/** What it takes to run `status`, `plan` and `why`, as rights for the whole cluster. */
export function viewerGrants(grants: readonly Grant[]): Grant[] {
  const reads = grants.map((grant) => ({
    ...grant,
    namespace: "",
    verbs: grant.verbs.filter((verb) => ["get", "list", "watch"].includes(verb)),
  }));
  const own = FEATURE_KINDS.map(({ resource }) => ({
    namespace: "",
    group: names.GROUP,
    resource: resource.plural,
    verbs: ["get"],
  }));
  return merged([...reads.filter(({ verbs }) => verbs.length > 0), ...own]);
}

/** Passes work without these. Only `watch`, the Events on askers and an early look at KEDA need them. */
export function isOptional({ namespace, resource, names: only, verbs }: Grant, verb: string): boolean {
  if (resource === SCALED_OBJECTS.plural && verbs.length === 1) return true;
  return verb === "watch" || (verb === "list" && only !== undefined) || (resource === EVENTS.plural && !namespace);
}

function merged(grants: Grant[]): Grant[] {
  // To RBAC, no names means every name.
  const meant = grants.filter((grant) => grant.names?.length !== 0);
  const groups = groupBy(meant, ({ namespace, group, resource, names: only, isConfined }) =>
    JSON.stringify([namespace, group, resource, only, isConfined]),
  );
  return sortedBy(groups, ([key]) => key).map(([, same]) =>
    same.reduce((a, b) => ({ ...a, verbs: [...new Set([...a.verbs, ...b.verbs])] })),
  );
}
