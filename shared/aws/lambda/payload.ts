import type * as z from "zod";
import { clip } from "../../util/text.ts";

export class MalformedEventError extends Error {
  override name = "MalformedEventError";
}

/** The error names each wrong field but quotes no value, since an event may hold anything. */
export function parsePayload<T>(schema: z.ZodType<T>, payload: unknown, expected: string): T {
  const result = schema.safeParse(payload);
  if (result.success) return result.data;
  const causes = result.error.issues.map(({ path, message }) =>
    path.length ? `${path.join(".")}: ${message}` : message,
  );
  throw new MalformedEventError(`expected ${expected}: ${clip(causes.join("; "))}`);
}
