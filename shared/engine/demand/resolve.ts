import type { Demand, Need } from "../../api/report.ts";
import { groupBy, sortedBy, uniqueBy } from "../../util/json.ts";
import type { Feature } from "../features/feature.ts";
import { sourceKey } from "../features/instance-name.ts";
import type { Doubt, Evidence } from "../observe/snapshot.ts";
import { evidenceClaims, featureClaims, type Claim } from "./edges.ts";

export interface DefinitionDemand {
  evidence: Evidence;
  demand: Demand;
  unknownBecause?: string;
}

export interface FeatureDemand {
  demand: Demand;
  /** Who asks for it, even if it is `Disabled`. */
  needs: Need[];
  unknownBecause?: string;
  /** A doubt that is about no definition in particular, and so holds every per-definition instance. */
  heldWhole?: string;
  /** For a per-definition feature: the definitions that ask for it, or might. */
  definitions: DefinitionDemand[];
}

export type Demands = ReadonlyMap<string, FeatureDemand>;

/** Demand only ever rises from `Unused`, so features that refer to each other cannot keep each other alive. */
export function resolveDemand(
  features: readonly Feature[],
  evidence: readonly Evidence[],
  doubts: readonly Doubt[],
): Demands {
  const inOrder = sortedBy(evidence, (item) => `${sourceKey(item)}\0${item.isDefinition}`);
  const all = [...evidenceClaims(features, inOrder), ...featureClaims(features, doubts)];
  const claims = groupBy(
    all.filter(({ feature, via }) => via.length !== 1 || via[0] !== feature),
    ({ feature }) => feature,
  );

  const levels = new Map<string, Demand>();
  const strength = ({ via, doubt }: Claim): Demand => {
    const carried = via.length > 0 ? strongest(via.map((id) => levels.get(id) ?? "Unused")) : "Needed";
    return doubt !== undefined && carried === "Needed" ? "Unknown" : carried;
  };
  const counting = ({ id, spec }: Feature): Claim[] =>
    (claims.get(id) ?? []).filter((claim) => spec.mode !== "Disabled" || claim.evenIfDisabled);

  for (let rising = true; rising;) {
    rising = false;
    for (const feature of features) {
      const level = strongest(counting(feature).map(strength));
      rising ||= level !== (levels.get(feature.id) ?? "Unused");
      levels.set(feature.id, level);
    }
  }

  const cause = (among: Claim[]): string | undefined => {
    const unknown = among.filter((claim) => strength(claim) === "Unknown");
    const direct = unknown.find(({ doubt }) => doubt !== undefined);
    return direct?.doubt ?? (unknown[0] && `it may be needed through ${unknown[0].via.join(" or ")}, which is Unknown`);
  };
  const weigh = (among: Claim[]): Pick<FeatureDemand, "demand" | "unknownBecause"> => {
    const demand = strongest(among.map(strength));
    return demand === "Unknown" ? { demand, unknownBecause: cause(among) } : { demand };
  };

  return new Map(
    features.map((feature) => {
      const counted = counting(feature);
      const needs = (claims.get(feature.id) ?? []).flatMap((claim) =>
        strength(claim) === "Needed" ? claim.needs : [],
      );
      const byDefinition = groupBy(feature.spec.perDefinition ? counted : [], ({ definition }) => definition);
      const demand: FeatureDemand = {
        ...weigh(counted),
        needs: uniqueBy(needs, (need) => `${sourceKey(need)}\0${need.at}`),
        heldWhole: cause(counted.filter(({ definition, via }) => !definition && via.length === 0)),
        definitions: [...byDefinition].flatMap(([item, among]) => (item ? { evidence: item, ...weigh(among) } : [])),
      };
      return [feature.id, demand];
    }),
  );
}

function strongest(demands: readonly Demand[]): Demand {
  if (demands.includes("Needed")) return "Needed";
  return demands.includes("Unknown") ? "Unknown" : "Unused";
}
