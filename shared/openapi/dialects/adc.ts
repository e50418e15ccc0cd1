import { STANDARD, type Dialect, type Levels } from "./dialect.ts";
import { asObject, getIn, type JsonObject } from "../../util/json.ts";
import { readingsOf } from "../document/references.ts";

const ALL = "x-adc-plugins";
const ONE = "x-adc-plugin-";

const isPluginKey = (key: string): boolean => key === ALL || key.startsWith(ONE);

/** `x-adc-plugins.NAME` and `x-adc-plugin-NAME`, as ADC converts a definition for Apache APISIX. */
export const ADC: Dialect = {
  ...STANDARD,
  ownsKey: isPluginKey,
  readsKey: (key) => key.startsWith("x-adc-"),
  normalise: (level, root) => inBothSpellings(pluginsOn(level, root)),
  inForce,
};

/** A route's plugin replaces the service's of the same name. `plugins` in the defaults replaces that entity's whole set. */
function inForce(levels: Levels): JsonObject[] {
  const [operation, item, root] = levels;
  const byDefaults = (key: string): JsonObject | undefined => {
    const plugins = levels.map((level) => resolved(level[key], root).plugins).find(Boolean);
    return plugins ? resolved(plugins, root) : undefined;
  };
  const ofService = byDefaults("x-adc-service-defaults") ?? pluginsOn(root, root);
  const ofRoute = byDefaults("x-adc-route-defaults") ?? { ...pluginsOn(item, root), ...pluginsOn(operation, root) };
  const enabled = Object.entries({ ...ofService, ...ofRoute }).filter(
    ([, settings]) => getIn(resolved(settings, root), ["_meta", "disable"]) !== true,
  );
  return [inBothSpellings(Object.fromEntries(enabled))];
}

function resolved(node: unknown, root: JsonObject): JsonObject {
  return asObject(readingsOf(root, node)[0]);
}

/** On one level, the spelling with the name in the key wins. A null inherits. */
function pluginsOn(level: JsonObject, root: JsonObject): JsonObject {
  const single = Object.entries(level).flatMap(([key, value]) =>
    key.startsWith(ONE) ? [[key.slice(ONE.length), value]] : [],
  );
  return Object.fromEntries(
    [...Object.entries(resolved(level[ALL], root)), ...single].filter(([, value]) => value !== null),
  );
}

function inBothSpellings(plugins: JsonObject): JsonObject {
  const single = Object.entries(plugins).map(([name, settings]) => [ONE + name, settings]);
  return single.length > 0 ? { [ALL]: plugins, ...Object.fromEntries(single) } : {};
}
