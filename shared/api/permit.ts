import * as z from "zod";

/** A fleet's permission to remove a feature's objects from one cluster. */
export const permitSchema = z.object({
  feature: z.string(),
  /** It covers the marks that began no later than this. An object that is marked again needs a new permit. */
  mark: z.iso.datetime(),
  expires: z.number(),
});

export type Permit = z.infer<typeof permitSchema>;
