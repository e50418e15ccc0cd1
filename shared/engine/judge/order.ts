import { Graph, type Node, type Reach, type Verdict } from "./graph.ts";
import { indexBy, memoised } from "../../util/collections.ts";
import { clip } from "../../util/text.ts";

export type Place = Pick<Verdict, "after" | "together">;

/** What needs a unit stops before it does. Callers in a cycle cannot all come first, so they stop together. */
export function placesIn(graph: Graph, reach: ReadonlyMap<string, Reach>): Map<string, Place> {
  const running = [...graph.nodes.values()].filter(({ isRunning }) => isRunning);
  const dependentsOf = indexBy(running, ({ dependsOn }) => dependsOn);
  // The instances of one feature depend on its shared objects, and not on each other.
  const fromOutside = memoised((feature: string) =>
    (dependentsOf.get(feature) ?? []).filter((other) => other.feature !== feature),
  );

  const placeOf = ({ id, key, feature }: Node): Place => {
    // While a feature as a whole is needed, its dependents lose nothing when one instance goes.
    const dependents =
      reach.get(feature)?.demand === "Needed" ? [] : id.instance ? fromOutside(feature) : dependentsOf.get(feature);
    const callers = (reach.get(key)?.demand === "Needed" ? [] : graph.relianceOn(key))
      .flatMap((edge) => (edge.why === "calls" || graph.isLive(edge) ? edge.via : []))
      .filter((other) => other !== key && graph.nodes.get(other)?.isRunning);
    const first = callers.filter((other) => !graph.areInOneCycle(other, key));
    return {
      after: [...new Set([...(dependents ?? []).map((other) => other.key), ...first])].filter((other) => other !== key),
      together: [...new Set(callers.filter((other) => graph.areInOneCycle(other, key)))],
    };
  };
  return new Map([...graph.nodes.values()].map((node) => [node.key, placeOf(node)]));
}

/** The message of the hold `DependentsRemain`. */
export function describeDependents(features: readonly string[]): string {
  return `it is a dependency of ${clip([...new Set(features)].join(", "), 600)}, of which objects remain`;
}
