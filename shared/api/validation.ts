import * as z from "zod";
import { clip, didYouMean } from "../util/text.ts";
import { parseDuration } from "../util/duration.ts";
import { formatPath, parseFieldPath, parsePath } from "../util/field-path.ts";
import { isDnsLabel } from "../kubernetes/objects/object.ts";

/** The pieces that every schema shares, and the words in which a schema's complaints are given. */

// A process checks some dozens of objects, which is too few to repay compiling each schema.
z.config({ jitless: true });

export interface Issue {
  path: PropertyKey[];
  message: string;
}

/** An object that rejects unknown fields, naming the one that was probably meant. */
export function strict<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const describe = (key: string): string => `unknown field "${clip(key, 60)}"${didYouMean(key, Object.keys(shape))}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? issue.keys.map(describe).join(", ") : undefined),
  }) as z.ZodObject<Shape, z.core.$strict>;
}

export const freeForm = z.record(z.string(), z.unknown());
export const stringMap = z.record(z.string(), z.string());
export const count = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const duration = z
  .string("must be a duration such as 90s, 15m or 1h30m")
  .refine((text) => parseDuration(text) !== undefined, "must be a duration such as 90s, 15m or 1h30m");

export const path = z.string().refine((text) => parsePath(text), 'must be a path such as a.b, a.*.c or a["b.c"][*]');
export const fieldPath = z.string().refine((text) => parseFieldPath(text), "must name one field, as spec.size does");

export const dnsLabel = z.string().refine(isDnsLabel, "must be a valid namespace name");

export const apiVersion = z
  .string()
  .refine((text) => /^([a-z0-9][-a-z0-9.]*\/)?[a-z][-a-z0-9]*$/.test(text), "must be like v1 or apps/v1");

export const kind = z
  .string()
  .refine((text) => /^[A-Z][A-Za-z0-9]*$/.test(text), "must be a kind such as Deployment")
  .refine((text) => text !== "Secret", "must not be Secret: Housekeeper neither reads nor writes Secrets");

export function validate<T>(schema: z.ZodType<T>, value: unknown): { value: T } | { issues: Issue[] } {
  const result = schema.safeParse(value, {
    error: (issue) => (issue.code === "invalid_type" && issue.input === undefined ? "is required" : undefined),
  });
  if (result.success) return { value: result.data };
  const issues = result.error.issues.map((issue) => ({
    path: issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path,
    message: issue.message.replace(/^Invalid (input|option): /, ""),
  }));
  return { issues };
}

export function describeIssue({ path: at, message }: Issue): string {
  return at.length > 0 ? `${clip(formatPath(at), 200)}: ${message}` : message;
}

export function describeIssues(issues: readonly Issue[]): string {
  const more = issues.length > 3 ? `; and ${issues.length - 3} more` : "";
  return issues.slice(0, 3).map(describeIssue).join("; ") + more;
}
