import type { Demand } from "../../api/report.ts";
import { Graph, type Edge, type Reach } from "./graph.ts";
import { sourceKey } from "../../features/instance-name.ts";
import { uniqueBy } from "../../util/collections.ts";
import type { Message } from "../../util/message.ts";

const STRONGEST_FIRST = ["Needed", "Unknown"] as const;

/** What a first judgement has shown, and a second must take into account. */
export interface Foreseen {
  /** The units whose sleep ends although nothing needs them. */
  waking: ReadonlySet<string>;
  /** The unused units that are held. */
  staying: ReadonlySet<string>;
}

/**
 * Every unit starts as `Unused`, and is raised by what can be reached from the roots. So units that need only each other
 * stay unused. One that is `waking` gets what it needs, as if it were needed itself.
 */
export function trace(graph: Graph, { waking, staying }: Foreseen): Map<string, Reach> {
  const levels = new Map<string, Demand>();
  const strength = (edge: Edge): Demand => {
    const carried =
      edge.via.length === 0 || isLeftWithout(edge, graph, staying)
        ? "Needed"
        : strongest(edge.via.map((key) => (waking.has(key) ? "Needed" : (levels.get(key) ?? "Unused"))));
    return edge.doubt !== undefined && carried === "Needed" ? "Unknown" : carried;
  };
  const certainOrDoubted = (key: string): Edge[] => graph.into(key).filter(({ why }) => why !== "mayCall");

  const queue = [...graph.nodes.keys()].flatMap(certainOrDoubted).filter((edge) => graph.counts(edge));
  for (const edge of queue) {
    const before = levels.get(edge.to) ?? "Unused";
    const level = strongest([before, strength(edge)]);
    if (level === before) continue;
    levels.set(edge.to, level);
    for (const next of graph.outOf(edge.to)) if (next.why !== "mayCall") queue.push(next);
  }

  return new Map(
    [...graph.nodes.keys()].map((key): [string, Reach] => {
      const [demand = "Unused", edges] = [levels.get(key), certainOrDoubted(key)];
      const needing = edges.filter((edge) => strength(edge) === "Needed");
      const doubting = demand === "Unknown" ? edges.filter((one) => graph.counts(one) && strength(one) === demand) : [];
      const needs = uniqueBy(
        needing.flatMap((edge) => edge.needs ?? []),
        (need) => `${sourceKey(need)}\0${need.at}`,
      );
      const needCount = needing.reduce((count, { unlisted = 0 }) => count + unlisted, needs.length);
      const askings = needing.flatMap(({ asking }) => asking ?? []);
      return [key, { demand, unknownBecause: causeAmong(doubting), needs, needCount, askings }];
    }),
  );
}

/**
 * A workload that runs must have what it calls, even if it is itself unused. The exception is a cycle that is on its way
 * down, in which one member has to go first.
 */
function isLeftWithout(edge: Edge, graph: Graph, staying: Foreseen["staying"]): boolean {
  const { to, via } = edge;
  if (graph.nodes.get(to)?.isWhole || !graph.isLive(edge)) return false;
  return !via.every((key) => graph.areInOneCycle(key, to) && graph.nodes.get(key)?.isDue && !staying.has(key));
}

function causeAmong(edges: readonly Edge[]): Message | undefined {
  const direct = edges.find(({ doubt }) => doubt !== undefined)?.doubt;
  return direct ?? (edges[0] && `it may be needed through ${edges[0].via.join(" or ")}, which is Unknown`);
}

function strongest(demands: readonly Demand[]): Demand {
  return STRONGEST_FIRST.find((demand) => demands.includes(demand)) ?? "Unused";
}
