import { randomBytes } from "node:crypto";
import { EVENT_NAMESPACE, FEATURE_SERVICES, FLAG_SERVICES } from "../../api/names.ts";
import type { Warning } from "../../api/report.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import { hasStatus } from "../../kubernetes/client/errors.ts";
import { EVENTS } from "../../kubernetes/objects/resources.ts";
import { uniqueBy } from "../../util/collections.ts";
import { mapInParallel } from "../../util/parallel.ts";
import { isFlagServiceId, noticeOf } from "../features/feature.ts";
import { explain } from "../observe/explain.ts";
import { failureEvents, type FeatureEvent } from "../report/events.ts";
import type { StatusUpdate } from "../report/status.ts";
import type { Round } from "./round.ts";
import { statusTask } from "./work.ts";

export async function writeStatuses(
  { client, journal, lease }: Round,
  updates: readonly StatusUpdate[],
): Promise<void> {
  await mapInParallel(updates, async (update) => {
    const { feature, status } = update;
    const resource = isFlagServiceId(feature.id) ? FLAG_SERVICES : FEATURE_SERVICES;
    const written = await journal.attempt(statusTask(feature), lease.signal, () =>
      client.replaceStatus(resource, feature.object, status).catch((error: unknown) => {
        // It was deleted meanwhile, which the next look will show.
        if (!hasStatus(error, 404)) throw error;
      }),
    );
    if (!written?.result) return;
    if (written.result.metadata.resourceVersion === feature.object.metadata.resourceVersion)
      journal.settle(statusTask(feature));
    else journal.events.push(...failureEvents(update));
  });
}

/** Events are a courtesy: one that cannot be stored is a warning, and fails nothing. */
export async function writeEvents(client: Client, events: readonly FeatureEvent[]): Promise<Warning[]> {
  const timestamp = new Date(client.now()).toISOString();
  const warnings = await mapInParallel(events, async ({ feature, type, reason, message }): Promise<Warning[]> => {
    const { apiVersion, kind, metadata } = feature.object;
    const { name, namespace, uid } = metadata;
    try {
      await client.create(EVENTS, {
        apiVersion: "v1",
        kind: "Event",
        metadata: {
          name: `${name.slice(0, 200)}.${randomBytes(8).toString("hex")}`,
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
      return hasStatus(error, 409) ? [] : [noticeOf(feature, "EventNotRecorded", explain(error))];
    }
  });
  return uniqueBy(warnings.flat(), ({ message }) => message);
}
