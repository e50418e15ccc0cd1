import { sortedBy } from "../util/collections.ts";
import type { Feature } from "./feature.ts";

/** Which features each feature depends on directly. */
export type Dependencies = ReadonlyMap<string, readonly string[]>;

/** Everything reached from `start`, each with the chain that leads to it. */
function chainsFrom(graph: Dependencies, start: readonly string[]): Map<string, string[]> {
  const chains = new Map(start.map((name) => [name, [name]]));
  for (const [name, chain] of chains) {
    for (const next of graph.get(name) ?? []) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return chains;
}

/** All that a feature depends on, directly or not. In a cycle that includes the feature itself. */
export function dependenciesOf(graph: Dependencies, name: string): Map<string, string[]> {
  return chainsFrom(graph, graph.get(name) ?? []);
}

export function allDependencies(graph: Dependencies, name: string): string[] {
  return [...dependenciesOf(graph, name).keys()].toSorted();
}

export function dependencyGraph(features: readonly { id: string; spec: { dependsOn?: string[] } }[]): Dependencies {
  return new Map(features.map(({ id, spec }) => [id, spec.dependsOn ?? []]));
}

/** Sorts the features, and gives a fault to each that is part of a dependency cycle. */
export function withCycleFaults(features: readonly Feature[]): Feature[] {
  const graph = dependencyGraph(features);
  return sortedBy(features, ({ id }) => id).map((feature) => {
    const chain = dependenciesOf(graph, feature.id).get(feature.id);
    if (!chain) return feature;
    const message = `its dependencies form a cycle: ${[feature.id, ...chain].join(" -> ")}`;
    return { ...feature, fault: { reason: "DependencyCycle", message } };
  });
}
