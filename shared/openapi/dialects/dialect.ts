import type { Resource } from "../../kubernetes/objects/resources.ts";
import type { JsonObject } from "../../util/json.ts";

/** How one gateway reads its extensions in a definition, where that differs from the standard reading. */
export interface Dialect {
  /** Whether this is one of the gateway's extensions. A rule is read in the dialect of its path's first key. */
  ownsKey(key: string): boolean;
  /** The gateway's own kinds that hold a definition, and the field that holds it. They are always read. */
  sources: readonly { resource: Resource; path: string }[];
  /** Whether the keys inside an extension match in any letter case. */
  ignoresCase: boolean;
  /** Rewrites the root, a path item or an operation, so that a rule need know only one spelling of a policy. */
  normalise(level: JsonObject): JsonObject;
  /** Whether the gateway leaves an operation out. `levels` are the operation, its path item and the root. */
  isDisabled(levels: readonly JsonObject[]): boolean;
}

/** The reading of any extension that no gateway's dialect owns. */
export const STANDARD: Dialect = {
  ownsKey: () => true,
  sources: [],
  ignoresCase: false,
  normalise: (level) => level,
  isDisabled: () => false,
};
