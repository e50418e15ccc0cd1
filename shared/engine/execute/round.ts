import { scopeKeyOf } from "../../api/record.ts";
import type { Client } from "../../kubernetes/client/client.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";
import type { Snapshot } from "../observe/snapshot.ts";
import type { LeaseGuard } from "./lease.ts";
import type { WriteTracker } from "./write-tracker.ts";

/** What the writes that follow one observation have in common. */
export interface Round {
  client: Client;
  tracker: WriteTracker;
  lease: LeaseGuard;
  snapshot: Snapshot;
}

export function resourceOf({ inventory }: Snapshot, object: KubeObject): Resource {
  const scope = inventory.scopes.get(scopeKeyOf(object));
  if (scope?.state !== "listed") throw new Error(`${scopeKeyOf(object)} was not listed`);
  return scope.resource;
}
