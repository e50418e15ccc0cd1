import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { FeatureReport, Warning } from "../../../shared/api/report.ts";
import { preview } from "../../../shared/engine/index.ts";
import { neededCondition } from "../../../shared/api/needed-condition.ts";
import { ownerRefOf } from "../../../shared/features/kinds.ts";
import { advice } from "../../../shared/util/message.ts";

/** A warning for each feature that is needed now, but is unused in `after`, the preview of an edit. */
export async function lostDemandWarnings(client: Client, after: readonly FeatureReport[]): Promise<Warning[]> {
  const unused = after.filter(({ demand }) => demand === "Unused");
  if (unused.length === 0) return [];
  const before = (await preview(client)).report.features;
  return unused.flatMap(({ name, heldBecause }): Warning[] => {
    const needed = before.find((feature) => feature.name === name && feature.demand === "Needed");
    if (!needed) return [];
    const fate = heldBecause
      ? "it would be held until that is put right"
      : "it would be removed or put to sleep after its grace period";
    const message = advice`this turns it from Needed (${neededCondition(needed).message}) to Unused; ${fate}`;
    return [{ subject: ownerRefOf(name), reason: "NoLongerNeeded", message, feature: name }];
  });
}
