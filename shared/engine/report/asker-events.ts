import type { ServiceEntry } from "../../api/service-report.ts";
import { identityOf, type ReportUpdate } from "./service-reports.ts";
import type { ClusterEvent } from "../../features/events.ts";
import { bareObject } from "../../kubernetes/objects/object.ts";
import { clip } from "../../util/text.ts";

/** Each Event is a write. */
const MAX_EVENTS_PER_REPORT = 200;

/** Events on the objects that ask, where their teams look. Each follows from a change to the report, so none repeats. */
export function askerEvents({ before, status, askers }: ReportUpdate): ClusterEvent[] {
  const earlier = new Map(before?.askers?.map((entry) => [identityOf(entry), entry.services]));
  // One that there was no room to list would be told again and again.
  const listed = new Set(status?.askers);
  const events = askers.flatMap(({ source, uid, entry }) => {
    const object = bareObject(entry, entry.name, source.namespace);
    const on = { ...object, metadata: { ...object.metadata, uid } };
    return (listed.has(entry) ? entry.services : []).flatMap((service) => {
      const was = earlier
        .get(identityOf(entry))
        ?.find(({ feature, key }) => feature === service.feature && key === service.key);
      return newsOf(service, was).map(({ message, ...news }) => ({ ...news, on, message: clip(message, 1000) }));
    });
  });
  return events.slice(0, MAX_EVENTS_PER_REPORT);
}

function newsOf(service: ServiceEntry, was: ServiceEntry | undefined): Omit<ClusterEvent, "on">[] {
  const { feature, state, message = "", addresses = [], hosts = [], warnings = [] } = service;
  const unnamed = warnings.flatMap((text) =>
    was?.warnings?.includes(text) ? [] : { type: "Warning" as const, reason: "NameFailed", message: text },
  );
  if (state === "Progressing" || (was?.state === state && (feature || was.message === message))) return unnamed;
  if (!feature) return [{ type: "Warning", reason: state, message }];
  const places = [...addresses, ...hosts].join(", ");
  const news: Omit<ClusterEvent, "on"> =
    state === "Ready"
      ? {
          type: "Normal",
          reason: "FeatureReady",
          message: `${feature}, which this asks for, is ready${places && ` at ${places}`}`,
        }
      : {
          type: "Warning",
          reason: "FeatureFailed",
          message: `${feature}, which this asks for, is not ready: ${message}`,
        };
  return [news, ...unnamed];
}
