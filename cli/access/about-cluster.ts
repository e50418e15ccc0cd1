import { rewritten } from "../../shared/util/json.ts";
import { Advice } from "../../shared/util/message.ts";
import { NextStep } from "../../shared/util/shell.ts";

/** In an output about many clusters, the reader's flags lead to none of them. So each step in a result gets its own. */
export function aboutCluster<T>(cluster: NextStep["cluster"], result: T): T {
  return rewritten(result, (value) => {
    if (value instanceof NextStep) return new NextStep(value.words, value.file, cluster);
    return value instanceof Advice ? new Advice(aboutCluster(cluster, value.parts)) : undefined;
  }) as T;
}
