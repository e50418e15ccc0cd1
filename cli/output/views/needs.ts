import type { Asked, Cell } from "../view.ts";
import { describeSubject, type Need } from "../../../shared/api/report.ts";

/** An object, or the name of the feature that depends on this one. */
export function askerOf({ source, at }: Need): string {
  return at === "dependsOn" && "name" in source ? source.name : describeSubject(source);
}

/** `needs` are those that a result lists, out of `count`. */
export function askedFor(name: string, state: Cell, needs: readonly Need[], count: number): Asked {
  return { name, state, askers: needs.map(askerOf), unlisted: count - needs.length };
}
