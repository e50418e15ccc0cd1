import type { Decision } from "../plan/decide.ts";
import type { ObserveOptions } from "../observe/observe.ts";
import type { RecordWrite } from "../execute/record.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import type { Step } from "../drivers/driver.ts";
import type { Work } from "./work.ts";
import { nextBatch } from "../execute/remove.ts";
import { own, sameJson } from "../../util/json.ts";
import { scopeKey } from "../../api/record.ts";

/**
 * Many deletes go in batches, each after a fresh read of demand. Between two batches, a pass does not repeat what
 * cannot bear on the next one.
 */

/** With fewer kinds and namespaces than this, reading them all again costs little. */
const MIN_SCOPES_TO_NARROW = 50;

/** Whether a write of the record would only drop what is gone. Such a write can wait until the deletes are over. */
export function onlyTidies({ content: { record, memory }, steps }: RecordWrite, { stored }: Snapshot): boolean {
  const places = new Set(stored.record.places.map((place) => scopeKey(place, place.namespace)));
  return (
    steps.length === 0 &&
    !stored.fault &&
    sameJson(memory?.sleeping, stored.memory?.sleeping) &&
    record.places.every((place) => places.has(scopeKey(place, place.namespace))) &&
    Object.entries(record.marks).every(([key, mark]) => sameJson(mark, own(stored.record.marks, key)))
  );
}

/** The features whose objects bear on deleting those of `features`: themselves, and all that need them. */
export function withDependents(features: ReadonlySet<string>, { units }: Decision): Set<string> {
  const users = new Set(
    units.flatMap(({ feature, after, together }) => (features.has(feature) ? [...after, ...together] : [])),
  );
  const dependents = units.filter(({ key, dependsOn }) => users.has(key) || dependsOn.some((id) => features.has(id)));
  return new Set([...features, ...dependents.map(({ feature }) => feature)]);
}

/** What the next observation may be narrowed to. Undefined unless deletes are all that is left to do. */
export function narrowingFor(decision: Decision, { record, applies, deletes }: Work): ObserveOptions["narrowTo"] {
  const { snapshot } = decision;
  const isOnlyDeleting = deletes.length > 0 && applies.length === 0 && (!record || onlyTidies(record, snapshot));
  if (!isOnlyDeleting || snapshot.inventory.scopes.size < MIN_SCOPES_TO_NARROW) return undefined;
  const next = new Set(nextBatch(deletes, snapshot).flatMap((steps) => steps.map(({ change }) => change.feature)));
  return { features: withDependents(next, decision), snapshot };
}

/** Of the work that a narrowed snapshot calls for, the deletes that rest only on what was read afresh. */
export function narrowedWork(decision: Decision, { record, applies, deletes }: Work): Work {
  const { snapshot } = decision;
  const isFresh = ({ change }: Step): boolean => snapshot.narrowedTo?.has(change.feature) === true;
  const isOnlyDeleting = applies.length === 0 && (!record || onlyTidies(record, snapshot));
  return {
    applies: [],
    deletes: isOnlyDeleting ? deletes.filter(isFresh) : [],
    expiredCopies: [],
    statuses: [],
    reports: [],
  };
}
