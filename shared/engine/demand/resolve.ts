import type { Demand, Need } from "../../api/report.ts";
import { groupBy, sortedBy, uniqueBy } from "../../util/collections.ts";
import type { Feature } from "../features/feature.ts";
import { sourceKey } from "../features/instance-name.ts";
import type { SourceMatch, UnknownCause } from "../observe/snapshot.ts";
import { featureEdges, sourceEdges, type DemandEdge } from "./edges.ts";

export interface DefinitionDemand {
  sourceMatch: SourceMatch;
  demand: Demand;
  unknownBecause?: string;
}

export interface FeatureDemand {
  demand: Demand;
  /** Who asks for it, even if it is `Disabled`. */
  needs: Need[];
  unknownBecause?: string;
  /** A cause of `Unknown` that concerns no single definition, and so applies to every per-definition instance. */
  allUnknownBecause?: string;
  /** For a per-definition feature: the definitions that ask for it, or might. */
  definitions: DefinitionDemand[];
}

export type Demands = ReadonlyMap<string, FeatureDemand>;

/**
 * Every feature starts as `Unused` and is raised by its edges. So features that refer to each other cannot keep each
 * other alive.
 */
export function resolveDemand(
  features: readonly Feature[],
  sourceMatches: readonly SourceMatch[],
  unknownCauses: readonly UnknownCause[],
): Demands {
  const inOrder = sortedBy(sourceMatches, (item) => `${sourceKey(item)}\0${item.isDefinition}`);
  const all = [...sourceEdges(features, inOrder), ...featureEdges(features, unknownCauses)];
  const edges = groupBy(
    all.filter(({ feature, via }) => via.length !== 1 || via[0] !== feature),
    ({ feature }) => feature,
  );

  const levels = new Map<string, Demand>();
  const strength = ({ via, unknownBecause }: DemandEdge): Demand => {
    const carried = via.length > 0 ? strongest(via.map((id) => levels.get(id) ?? "Unused")) : "Needed";
    return unknownBecause !== undefined && carried === "Needed" ? "Unknown" : carried;
  };
  const counting = ({ id, spec }: Feature): DemandEdge[] =>
    (edges.get(id) ?? []).filter((edge) => spec.mode !== "Disabled" || edge.evenIfDisabled);

  for (let rising = true; rising;) {
    rising = false;
    for (const feature of features) {
      const level = strongest(counting(feature).map(strength));
      rising ||= level !== (levels.get(feature.id) ?? "Unused");
      levels.set(feature.id, level);
    }
  }

  const cause = (among: DemandEdge[]): string | undefined => {
    const unknown = among.filter((edge) => strength(edge) === "Unknown");
    const direct = unknown.find(({ unknownBecause }) => unknownBecause !== undefined);
    return (
      direct?.unknownBecause ??
      (unknown[0] && `it may be needed through ${unknown[0].via.join(" or ")}, which is Unknown`)
    );
  };
  const weigh = (among: DemandEdge[]): Pick<FeatureDemand, "demand" | "unknownBecause"> => {
    const demand = strongest(among.map(strength));
    return demand === "Unknown" ? { demand, unknownBecause: cause(among) } : { demand };
  };

  return new Map(
    features.map((feature) => {
      const counted = counting(feature);
      const needs = (edges.get(feature.id) ?? []).flatMap((edge) => (strength(edge) === "Needed" ? edge.needs : []));
      const byDefinition = groupBy(feature.spec.perDefinition ? counted : [], ({ definition }) => definition);
      const demand: FeatureDemand = {
        ...weigh(counted),
        needs: uniqueBy(needs, (need) => `${sourceKey(need)}\0${need.at}`),
        allUnknownBecause: cause(counted.filter(({ definition, via }) => !definition && via.length === 0)),
        definitions: [...byDefinition].flatMap(([item, among]) => (item ? { sourceMatch: item, ...weigh(among) } : [])),
      };
      return [feature.id, demand];
    }),
  );
}

function strongest(demands: readonly Demand[]): Demand {
  if (demands.includes("Needed")) return "Needed";
  return demands.includes("Unknown") ? "Unknown" : "Unused";
}
