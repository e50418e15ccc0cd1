import { describe, expect, it } from "vitest";
import { whyNotInSchema } from "../../../cli/operations/install/rule-check.ts";
import { parsePath } from "../../../shared/util/field-path.ts";

const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const text = { type: "string" };
const SCHEMA = object({
  spec: object({
    rateLimit: object({ global: text }),
    rules: { type: "array", items: object({ backend: text }) },
    byName: { type: "object", additionalProperties: object({ host: text }) },
    config: object({ known: text }, { "x-kubernetes-preserve-unknown-fields": true }),
  }),
});

describe("a rule's path against a CRD's schema", () => {
  it.each([
    "spec.rateLimit.global",
    "spec.rules[*].backend",
    "spec.*.global",
    "spec.byName.any.host",
    "spec.config.a.b",
    "metadata.labels.a",
  ])("%s can match", (path) => expect(whyNotInSchema(SCHEMA, parsePath(path))).toBeUndefined());

  it.each([
    ["spec.ratelimit.global", 'no field spec.ratelimit (did you mean "rateLimit"?)'],
    ["spec.rules.backend", "no field spec.rules.backend (that is a list, so write [*] first)"],
    ["spec.byName.any.hots", 'no field spec.byName.any.hots (did you mean "host"?)'],
    ["spec.config.known.deeper", "no field spec.config.known.deeper"],
    ["spec.constructor", "no field spec.constructor"],
  ])("%s cannot", (path, cause) => expect(whyNotInSchema(SCHEMA, parsePath(path))).toBe(cause));
});
