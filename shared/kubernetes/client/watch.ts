import { ApiError } from "./errors.ts";
import { Client, metadataOnly, pathOf } from "./client.ts";
import { type KubeObject, isKubeObject } from "../objects/object.ts";
import type { ListOptions } from "./list.ts";
import type { Resource } from "../objects/resources.ts";
import { asObject, getIn } from "../../util/json.ts";

export interface WatchEvent {
  type: "ADDED" | "MODIFIED" | "DELETED";
  /** Only its type and metadata. */
  object: KubeObject;
}

/** The server ends each watch after this long. A connection that died in silence is thus noticed soon after. */
const WATCH_SECONDS = 120;
const LATE_SECONDS = 10;
const MAX_EVENT_CHARACTERS = 8 * 2 ** 20;

/**
 * Reports each change after `resourceVersion` until the server ends the watch, and returns the version to go on from.
 * It throws if changes may have been lost, as after a 410.
 */
export async function watchMetadata(
  client: Client,
  resource: Resource,
  {
    namespace,
    labelSelector,
    fieldSelector,
    resourceVersion,
    onOpen,
  }: ListOptions & { resourceVersion: string; onOpen: () => void },
  onEvent: (event: WatchEvent) => void,
): Promise<string> {
  let latest = resourceVersion;
  await client.stream({
    method: "GET",
    path: pathOf(resource, { namespace }),
    accept: metadataOnly("PartialObjectMetadata"),
    query: {
      watch: "true",
      allowWatchBookmarks: "true",
      timeoutSeconds: String(WATCH_SECONDS),
      resourceVersion,
      labelSelector,
      fieldSelector,
    },
    timeoutMs: (WATCH_SECONDS + LATE_SECONDS) * 1000,
    maxCharacters: MAX_EVENT_CHARACTERS,
    onOpen,
    onLine(line) {
      const { type, object: sent } = asObject(JSON.parse(line));
      if (type === "ERROR") throw new ApiError(Number(getIn(sent, ["code"])), JSON.stringify(sent));
      latest = String(getIn(sent, ["metadata", "resourceVersion"]));
      const object = { ...asObject(sent), apiVersion: resource.apiVersion, kind: resource.kind };
      if ((type === "ADDED" || type === "MODIFIED" || type === "DELETED") && isKubeObject(object))
        onEvent({ type, object });
    },
  });
  return latest;
}
