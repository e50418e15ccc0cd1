import { SCALER_KINDS, targetOfScaler } from "../add-ons/waking-marks.ts";
import type { Problem } from "../api/report.ts";
import { groupKindOf, groupOf, kindRef } from "../kubernetes/objects/object.ts";
import type { Reader } from "./reader.ts";
import { mapInParallel } from "../util/collections.ts";

export interface Scalers {
  /** By the `NAMESPACE/NAME` of a workload: the object that may bring it up from zero. */
  scalers: ReadonlyMap<string, string>;
  problems: Problem[];
}

/** The search for callers leaves autoscalers out, and may be told to leave out more. So these are read apart from it. */
export async function observeScalers(reader: Reader): Promise<Scalers> {
  const { resources, failures } = await reader.kinds();
  const problems: Problem[] = [];
  const found = await mapInParallel(SCALER_KINDS, async (known) => {
    const served = resources.find((resource) => groupKindOf(resource) === groupKindOf(known));
    if (!served && !failures.some(({ apiVersion }) => groupOf(apiVersion) === groupOf(known.apiVersion))) return [];
    const listing = await reader.list({ type: served ?? known, anyVersion: true }, (scaler) => {
      const target = targetOfScaler(scaler);
      return target ? ([target, `${scaler.kind} ${scaler.metadata.name}`] as const) : undefined;
    });
    if (listing.state === "failed") {
      const message = `it could not be listed to tell which callers a request can wake: ${listing.message}`;
      problems.push({ subject: kindRef(known), reason: "ReadFailed", message });
    }
    return listing.items;
  });
  return { scalers: new Map(found.flat()), problems };
}
