import type { FeatureDemand } from "../../../shared/engine/demand/resolve.ts";
import type { Reader } from "../../../shared/engine/observe/reader.ts";
import type { AddOn } from "./add-ons.ts";
import type { Configuration } from "../../../shared/engine/observe/snapshot.ts";
import { decide } from "../../../shared/engine/plan/decide.ts";
import { observe } from "../../../shared/engine/observe/observe.ts";
import { keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Feature } from "../../../shared/engine/features/feature.ts";
import { isOurs, ownerOf } from "../../../shared/engine/features/ownership.ts";
import { workloadKey } from "../../../shared/api/sleep.ts";
import type { Users } from "./users.ts";
import { parseFeatureId } from "../../../shared/engine/features/kinds.ts";

/** The feature that already owns or lists an add-on's workloads, with its demand. */
export interface Claim {
  feature: string;
  demand: FeatureDemand;
}

/** A feature can be needed in ways that no address shows, such as by name or by its mode. */
export async function claimsOn(
  reader: Reader,
  addOns: readonly AddOn[],
  { features }: Configuration,
): Promise<Map<AddOn, Claim>> {
  const claimed = addOns.flatMap((addOn) => {
    const feature = addOn.workloads.map((workload) => claimantOf(workload, features)).find(Boolean);
    return feature ? { addOn, feature } : [];
  });
  if (claimed.length === 0) return new Map();
  const { demands } = decide(await observe(reader), { dryRun: true });
  return new Map(
    claimed.flatMap(({ addOn, feature }): [AddOn, Claim][] => {
      const demand = demands.get(feature);
      return demand ? [[addOn, { feature, demand }]] : [];
    }),
  );
}

export function claimantOf(workload: KubeObject, features: readonly Feature[]): string | undefined {
  if (isOurs(workload)) return ownerOf(workload).feature;
  return features.find(({ spec }) => spec.scaleToZero?.some((entry) => workloadKey(entry) === keyOf(workload)))?.id;
}

export function withClaim(users: Users, claim: Claim | undefined): Users {
  if (!claim || users.demand === "Needed" || claim.demand.demand === "Unused") return users;
  const { demand, unknownBecause, needs } = claim.demand;
  const byMode = { source: parseFeatureId(claim.feature).ref, at: "it always runs" };
  return { ...users, demand, unknownBecause, usedBy: demand === "Needed" && needs.length === 0 ? [byMode] : needs };
}
