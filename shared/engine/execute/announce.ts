import type { Round } from "./round.ts";
import { type StatusUpdate } from "../../features/feature.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { statusTask } from "./results.ts";
import { hasStatus } from "../../kubernetes/client/errors.ts";

/** Returns the updates that changed a status. */
export async function writeStatuses(
  { client, tracker, lease }: Round,
  updates: readonly StatusUpdate[],
): Promise<StatusUpdate[]> {
  const written = await mapInParallel(updates, async (update) => {
    const { feature, status } = update;
    const { result } =
      (await tracker.attempt(statusTask(feature), lease.signal, () =>
        client.replaceStatus(feature.kind.resource, feature.object, status).catch((error: unknown) => {
          // It was deleted meanwhile, which the next observation will show.
          if (!hasStatus(error, 404)) throw error;
        }),
      )) ?? {};
    if (!result) return [];
    if (result.metadata.resourceVersion !== feature.object.metadata.resourceVersion) return [update];
    tracker.noteUnchanged(statusTask(feature));
    return [];
  });
  return written.flat();
}
