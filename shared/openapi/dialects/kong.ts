import { STANDARD, type Dialect, type Levels } from "./dialect.ts";
import { asArray, getIn, own, type JsonObject } from "../../util/json.ts";
import { readingsOf } from "../document/references.ts";

const PLUGIN = "x-kong-plugin-";
const SERVICE_KEYS = ["x-kong-service-defaults", "x-kong-upstream-defaults"];

/** `x-kong-plugin-NAME`, as decK converts a definition and Kong then runs it. */
export const KONG: Dialect = {
  ...STANDARD,
  ownsKey: (key) => key.startsWith(PLUGIN),
  readsKey: (key) => key === "servers" || SERVICE_KEYS.includes(key),
  inForce,
};

/**
 * The root's plugin is put on the Kong service, and a nearer one on the route. Kong skips a disabled plugin, so the
 * service's still runs. A path or operation with its own servers or defaults gets a service of its own, with the
 * nearest plugin only.
 */
function inForce(levels: Levels, key: string): JsonObject[] {
  const root = levels[2];
  const serviceLevel = levels.findIndex((level) => level === root || hasOwnService(level));
  const nearest = (among: readonly JsonObject[]): unknown => {
    const plugin = among.map((level) => own(level, key)).find((value) => value !== undefined && value !== null);
    // A reference hides the keys beside it.
    return readingsOf(root, plugin).at(-1);
  };
  const running = [levels.slice(0, serviceLevel), levels.slice(serviceLevel)]
    .map(nearest)
    .find((plugin) => plugin !== undefined && getIn(plugin, ["enabled"]) !== false);
  return running === undefined ? [] : [{ [key]: running }];
}

function hasOwnService(level: JsonObject): boolean {
  return asArray(level.servers).length > 0 || SERVICE_KEYS.some((key) => level[key]);
}
