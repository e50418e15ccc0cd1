import * as z from "zod";
import { documentsOf } from "./index.ts";

/** The data behind `scan` and `new`. */

const names = z.array(z.string());

const companionsSchema = z.strictObject({
  companions: z.record(z.string(), names),
  sidecars: names,
  catalogFeatures: z.record(z.string(), z.string()),
  prices: z.strictObject({ cpu: z.number(), memory: z.number(), storage: z.number(), loadBalancer: z.number() }),
});

const callerSchema = z.strictObject({
  gateway: z.string().optional(),
  apiVersion: z.string(),
  kinds: z.record(z.string(), z.string()),
  paths: names.optional(),
  unless: z.unknown().optional(),
  keywords: z.record(z.string(), names).optional(),
});

export type Companions = z.infer<typeof companionsSchema>;
export type Prices = Companions["prices"];

/** A kind of object that can hold a Service's address. */
export type Caller = Omit<z.infer<typeof callerSchema>, "kinds"> & { kind: string; plural: string };

export function knownCompanions(): Companions {
  return companionsSchema.parse(documentsOf("companions.yaml")[0]);
}

export function knownCallers(): Caller[] {
  const entries = z.array(callerSchema).parse(documentsOf("callers.yaml")[0]);
  return entries.flatMap(({ kinds, ...entry }) =>
    Object.entries(kinds).map(([kind, plural]) => ({ ...entry, kind, plural })),
  );
}
