import { groupOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { scopeMismatch, type Listing, type Query, type Reader } from "./reader.ts";
import type { Client } from "../kubernetes/client/client.ts";
import { Discovery, type Resolution } from "../kubernetes/client/discovery.ts";
import { pickFromList, type Picked, type ListOptions } from "../kubernetes/client/list.ts";
import { hasStatus, UnreachableError } from "../kubernetes/client/errors.ts";
import { explain } from "./explain.ts";
import type { ListableKinds, Resource } from "../kubernetes/objects/resources.ts";
import { listableKinds } from "../kubernetes/client/listable-kinds.ts";

type Selector<T> = (object: KubeObject) => T | undefined;

/** A reader for one observation: what discovery said is not kept beyond it. */
export class ClusterReader implements Reader {
  readonly #client: Client;
  readonly #discovery: Discovery;
  #kinds: Promise<ListableKinds> | undefined;

  constructor(client: Client) {
    this.#client = client;
    this.#discovery = new Discovery(client);
  }

  now(): number {
    return this.#client.now();
  }

  kinds(): Promise<ListableKinds> {
    this.#kinds ??= listableKinds(this.#client).catch((error: unknown) => ({
      resources: [],
      failures: [{ apiVersion: "v1", message: explain(error) }],
    }));
    return this.#kinds;
  }

  async list<T>(query: Query, pick: Selector<T>): Promise<Listing<T>> {
    let picked: Picked<T> = { items: [] };
    try {
      let resource = "plural" in query.type ? query.type : undefined;
      if (resource) picked = await this.#read(resource, query, pick);
      // RBAC answers before routing, so a 403 may also stand for a kind that is not there.
      if (!resource || hasStatus(picked.error, 403, 404)) {
        const resolution = await this.#resolve(query);
        if (resolution.state !== "served") return { items: [], state: resolution.state };
        const message = scopeMismatch(resolution.resource, query.namespace);
        if (message) return { items: [], state: "wrongScope", message };
        const isSame =
          resource?.apiVersion === resolution.resource.apiVersion && resource.plural === resolution.resource.plural;
        resource = resolution.resource;
        if (!isSame) picked = await this.#read(resource, query, pick);
      }
      if (picked.error) throw picked.error;

      // Checked after the list, because a CRD that is being deleted still answers lists, with fewer and fewer items.
      const crd = query.checkCrd ? await this.#discovery.crdOf(resource) : undefined;
      if (!crd?.metadata.deletionTimestamp) return { ...picked, state: "complete", resource, crd };
      const message = `the CRD ${crd.metadata.name} is being deleted`;
      return { items: picked.items, state: "failed", message, cause: "terminating" };
    } catch (error) {
      return { items: picked.items, state: "failed", message: explain(error), cause: causeOf(error) };
    }
  }

  /** A catalog names many kinds of a gateway that may not be there. Two requests settle that for all of them. */
  async #resolve({ type, plural, anyVersion }: Query): Promise<Resolution> {
    if (plural && (await this.#discovery.isGroupAbsent(groupOf(type.apiVersion)))) return { state: "absent" };
    return this.#discovery.resolve({ plural, ...type, anyVersion });
  }

  async #read<T>(resource: Resource, query: Query, pick: Selector<T>): Promise<Picked<T>> {
    const { namespace, name } = query;
    if (name === undefined || query.listOnly) return pickFromList(this.#client, resource, listOptionsOf(query), pick);
    try {
      const object = await this.#client.get(resource, { namespace, name });
      const item = object && pick(object);
      return { items: item === undefined ? [] : [item] };
    } catch (error) {
      return { items: [], error };
    }
  }
}

export function listOptionsOf(query: Query): ListOptions {
  const { namespace, name, labels = {}, metadataOnly, large, timeoutMs } = query;
  const terms = Object.entries(labels).map(([key, value]) => (value === true ? key : `${key}=${value}`));
  const fieldSelector = name && `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
  return { namespace, metadataOnly, large, timeoutMs, labelSelector: terms.join(), fieldSelector };
}

function causeOf(error: unknown): "unreachable" | "refused" | undefined {
  if (error instanceof UnreachableError || hasStatus(error, 401)) return "unreachable";
  return hasStatus(error, 403) ? "refused" : undefined;
}
