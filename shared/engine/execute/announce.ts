import { randomBytes } from "node:crypto";
import type { Round } from "./round.ts";
import { type ClusterEvent, type StatusUpdate } from "../features/feature.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { statusTask } from "./results.ts";
import { hasStatus, isConflict } from "../../kubernetes/client/errors.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import type { Warning } from "../../api/report.ts";
import { EVENTS } from "../../kubernetes/objects/resources.ts";
import { EVENT_NAMESPACE } from "../../api/names.ts";
import { explain } from "../observe/explain.ts";
import { uniqueBy } from "../../util/collections.ts";
import { refOf } from "../../kubernetes/objects/object.ts";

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

/** An Event that cannot be stored gives a warning, and does not fail the pass. */
export async function writeEvents(client: Client, events: readonly ClusterEvent[]): Promise<Warning[]> {
  const timestamp = new Date(client.now()).toISOString();
  const warnings = await mapInParallel(events, async ({ on, feature, type, reason, message }): Promise<Warning[]> => {
    const { apiVersion, kind, metadata } = on;
    const { name, namespace, uid } = metadata;
    try {
      await client.create(EVENTS, {
        apiVersion: "v1",
        kind: "Event",
        metadata: {
          name: `${name
            .replace(/[^a-z0-9]+/g, "-")
            .slice(0, 200)
            .replace(/^-|-$/g, "")}.${randomBytes(8).toString("hex")}`,
          namespace: namespace ?? EVENT_NAMESPACE,
        },
        involvedObject: { apiVersion, kind, name, namespace, uid },
        source: { component: "housekeeper" },
        type,
        reason,
        message: message.replace(/\p{Cc}/gu, " "),
        count: 1,
        firstTimestamp: timestamp,
        lastTimestamp: timestamp,
      });
      return [];
    } catch (error) {
      // The rights that release 0.1.0 granted do not reach askers, and an asker's namespace may be on its way out.
      if (isConflict(error) || (!feature && hasStatus(error, 403, 404))) return [];
      return [{ subject: refOf(on), reason: "EventNotRecorded", message: explain(error), ...(feature && { feature }) }];
    }
  });
  return uniqueBy(warnings.flat(), ({ message }) => message);
}
