import { describe, expect, it } from "vitest";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { evaluateDefinition, evaluateObject } from "../../../shared/openapi/match.ts";
import { ANY, parsePath } from "../../../shared/util/field-path.ts";
import { instanceName } from "../../../shared/features/instance-name.ts";

const rulesOf = (rule) => compileRules([{ id: "f", spec: { neededWhen: [rule] } }]);
const evaluate = (rule, body) => evaluateDefinition(`openapi: 3.1.0\n${body}`, rulesOf(rule));
const places = (rule, body) => {
  const { problem, undecided, matches } = evaluate(rule, body);
  return problem ?? undecided[0]?.[1] ?? matches[0]?.places.map(({ at }) => at) ?? [];
};
/** Root, path item and operation, each with its own flow-style fields. */
const levels = (root, item, operation) => `${root}\npaths: { /a: { get: { ${operation} }, ${item} } }`;
const GET = ["GET /a"];

describe("paths", () => {
  it.each([
    ["a.b", ["a", "b"]],
    ['a["b.c/d"].e', ["a", "b.c/d", "e"]],
    ['["a.b"]', ["a.b"]],
    ['a.["*"]', ["a", "*"]],
    ["a.*.b[*]", ["a", ANY, "b", ANY]],
    ...["", "a..b", ".a", "a.", "a[0]", "a[", "a b", "x-kong-*", "$.a"].map((text) => [text, undefined]),
  ])("reads %j", (text, steps) => expect(parsePath(text)).toEqual(steps));
});

describe("an operation rule", () => {
  it.each([
    ["any value but null and false", { path: "x-a" }, ["", "", "x-a: 0"], GET],
    ["false", { path: "x-a" }, ["x-a: true", "", "x-a: false"], []],
    ["`no`, as YAML 1.1 spells false", { path: "x-a" }, ["", "", "x-a: no"], []],
    ["a null, which inherits", { path: "x-a" }, ["x-a: true", "", "x-a: null"], GET],
    ["the path item", { path: "x-a" }, ["x-a: false", "x-a: true", ""], GET],
    [
      "a nearer level with another second key",
      { path: "x-a.b.c" },
      ["x-a: { b: { c: 1 } }", "", "x-a: { other: 1 }"],
      GET,
    ],
    [
      "a nearer level with the same second key, whole",
      { path: "x-a.b.c" },
      ["x-a: { b: { c: 1 } }", "", "x-a: { b: { d: 1 } }"],
      [],
    ],
    [
      "each key under a wildcard by itself",
      { path: "x-a.*.on" },
      ["x-a: { b: { on: 1 } }", "", "x-a: { c: { on: false } }"],
      GET,
    ],
    [
      "a nearer list, which replaces a list",
      { path: "security[*].oidc" },
      ["security: [{ oidc: [] }]", "", "security: []"],
      [],
    ],
    ["an inherited list", { path: "security[*].oidc" }, ["security: [{ key: [] }, { oidc: [] }]", "", ""], GET],
    [
      "unless, as a subset",
      { path: "x-a", unless: { enabled: false } },
      ["x-a: {}", "", "x-a: { enabled: false, b: 1 }"],
      [],
    ],
    ["unless, when it does not hold", { path: "x-a", unless: { enabled: false } }, ["", "", "x-a: { b: 1 }"], GET],
    ["equals false", { path: "x-a", equals: false }, ["", "", "x-a: false"], GET],
    ["equals, by type", { path: "x-a", equals: 1 }, ["", "", 'x-a: "1"'], []],
    ["equals a word that YAML reads as a boolean", { path: "x-a", equals: "on" }, ["", "", "x-a: on"], GET],
    ["equals a list, whole", { path: "x-a", equals: [1] }, ["", "", "x-a: [1, 2]"], []],
    ["letter case, outside x-kusk", { path: "x-a.b" }, ["", "", "x-a: { B: 1 }"], []],
    ["letter case, inside x-kusk", { path: "x-kusk.auth.jwt" }, ["", "", "x-kusk: { AUTH: { Jwt: {} } }"], GET],
    ["x-kusk.disabled, for another extension", { path: "x-a" }, ["x-kusk: { disabled: true }", "", "x-a: 1"], GET],
    ["a key that every JavaScript object has", { path: "x-a.constructor" }, ["", "", "x-a: {}"], []],
    ["a local $ref", { path: "x-a.b" }, ["x-shared: { b: 1 }", "", 'x-a: { $ref: "#/x-shared" }'], GET],
  ])("minds %s", (_, operation, where, expected) => expect(places({ operation }, levels(...where))).toEqual(expected));

  it("is not tried on callbacks, webhooks or examples", () => {
    const hidden = "{ post: { x-a: 1 } }";
    const body = `webhooks: { w: ${hidden} }\npaths: { x-note: ${hidden}, /a: { get: { callbacks: { c: { url: ${hidden} } } } } }`;
    expect(places({ operation: { path: "x-a" } }, body)).toEqual([]);
  });

  it("counts both readings of the keys beside a path item's $ref", () => {
    const body = 'paths: { /a: { x-a: true, get: {} }, /b: { $ref: "#/paths/~1a", x-a: false, post: { x-a: true } } }';
    expect(places({ operation: { path: "x-a" } }, body)).toEqual(["GET /a", "POST /b", "GET /b"]);
  });
});

describe("other rules", () => {
  const oidc = { document: { path: "components.securitySchemes.*.type", equals: "openIdConnect" } };

  it("a document rule looks from the root", () => {
    expect(places(oidc, "components: { securitySchemes: { a: { type: http }, b: { type: openIdConnect } } }")).toEqual([
      oidc.document.path,
    ]);
    expect(places(oidc, "components: { securitySchemes: { a: { type: http } } }")).toEqual([]);
  });

  it("a $ref into another file leaves only the rule that meets it undecided", () => {
    const result = evaluate(
      oidc,
      "x-housekeeper: { features: [g] }\ncomponents: { securitySchemes: { a: { $ref: ./b.yaml } } }",
    );
    expect(result).toMatchObject({
      matches: [],
      requested: ["g"],
      undecided: [["f", expect.stringContaining("another file")]],
    });
  });

  it.each(["{ feature: [a] }", "{ features: a }", "[a]", "{ features: [1] }"])(
    "x-housekeeper: %s is unreadable, not silent",
    (value) => {
      expect(evaluate(oidc, `x-housekeeper: ${value}`).problem.reason).toContain("x-housekeeper must have the form");
    },
  );

  it("an object rule takes quoted keys", () => {
    const { object: rules } = rulesOf({
      object: { apiVersion: "v1", kind: "Service", path: 'metadata.annotations["a.b/c"]' },
    });
    expect(
      [{ "a.b/c": "1" }, { a: "1" }].map(
        (annotations) => evaluateObject({ metadata: { annotations } }, rules).matches.length,
      ),
    ).toEqual([1, 0]);
  });
});

describe("instance names", () => {
  const nameOf = (namespace, name, { kind = "API", key, feature = "mocking" } = {}) =>
    instanceName(feature, { source: { group: "gateway.kusk.io", kind, namespace, name }, key });

  it("are valid and distinct, however alike their sources", () => {
    const long = "a".repeat(250);
    const names = [
      ...[
        ["a-b", "c"],
        ["a", "b-c"],
        ["a", "b.c"],
        ["a", "9"],
        ["a", `${long}1`],
        ["a", `${long}2`],
        ["a", `${"a".repeat(23)}.b`],
      ].map((pair) => nameOf(...pair)),
      ...[{ kind: "ConfigMap" }, { key: "a.yaml" }, { key: "A.yaml" }, { feature: "other" }].map((more) =>
        nameOf("a", "9", more),
      ),
    ];
    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(name).toMatch(/^[a-z][-a-z0-9]{0,39}[a-z0-9]$/);
  });

  it("never change, since they are stored", () =>
    expect(nameOf("shop", "orders")).toMatchInlineSnapshot(`"orders-4gr0nl3jl868yo9d"`));
});
