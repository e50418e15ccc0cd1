import type { Client } from "../../kubernetes/client/client.ts";
import type { WriteTracker } from "./write-tracker.ts";
import type { LeaseGuard } from "../../writing/lease.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { KubeObject } from "../../kubernetes/objects/object.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";
import { scopeKeyOf } from "../../api/record.ts";
import type { Step } from "../drivers/driver.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import { digest } from "../../util/json.ts";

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

/**
 * The steps of each unit. Per-definition instances come last, in an order that differs from pass to pass, so that
 * one tenant's hanging writes cannot always be first. Those that an earlier pass left half made are last of all.
 */
export function inTurn(steps: readonly Step[], { inventory, now }: Snapshot): Step[][] {
  const turns = sortedBy(
    groupBy(steps, ({ unit }) => unit),
    ([{ id, key: unitKey, desired }, own]) => {
      const isHalfMade = own.some(({ live }) => !live) && desired.some(({ key }) => inventory.objects.has(key));
      return id.instance ? `${Number(isHalfMade)}${digest([unitKey, now])}` : "";
    },
  );
  return turns.map(([, ofUnit]) => ofUnit);
}
