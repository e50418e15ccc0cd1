import * as z from "zod";
import * as v from "./validation.ts";
import type { JsonObject } from "../util/json.ts";

/** The operator's fields that publish a service. FeatureService and FlagService share them. */

const hosts = z.array(z.string()).optional();

export const httpRouteSchema = v.strict({ parentRefs: z.array(z.looseObject({ name: z.string() })), hostnames: hosts });

export const ingressSchema = v.strict({
  ingressClassName: z.string().optional(),
  hosts,
  tls: z.array(v.freeForm).optional(),
  annotations: v.stringMap.optional(),
});

export function ingressSpecOf(
  { ingressClassName, hosts: names, tls }: z.infer<typeof ingressSchema>,
  paths: object[],
): JsonObject {
  const rules = names?.length ? names.map((host) => ({ host, http: { paths } })) : [{ http: { paths } }];
  return { ingressClassName, tls, rules };
}
