import type { Client } from "../../kubernetes/client/client.ts";
import { MatchCache } from "../../openapi/match-cache.ts";
import { ClusterReader } from "./cluster-reader.ts";
import { observe, type ObserveOptions } from "./observe.ts";
import type { Snapshot } from "./snapshot.ts";

/** The only thing that a warm function remembers, and a pure function of text and rules. */
const cache = new MatchCache();

export function observeCluster(client: Client, options: ObserveOptions = {}): Promise<Snapshot> {
  return observe(new ClusterReader(client), { cache, ...options });
}
