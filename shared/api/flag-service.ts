import * as z from "zod";
import { operatorFields } from "./feature-service.ts";
import { API_VERSION } from "./names.ts";
import { neededWhenSchema } from "./rule.ts";
import * as v from "./validation.ts";
import { httpRouteSchema, ingressSchema } from "./routes.ts";

const specSchema = v
  .strict({
    configMap: z
      .string()
      .refine((name) => /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(name), "must be a ConfigMap's name")
      .optional()
      .describe("A ConfigMap in this namespace. Each key ending in .json, .yaml or .yml is a flag file."),
    sources: z
      .array(z.looseObject({ uri: z.string(), provider: z.string() }))
      .optional()
      .describe("Entries for flagd's --sources, passed through."),
    deployment: v.freeForm.optional().describe("DeploymentSpec fields, merged over the defaults."),
    service: v.freeForm.optional().describe("ServiceSpec fields, merged over the defaults."),
    httpRoute: httpRouteSchema.optional().describe("Routes outside traffic to flagd through the Gateway API."),
    ingress: ingressSchema.optional().describe("Routes outside traffic to flagd through an Ingress."),
    neededWhen: neededWhenSchema.optional(),
    ...operatorFields,
  })
  .refine((spec) => spec.configMap ?? spec.sources?.length, "needs configMap or sources: flagd will not start without");

export const flagServiceSchema = v.strict({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal("FlagService"),
  metadata: z.looseObject({
    name: z
      .string()
      .refine((name) => /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name), "must be a valid name for a Service"),
  }),
  spec: specSchema,
  status: v.freeForm.optional(),
});

export type FlagSpec = z.infer<typeof specSchema>;
