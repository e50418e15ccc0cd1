import type { Resource } from "../objects/resources.ts";
import { Transport, type Request } from "./transport.ts";
import type { Connection } from "./connection.ts";
import { isKubeObject, type BuiltIn, type KubeObject } from "../objects/object.ts";
import { isNotFound, UnreachableError } from "./errors.ts";
import { isObject } from "../../util/json.ts";
import { FIELD_MANAGER } from "../apply/managed-fields.ts";

export interface Address {
  namespace?: string;
  name?: string;
}

export interface WriteOptions {
  manager?: string;
  dryRun?: boolean;
  beforeSend?: () => void;
}

/**
 * As the `resourceVersion` of an apply, this creates an object but conflicts with any that exists.
 * The behaviour is observed rather than documented, so a test pins it.
 */
export const CREATE_ONLY = "1";

export function apiPath(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** The `Accept` header that spares both sides all but an object's metadata. */
export function metadataOnly(
  kind: "PartialObjectMetadata" | "PartialObjectMetadataList",
  type = "application/json",
): string {
  return `${type};as=${kind};g=meta.k8s.io;v=v1`;
}

export function pathOf(resource: Resource, { namespace, name }: Address): string {
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${apiPath(resource.apiVersion)}${scope}/${resource.plural}${name ? `/${encodeURIComponent(name)}` : ""}`;
}

/** The Kubernetes verbs, on plain JSON. */
export class Client {
  readonly #transport: Transport;
  readonly #defaults: Pick<Request, "signal" | "timeoutMs">;

  constructor(via: Connection | Transport, defaults: Pick<Request, "signal" | "timeoutMs"> = {}) {
    this.#transport = via instanceof Transport ? via : new Transport(via);
    this.#defaults = defaults;
  }

  /** A client on the same connections, with another signal and time-out. */
  with(defaults: Pick<Request, "signal" | "timeoutMs">): Client {
    return new Client(this.#transport, defaults);
  }

  now(): number {
    return this.#transport.now();
  }

  request(request: Request): Promise<unknown> {
    return this.#transport.send({ ...this.#defaults, ...request });
  }

  stream(request: Request): Promise<void> {
    return this.#transport.stream({ ...this.#defaults, ...request });
  }

  close(): void {
    this.#transport.close();
  }

  async get<T = unknown>(resource: Resource, address: Address, accept?: string): Promise<BuiltIn<T> | undefined> {
    try {
      return (await this.#object({ method: "GET", path: pathOf(resource, address), accept })) as BuiltIn<T>;
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  /** Forced server-side apply. A `uid` and `resourceVersion` in the object are preconditions. */
  apply(resource: Resource, object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    const request = write("PATCH", pathOf(resource, object.metadata), object, options);
    return this.#object({
      ...request,
      query: { ...request.query, force: "true" },
      contentType: "application/apply-patch+yaml",
    });
  }

  create(resource: Resource, object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    return this.#object(write("POST", pathOf(resource, { namespace: object.metadata.namespace }), object, options));
  }

  replace(resource: Resource, object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    return this.#object(write("PUT", pathOf(resource, object.metadata), object, options));
  }

  /** A merge patch that applies only to the version of the object that was read. */
  patch(
    resource: Resource,
    read: KubeObject,
    patch: { metadata?: object; spec?: object; binaryData?: object },
    options: WriteOptions = {},
  ): Promise<KubeObject> {
    const { uid, resourceVersion } = read.metadata;
    const body = { ...patch, metadata: { ...patch.metadata, uid, resourceVersion } };
    const request = write("PATCH", pathOf(resource, read.metadata), body, options);
    return this.#object({ ...request, contentType: "application/merge-patch+json" });
  }

  /** Sets the replica count of the version that was read. It takes no right to the workload itself. */
  async scale(resource: Resource, read: KubeObject, replicas: number, options: WriteOptions = {}): Promise<void> {
    const { uid, resourceVersion } = read.metadata;
    const body = { metadata: { uid, resourceVersion }, spec: { replicas } };
    const request = write("PATCH", `${pathOf(resource, read.metadata)}/scale`, body, options);
    await this.#object({ ...request, contentType: "application/merge-patch+json" });
  }

  /** Returns only the metadata. */
  replaceStatus(resource: Resource, read: KubeObject, status: object): Promise<KubeObject> {
    const body = [
      { op: "replace", path: "/metadata/resourceVersion", value: read.metadata.resourceVersion },
      { op: "add", path: "/status", value: status },
    ];
    const request = write("PATCH", `${pathOf(resource, read.metadata)}/status`, body, {});
    return this.#object({
      ...request,
      contentType: "application/json-patch+json",
      accept: metadataOnly("PartialObjectMetadata"),
    });
  }

  /** Deletes the version that was read, with its children. Returns the object if a finalizer keeps it. */
  async delete(resource: Resource, read: KubeObject, beforeSend?: () => void): Promise<KubeObject | undefined> {
    const { uid, resourceVersion } = read.metadata;
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy: "Background" };
    try {
      const answer = await this.request({ method: "DELETE", path: pathOf(resource, read.metadata), body, beforeSend });
      return isKubeObject(answer) && answer.metadata.finalizers?.length ? answer : undefined;
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  async #object(request: Request): Promise<KubeObject> {
    const answer = await this.request(request);
    if (isKubeObject(answer)) return answer;
    throw new UnreachableError(`the answer is ${isObject(answer) ? "JSON, but " : ""}not a Kubernetes object`);
  }
}

function write(method: Request["method"], path: string, body: unknown, options: WriteOptions): Request {
  const query = { fieldManager: options.manager ?? FIELD_MANAGER, dryRun: options.dryRun ? "All" : undefined };
  return { method, path, body, query, beforeSend: options.beforeSend };
}
