import { scopeKey } from "../../../shared/api/record.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import type { ObjectType, Resource } from "../../../shared/kubernetes/objects/resources.ts";
import { guessResource } from "../known-kinds.ts";
import { declaredPlural, kindsToGrant, requiredGrants, type Grant, type GrantInputs } from "./grants.ts";

export interface Granted {
  grants: Grant[];
  /** The kinds that the cluster does not serve, whose plurals are therefore guesses. */
  guessed: ObjectType[];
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
  return { grants: requiredGrants(inputs, resourceOf), guessed: types.filter((type) => !served.has(scopeKey(type))) };
}
