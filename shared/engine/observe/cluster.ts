import type { Client } from "../../kubernetes/client/client.ts";
import { VerdictCache } from "../../openapi/match-cache.ts";
import { ClusterReader } from "./cluster-reader.ts";
import { observe, type ObserveOptions } from "./observe.ts";
import type { World } from "./snapshot.ts";

/** The only thing that a warm function remembers, and a pure function of text and rules. */
const cache = new VerdictCache();

export function look(client: Client, options: ObserveOptions = {}): Promise<World> {
  return observe(new ClusterReader(client), { cache, ...options });
}
