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
