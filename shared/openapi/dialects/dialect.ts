import type { JsonObject } from "../../util/json.ts";
import type { Resource } from "../../kubernetes/objects/resources.ts";

/** An operation, its path item and the root: nearest first. */
export type Levels = readonly [operation: JsonObject, item: JsonObject, root: JsonObject];

/** How one gateway reads its extensions in a definition, where that differs from the standard reading. */
export interface Dialect {
  /** Whether this is one of the gateway's extensions. A rule is read in the dialect of its path's first key. */
  ownsKey: (key: string) => boolean;
  /** Whether a key can change what the gateway makes of another. Short cuts must not pass over these. */
  readsKey: (key: string) => boolean;
  /** The gateway's own kinds that hold a definition, and the field that holds it. They are always read. */
  sources: readonly { resource: Resource; path: string }[];
  /** Whether the keys inside an extension match in any letter case. */
  ignoresCase: boolean;
  /** Rewrites the root, a path item or an operation, so that a rule need know only one spelling of a policy. */
  normalise: (level: JsonObject, root: JsonObject) => JsonObject;
  /** The levels whose `key` applies to an operation, nearest first and normalised. None if the gateway leaves it out. */
  inForce: (levels: Levels, key: string) => readonly JsonObject[];
}

/** The reading of any extension that no gateway's dialect owns. */
export const STANDARD: Dialect = {
  ownsKey: () => true,
  readsKey: () => false,
  sources: [],
  ignoresCase: false,
  normalise: (level) => level,
  inForce: (levels) => levels,
};
