import { refKey } from "../../kubernetes/objects/object.ts";
import { failureOf, type Reader } from "../../reading/reader.ts";
import { EMPTY_MEMORY, rememberedAskers, resourceOfAsker, type Asker, type Memory } from "../../api/memory.ts";
import { type AskerState, type SourceMatch } from "../snapshot/snapshot.ts";
import { mapInParallel } from "../../util/collections.ts";
import { askerDigest } from "../../api/service-report.ts";

/**
 * Finds out what has become of each remembered asker. One that no rule matched is looked up by name, because the rule
 * or the source that used to lead to it may be the very thing that is broken.
 */
export async function observeAskers(
  reader: Reader,
  memory: Memory | undefined,
  found: readonly Pick<SourceMatch, "source" | "origin">[],
): Promise<Map<string, AskerState>> {
  const askers = new Map(rememberedAskers(memory ?? EMPTY_MEMORY).map((asker) => [refKey(asker.source), asker]));
  const states = new Map<string, AskerState>();
  for (const { source, origin } of found) {
    const key = "kind" in source ? refKey(source) : "";
    if (origin && askers.delete(key)) states.set(key, { state: "present", digest: origin.digest });
  }
  await mapInParallel(askers, async ([key, asker]) => states.set(key, await lookUp(reader, asker)));
  return states;
}

async function lookUp(reader: Reader, asker: Asker): Promise<AskerState> {
  const type = resourceOfAsker(asker);
  const { namespace, name } = asker.source;
  const listing = await reader.list({ type, namespace, name, listOnly: true, anyVersion: true }, (object) =>
    object.metadata.deletionTimestamp ? undefined : askerDigest(object),
  );
  const cause = failureOf(listing, type);
  if (cause !== undefined) return { state: "unreadable", cause };
  return listing.items[0] ? { state: "present", digest: listing.items[0] } : { state: "gone" };
}
