import { setImmediate as yieldToNetwork } from "node:timers/promises";
import { metadataOnly, pathOf, type Client } from "./client.ts";
import type { Resource } from "../objects/resources.ts";
import { isKubeObject, type KubeObject } from "../objects/object.ts";
import { hasStatus, TooLargeError, UnreachableError } from "./errors.ts";
import { getIn, isObject } from "../../util/json.ts";
import { PROTOBUF, type Request } from "./transport.ts";
import { decodeVersionList } from "./version-list.ts";

export interface ListOptions {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** With "versions", only the name, the namespace, the UID and the resourceVersion are needed. */
  metadataOnly?: boolean | "versions";
  /** For objects that are often large, so that the first page is a small one. */
  large?: boolean;
  /** For each page. */
  timeoutMs?: number;
}

/** What was picked from a list. With an `error`, the list is incomplete. */
export interface Picked<T> {
  items: T[];
  error?: unknown;
  /** The version of the list, from which a watch can go on. */
  resourceVersion?: string;
}

const MAX_STARTS = 3;
const MAX_PAGE_ITEMS = 2000;
const FIRST_LARGE_PAGE_ITEMS = 50;
const MAX_LARGE_PAGE_ITEMS = 500;
const PAGE_CHARACTERS = 2 * 2 ** 20;
/** Small objects may be followed by huge ones. A page past this size is dropped, and asked for in smaller parts. */
const MAX_PAGE_CHARACTERS = 16 * 2 ** 20;
/** So few objects of the largest size that etcd stores always fit. */
const SAFE_PAGE_ITEMS = 4;
const BUSY_MS = 4;

/**
 * Streams a list through `pick`, which runs while the next page is on its way; only its results are kept.
 * No `resourceVersion` is ever sent, so the data is current. An expired list starts over.
 */
export async function pickFromList<T>(
  client: Client,
  resource: Resource,
  options: ListOptions,
  pick: (object: KubeObject) => T | undefined,
): Promise<Picked<T>> {
  for (let start = 1; ; start++) {
    const items: T[] = [];
    let resourceVersion: string | undefined;
    try {
      for await (const page of pages(client, resource, options)) {
        resourceVersion = page.resourceVersion;
        let busySince = 0;
        for (const object of page.objects) {
          if (performance.now() - busySince > BUSY_MS) {
            await yieldToNetwork();
            busySince = performance.now();
          }
          const item = pick(object);
          if (item !== undefined) items.push(item);
        }
      }
      return { items, resourceVersion };
    } catch (error) {
      if (!hasStatus(error, 410) || start === MAX_STARTS) return { items, error };
    }
  }
}

export async function listAll(client: Client, resource: Resource, options: ListOptions = {}): Promise<KubeObject[]> {
  const { items, error } = await pickFromList(client, resource, options, (object) => object);
  if (error) throw error;
  return items;
}

interface Page {
  objects: KubeObject[];
  token?: string;
  resourceVersion: string;
}

async function* pages(client: Client, resource: Resource, options: ListOptions): AsyncGenerator<Page> {
  let characters = 1;
  let maxItems = options.large ? MAX_LARGE_PAGE_ITEMS : MAX_PAGE_ITEMS;
  let isSized = options.large;
  const fetchPage = async (limit: number, token?: string): Promise<Page> => {
    try {
      const answer = await client.request({
        method: "GET",
        path: pathOf(resource, { namespace: options.namespace }),
        ...formatOf(options),
        maxCharacters: limit > SAFE_PAGE_ITEMS ? MAX_PAGE_CHARACTERS : undefined,
        ...(options.timeoutMs && { timeoutMs: options.timeoutMs }),
        onAnswer: (size) => (characters = size),
        query: {
          limit: String(limit),
          continue: token,
          labelSelector: options.labelSelector,
          fieldSelector: options.fieldSelector,
        },
      });
      return readPage(answer, resource);
    } catch (error) {
      if (!(error instanceof TooLargeError)) throw error;
      // The limit stays lower for the rest of the list, or each run of small objects would cause another dropped page.
      maxItems = Math.max(SAFE_PAGE_ITEMS, Math.floor(limit / 2));
      isSized = true;
      return fetchPage(SAFE_PAGE_ITEMS, token);
    }
  };

  let next: Promise<Page> | undefined = fetchPage(options.large ? FIRST_LARGE_PAGE_ITEMS : maxItems);
  while (next) {
    const page: Page = await next;
    const { objects, token } = page;
    const fitting = Math.ceil((PAGE_CHARACTERS * (objects.length || 1)) / characters);
    next = token ? fetchPage(isSized ? Math.min(fitting, maxItems) : maxItems, token) : undefined;
    // Its failure is met when it is awaited, and must not count as unhandled until then.
    next?.catch(() => {});
    yield page;
  }
}

function formatOf(options: ListOptions): Pick<Request, "accept" | "decodeProtobuf"> {
  const asJson = metadataOnly("PartialObjectMetadataList");
  if (options.metadataOnly !== "versions") return { accept: options.metadataOnly ? asJson : undefined };
  // An aggregated API may speak only JSON.
  return {
    accept: `${metadataOnly("PartialObjectMetadataList", PROTOBUF)},${asJson}`,
    decodeProtobuf: decodeVersionList,
  };
}

function readPage(answer: unknown, { apiVersion, kind }: Resource): Page {
  const isList = isObject(answer) && String(answer.kind).endsWith("List") && isObject(answer.metadata);
  const items = isList && answer.items === null ? [] : getIn(answer, ["items"]);
  if (!isList || !Array.isArray(items)) throw new UnreachableError("the answer is not a Kubernetes list");
  // The items of a built-in kind's list do not name their type.
  const objects: unknown[] = items.map((item) => Object.assign({}, item, { apiVersion, kind }));
  if (!objects.every(isKubeObject)) throw new UnreachableError("the list holds an item with no name");
  const token = getIn(answer, ["metadata", "continue"]);
  const resourceVersion = String(getIn(answer, ["metadata", "resourceVersion"]));
  return { objects, resourceVersion, token: typeof token === "string" ? token : undefined };
}
