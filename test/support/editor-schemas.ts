import * as z from "zod";
import { featureServiceSchema } from "../../shared/api/feature-service.ts";
import { flagServiceSchema } from "../../shared/api/flag-service.ts";
import { settingsSchema } from "../../shared/api/settings.ts";
import { sleepPolicySchema } from "../../shared/api/sleep-policy.ts";

/** The files under `schemas/`, by name. A test holds them to these; `npm test -- -u` writes them afresh. */
export function editorSchemas(): Record<string, object> {
  const schemas = {
    featureservice: featureServiceSchema,
    flagservice: flagServiceSchema,
    sleeppolicy: sleepPolicySchema,
    settings: settingsSchema,
  };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      `${name}.json`,
      z.toJSONSchema(schema, { io: "input", target: "draft-7" }),
    ]),
  );
}
