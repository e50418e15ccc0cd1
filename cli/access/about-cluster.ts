import { Advice } from "../../shared/util/message.ts";
import { NextStep } from "../../shared/util/shell.ts";

/** In an output about many clusters, the reader's flags lead to none of them. So each step in a result gets its own. */
export function aboutCluster<T>(cluster: NextStep["cluster"], result: T): T {
  const visit = (value: unknown): unknown => {
    if (value instanceof NextStep) return new NextStep(value.words, value.file, cluster);
    if (value instanceof Advice) return new Advice(aboutCluster(cluster, value.parts));
    if (Array.isArray(value)) return value.map(visit);
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, visit(inner)]));
  };
  return visit(result) as T;
}
