import type { Demand, Need } from "../../api/report.ts";
import { featureEdges, sourceEdges, type Asking, type DemandEdge } from "./edges.ts";
import type { SourceMatch, UnknownCause } from "../observe/snapshot.ts";
import type { Feature } from "../features/feature.ts";
import { groupBy, sortedBy, uniqueBy } from "../../util/collections.ts";
import { sourceKey } from "../features/instance-name.ts";

/** What a set of edges comes to. */
export interface Weight {
  demand: Demand;
  unknownBecause?: string;
  /** Those that ask for it in their own right, and not through another feature. */
  askings: Asking[];
  /** The features through which something asks for it, whether or not they are needed now. */
  through: string[];
}

export interface DefinitionDemand extends Weight {
  sourceMatch: SourceMatch;
}

export interface FeatureDemand extends Weight {
  /** Who asks for it, even if it is `Disabled`. Of each source, only the first few places are listed. */
  needs: Need[];
  needCount: number;
  /** A cause of `Unknown` that concerns no single definition, and so applies to every per-definition instance. */
  allUnknownBecause?: string;
  /** For a per-definition feature: the definitions that ask for it, or might. */
  definitions: DefinitionDemand[];
}

export type Demands = ReadonlyMap<string, FeatureDemand>;

/**
 * Every feature starts as `Unused` and is raised by its edges. So features that refer to each other cannot keep each
 * other alive. A feature that is `waking` from a sleep gets what it needs, as if it were needed itself.
 */
export function resolveDemand(
  features: readonly Feature[],
  sourceMatches: readonly SourceMatch[],
  unknownCauses: readonly UnknownCause[],
  waking: ReadonlySet<string> = new Set(),
): Demands {
  const inOrder = sortedBy(sourceMatches, (item) => `${sourceKey(item)}\0${item.isDefinition}`);
  const all = [...sourceEdges(features, inOrder), ...featureEdges(features, unknownCauses)];
  const edges = groupBy(
    all.filter(({ feature, via }) => via.length !== 1 || via[0] !== feature),
    ({ feature }) => feature,
  );

  const levels = new Map<string, Demand>();
  const strength = ({ via, unknownBecause }: DemandEdge): Demand => {
    const carried =
      via.length > 0
        ? strongest(via.map((id) => (waking.has(id) ? "Needed" : (levels.get(id) ?? "Unused"))))
        : "Needed";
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
  const weigh = (among: DemandEdge[]): Weight => {
    const demand = strongest(among.map(strength));
    const certain = among.filter(({ unknownBecause }) => unknownBecause === undefined);
    return {
      demand,
      ...(demand === "Unknown" && { unknownBecause: cause(among) }),
      askings: certain.flatMap(({ asking, via }) => (asking && via.length === 0 ? asking : [])),
      through: [...new Set(certain.flatMap(({ via }) => via))],
    };
  };

  return new Map(
    features.map((feature) => {
      const counted = counting(feature);
      const needing = (edges.get(feature.id) ?? []).filter((edge) => strength(edge) === "Needed");
      const needs = uniqueBy(
        needing.flatMap((edge) => edge.needs),
        (need) => `${sourceKey(need)}\0${need.at}`,
      );
      const byDefinition = groupBy(feature.spec.perDefinition ? counted : [], ({ definition }) => definition);
      const demand: FeatureDemand = {
        ...weigh(counted),
        needs,
        needCount: needing.reduce((count, { unlisted = 0 }) => count + unlisted, needs.length),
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
