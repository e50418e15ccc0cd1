import { apiResource, crdName, CRDS, type ObjectType, type Resource } from "../objects/resources.ts";
import { apiPath, metadataOnly, type Client } from "./client.ts";
import { groupOf, type KubeObject } from "../objects/object.ts";
import { hasStatus, UnreachableError } from "./errors.ts";
import { listAll } from "./list.ts";
import { asArray, getIn, objectsIn } from "../../util/json.ts";
import { getOrInsert } from "../../util/collections.ts";

export interface KindQuery extends ObjectType {
  /** Where it is known, the kind's CRD can be asked for by name. */
  plural?: string;
  /** Any served version will do: the objects are the same. */
  anyVersion?: boolean;
}

export type Resolution =
  | { state: "served"; resource: Resource }
  /** Its CRD is confirmed absent. */
  | { state: "absent" }
  /** The group is served and has no such kind, which may well be a misspelling. */
  | { state: "noSuchKind" };

interface Offered extends Resource {
  listable: boolean;
}

/** What the server serves, at one moment. It throws whenever it cannot tell. */
export class Discovery {
  readonly #client: Client;
  readonly #limit: { timeoutMs?: number };
  readonly #offered = new Map<string, Promise<Offered[]>>();
  #groups: Promise<Map<string, string[]>> | undefined;
  #crds: Promise<KubeObject[]> | undefined;

  constructor(client: Client, timeoutMs?: number) {
    this.#client = client;
    this.#limit = timeoutMs ? { timeoutMs } : {};
  }

  async resolve(query: KindQuery): Promise<Resolution> {
    const { apiVersion, kind, plural } = query;
    const offered = await this.resourcesOf(apiVersion).catch((error: unknown) => {
      if (hasStatus(error, 404)) return [];
      throw error;
    });
    const exact = offered.find((resource) => resource.kind === kind);
    if (exact) return { state: "served", resource: exact };

    const group = groupOf(apiVersion);
    const versions = (await this.servedGroups()).get(group) ?? [];
    const inGroup = await Promise.all(versions.map((version) => this.resourcesOf(version)));
    const other = inGroup.flat().find((resource) => resource.kind === kind);
    if (other && query.anyVersion) return { state: "served", resource: other };
    if (other) throw new Error(`it is served as ${other.apiVersion}, not as ${apiVersion}`);
    if (!group.includes(".") || (versions.length > 0 && !plural)) return { state: "noSuchKind" };

    const crd = plural ? await this.crdOf({ apiVersion, plural }) : await this.#anyCrdIn(group);
    if (crd) throw new Error(`the CRD ${crd.metadata.name} exists, but ${apiVersion} is not being served`);
    return { state: "absent" };
  }

  /** Whether a group is neither served nor named by any CRD. */
  async isGroupAbsent(group: string): Promise<boolean> {
    return group.includes(".") && !(await this.servedGroups()).has(group) && !(await this.#anyCrdIn(group));
  }

  /** A CRD's metadata, read afresh. Built-in kinds have none. */
  async crdOf(resource: Pick<Resource, "apiVersion" | "plural">): Promise<KubeObject | undefined> {
    if (!groupOf(resource.apiVersion).includes(".")) return undefined;
    return this.#client.get(CRDS, { name: crdName(resource) }, metadataOnly("PartialObjectMetadata"));
  }

  async #anyCrdIn(group: string): Promise<KubeObject | undefined> {
    this.#crds ??= listAll(this.#client, CRDS, { metadataOnly: true });
    return (await this.#crds).find(({ metadata: { name } }) => name.slice(name.indexOf(".") + 1) === group);
  }

  /** The kinds of one group version. */
  resourcesOf(apiVersion: string): Promise<Offered[]> {
    return getOrInsert(this.#offered, apiVersion, async () =>
      (await this.#read(apiPath(apiVersion), "APIResourceList", "resources"))
        .filter(({ name }) => !String(name).includes("/"))
        .map(({ name, kind, namespaced, verbs }) => ({
          ...apiResource(apiVersion, String(kind), String(name), namespaced === true ? "Namespaced" : "Cluster"),
          listable: asArray(verbs).includes("list"),
        })),
    );
  }

  /** Each group's versions, the preferred one first. */
  servedGroups(): Promise<Map<string, string[]>> {
    this.#groups ??= this.#read("/apis", "APIGroupList", "groups").then((groups) => {
      const versions = new Map([["", ["v1"]]]);
      for (const group of groups) {
        const served = objectsIn(group.versions).map(({ groupVersion }) => String(groupVersion));
        versions.set(String(group.name), served);
      }
      return versions;
    });
    return this.#groups;
  }

  async #read(path: string, kind: string, field: string): Promise<Record<string, unknown>[]> {
    const answer = await this.#client.request({ method: "GET", path, ...this.#limit });
    if (getIn(answer, ["kind"]) !== kind) throw new UnreachableError(`the answer to ${path} is not an ${kind}`);
    return objectsIn(getIn(answer, [field]));
  }
}
