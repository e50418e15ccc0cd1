import * as z from "zod";
import { asObject, type JsonObject } from "../../shared/util/json.ts";
import { flagOf, OPTION_SCHEMAS, FLEET_OPTION_SCHEMAS } from "./options.ts";
import { groupBy } from "../../shared/util/collections.ts";
import { didYouMean } from "../../shared/util/text.ts";
import { StackOptionsError } from "./options-error.ts";

/** What `--param KEY=VALUE` says. Each flag of `housekeeper deploy` is a parameter of the same name. */
export interface Parameters {
  flags: JsonObject & { cluster?: string; fleet?: string };
  region?: string;
  /** Whether flags that are left out keep their deployed values. */
  keepsDeployed: boolean;
}

const KEYS = new Map(
  Object.entries({ ...FLEET_OPTION_SCHEMAS, ...OPTION_SCHEMAS }).map(([key, schema]) => [
    flagOf(key).slice(2),
    { key, schema },
  ]),
);
const OTHER_NAMES = ["region", "reset", "options"];

export function readParameters(pairs: readonly string[]): Parameters {
  const given = groupBy(pairs, (pair) => flagOf(pair.split("=")[0] ?? "").slice(2));
  const valuesOf = (name: string): string[] =>
    (given.get(name) ?? []).map((pair) => pair.split("=").slice(1).join("="));
  const single = (name: string): string | undefined => {
    if (new Set(valuesOf(name)).size > 1) throw new StackOptionsError(`--param ${name} takes one value`);
    return valuesOf(name)[0];
  };
  const switched = (name: string): boolean => {
    const value = single(name) ?? "false";
    if (value !== "true" && value !== "false") throw new StackOptionsError(`--param ${name} must be true or false`);
    return value === "true";
  };

  const flags = [...given.keys()].flatMap((name): [string, unknown][] => {
    if (OTHER_NAMES.includes(name)) return [];
    const { key, schema } = KEYS.get(name) ?? {};
    if (!key || !schema) {
      throw new StackOptionsError(`there is no parameter ${name}${didYouMean(name, [...KEYS.keys(), ...OTHER_NAMES])}`);
    }
    const { type } = z.toJSONSchema(schema, { io: "input" });
    if (type === "array") return [[key, valuesOf(name).flatMap((value) => value.split(",").filter(Boolean))]];
    if (type === "boolean") return [[key, switched(name)]];
    return [[key, type === "string" ? single(name) : Number(single(name))]];
  });
  // `housekeeper deploy` has merged the deployed flags already, and passes them all as JSON.
  const whole = single("options");
  const chosen = { ...Object.fromEntries(flags), ...asObject(JSON.parse(whole ?? "{}")) };
  return {
    flags: "fleet" in chosen ? chosen : { cluster: process.env.CLUSTER_NAME, ...chosen },
    region: single("region"),
    keepsDeployed: whole === undefined && !switched("reset"),
  };
}
