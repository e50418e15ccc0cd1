import { scopeKey } from "../../../shared/api/record.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { crdName, type ObjectType, type Resource } from "../../../shared/kubernetes/objects/resources.ts";
import { guessResource } from "../files/known-kinds.ts";
import { declaredPlural, kindsToGrant, requiredGrants, type Grant, type GrantInputs } from "../rights/grants.ts";
import { isKindSearched, WELL_KNOWN_KINDS } from "../../../shared/add-ons/kinds.ts";
import { listableKinds } from "../../../shared/kubernetes/client/listable-kinds.ts";
import { groupOf } from "../../../shared/kubernetes/objects/object.ts";

export interface Granted {
  grants: Grant[];
  /** The kinds that the cluster does not serve, whose plurals are therefore guesses. */
  guessed: ObjectType[];
  /** The well-known kinds that are granted for callers, and that the cluster does not serve. */
  absent: Resource[];
}

/** The grants, with plurals and scopes from the cluster if there is one. */
export async function grantsFor(inputs: GrantInputs, client?: Client): Promise<Granted> {
  const discovery = client && new Discovery(client);
  const served = new Map<string, Resource>();
  const types = kindsToGrant(inputs);
  await Promise.all(
    types.map(async (type) => {
      const resolution = await discovery?.resolve({ ...type, anyVersion: true }).catch(() => undefined);
      if (resolution?.state === "served") served.set(scopeKey(type), resolution.resource);
    }),
  );
  const resourceOf = (type: ObjectType, namespace?: string): Resource => {
    const guess = guessResource(type, namespace);
    return served.get(scopeKey(type)) ?? { ...guess, plural: declaredPlural(inputs, type) ?? guess.plural };
  };
  const isSearching = client && [...inputs.features, ...inputs.policies].some(({ spec }) => spec.findCallers);
  const { resources, failures } = isSearching ? await listableKinds(client) : { resources: [], failures: [] };
  const groups = [...resources.filter(isKindSearched), ...failures].map(({ apiVersion }) => groupOf(apiVersion));
  const listable = new Set(resources.map(crdName));
  return {
    grants: requiredGrants(inputs, resourceOf, groups),
    guessed: types.filter((type) => !served.has(scopeKey(type))),
    absent: isSearching ? WELL_KNOWN_KINDS.filter((resource) => !listable.has(crdName(resource))) : [],
  };
}
