import { NO_SUSPICION } from "../../add-ons/suspects.ts";
import { Graph, type Finding, type Verdict } from "./graph.ts";
import { holdsIn, type Traced } from "./holds.ts";
import type { Mode } from "./mode.ts";
import { placesIn } from "./order.ts";
import { trace, type Foreseen } from "./trace.ts";
import { wakingOf, type Clock } from "./waking.ts";
import { groupBy } from "../../util/collections.ts";

/** By the key of each unit. */
export type Verdicts = ReadonlyMap<string, Verdict>;

/** Says of each unit whether it should be up or down, or be left as it is. */
export function judge(graph: Graph, findings: readonly Finding[], mode: Mode, clock: Clock): Verdicts {
  const byUnit = groupBy(findings, ({ unit }) => unit);
  const verdicts = judgeWith(graph, byUnit, { waking: new Set(), staying: new Set() }, mode, clock);
  const [waking, staying] = [new Set<string>(), new Set<string>()];
  for (const [key, { sleep, wakesAreSuspended }] of graph.nodes) {
    const { wake, demand, want } = verdicts.get(key) ?? {};
    const lacking = graph.outOf(key).filter(({ to }) => !graph.nodes.get(to)?.isWhole);
    if (want === "leave" && lacking.some(({ to }) => graph.areInOneCycle(key, to))) staying.add(key);
    if (wake && demand !== "Needed" && sleep?.isAsleep && !wakesAreSuspended && graph.outOf(key).length > 0)
      waking.add(key);
  }
  const isSettled = waking.size + staying.size === 0;
  return isSettled ? verdicts : judgeWith(graph, byUnit, { waking, staying }, mode, clock);
}

function judgeWith(graph: Graph, findings: Traced["findings"], foreseen: Foreseen, mode: Mode, clock: Clock): Verdicts {
  const reach = trace(graph, foreseen);
  const traced = { graph, reach, findings, places: placesIn(graph, reach) };
  const holdings = holdsIn(traced, mode);
  const verdicts = new Map<string, Verdict>();
  for (const [key, node] of graph.nodes) {
    const [reached, holding, place] = [reach.get(key), holdings.get(key), traced.places.get(key)];
    if (!reached || !holding || !place) continue;
    const { wake, doubtedSince } = wakingOf(node, traced, clock);
    const isNeeded = reached.demand === "Needed";
    verdicts.set(key, {
      want: isNeeded || wake ? "up" : holding.holds.length > 0 ? "leave" : "down",
      ...reached,
      ...holding,
      ...place,
      wake,
      doubtedSince,
      suspicion: (isNeeded ? undefined : graph.suspicionsOf(key)[0]) ?? NO_SUSPICION,
      ruledOut: () =>
        [...graph.withRunningUsers([key])]
          .flatMap((user) => graph.suspicionsOf(user))
          .flatMap(({ fingerprints }) => fingerprints),
      findings: findings.get(key) ?? [],
    });
  }
  return verdicts;
}
