import { randomBytes } from "node:crypto";
import { EVENT_NAMESPACE } from "../api/names.ts";
import type { Warning } from "../api/report.ts";
import type { ClusterEvent } from "../features/events.ts";
import { Client } from "../kubernetes/client/client.ts";
import { hasStatus, isConflict } from "../kubernetes/client/errors.ts";
import { refOf } from "../kubernetes/objects/object.ts";
import { EVENTS } from "../kubernetes/objects/resources.ts";
import { explain } from "../reading/explain.ts";
import { mapInParallel, uniqueBy } from "../util/collections.ts";
import { withoutDirection } from "../util/text.ts";
import { bare } from "../util/message.ts";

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
        message: withoutDirection(message.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, " ")),
        count: 1,
        firstTimestamp: timestamp,
        lastTimestamp: timestamp,
      });
      return [];
    } catch (error) {
      // An asker's namespace may be on its way out, which refuses new objects.
      if (isConflict(error) || (!feature && hasStatus(error, 403, 404))) return [];
      return [{ subject: refOf(on), reason: "EventNotRecorded", message: explain(error), ...(feature && { feature }) }];
    }
  });
  return uniqueBy(warnings.flat(), ({ message }) => bare(message));
}
