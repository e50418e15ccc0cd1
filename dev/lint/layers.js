// The project's own lint rules. They hold the code to the layout in docs/architecture.md.
import { dirname, join, relative } from "node:path";

const STAGES = "report execute plan memory drivers sources units observe callers snapshot judge".split(" ");

/** From the top down. A file may import from its own layer and from those below it. The longest prefix decides. */
const LAYERS = [
  "test/",
  "dev/",
  "cli/",
  "functions/",
  "infra/",
  "shared/aws/",
  "shared/engine/",
  // The stages of a pass, last first: a stage knows only those that ran before it.
  ...STAGES.map((stage) => `shared/engine/${stage}/`),
  "shared/writing/",
  "shared/reading/",
  "shared/features/",
  "shared/traffic/",
  "shared/add-ons/",
  "shared/openapi/",
  "shared/addresses/",
  "shared/api/",
  "shared/kubernetes/",
  "shared/util/",
];

const ENGINE = "shared/engine/";
const DOORS = [`${ENGINE}index.ts`, `${ENGINE}watch/index.ts`];

/** Code that does no I/O and reads no clock. It may import only from this list. */
const PURE = [
  ...STAGES.filter((stage) => !/execute|observe|callers/.test(stage)).map((stage) => `shared/engine/${stage}/`),
  "shared/features/",
  "shared/reading/reader.ts",
  "shared/reading/state.ts",
  "shared/engine/execute/results.ts",
  ...["clusters", "counters", "grid", "queries", "reply", "subject", "verdict"].map(
    (name) => `shared/traffic/${name}.ts`,
  ),
  "shared/add-ons/",
  "shared/openapi/",
  "shared/addresses/",
  "shared/api/",
  "shared/kubernetes/apply/",
  "shared/kubernetes/objects/",
  "shared/util/",
];
const IMPURE_MODULES = /^(node:(?!crypto$|zlib$)|@(kubernetes|aws[^/]*|smithy|middy)\/)/;
const IMPURE_GLOBALS = /^(console|fetch|global|globalThis|performance|process|set(Immediate|Interval|Timeout))$/;

/**
 * @typedef {{ type: string, [field: string]: any }} Node
 * @typedef {{
 *   cwd: string,
 *   filename: string,
 *   sourceCode: { scopeManager: { globalScope: { through: { identifier: Node }[] } } },
 *   report(problem: { node: Node, message: string }): void,
 * }} Context
 */

/** @param {string} path */
function layerOf(path) {
  return LAYERS.findLastIndex((prefix) => path.startsWith(prefix));
}

/** @param {string} path */
function isPure(path) {
  return PURE.some((prefix) => path.startsWith(prefix));
}

/**
 * Visits every import, re-export and dynamic import. A file of the project is given by its path from the root.
 *
 * @param {string} file
 * @param {(node: Node, imported: { path?: string, module?: string }) => void} check
 */
function onImports(file, check) {
  /** @param {Node} node */
  const visit = (node) => {
    const source = node.source?.value;
    if (typeof source !== "string") return;
    check(node, source.startsWith(".") ? { path: join(dirname(file), source) } : { module: source });
  };
  return {
    ImportDeclaration: visit,
    ImportExpression: visit,
    ExportNamedDeclaration: visit,
    ExportAllDeclaration: visit,
  };
}

/** @param {Context} context */
function importsPointDown(context) {
  const file = relative(context.cwd, context.filename);
  return onImports(file, (node, { path }) => {
    if (path === undefined || layerOf(path) >= layerOf(file)) return;
    context.report({ node, message: `${path} is in a higher layer. Move what both need down, or pass it in.` });
  });
}

/** @param {Context} context */
function oneDoor(context) {
  const file = relative(context.cwd, context.filename);
  if (file.startsWith(ENGINE) || file.startsWith("test/")) return {};
  return onImports(file, (node, { path }) => {
    if (!path?.startsWith(ENGINE) || DOORS.includes(path)) return;
    context.report({ node, message: `Import the engine through ${DOORS.join(" or ")}.` });
  });
}

/** @param {Context} context */
function pureStages(context) {
  const file = relative(context.cwd, context.filename);
  if (!isPure(file)) return {};
  /** @type {(node: Node, what: string) => void} */
  const refuse = (node, what) => context.report({ node, message: `Pure code may not use ${what}. Pass the data in.` });
  return {
    ...onImports(file, (node, { path, module = "" }) => {
      // The types of Kubernetes objects leave no code behind.
      if (module === "@kubernetes/client-node" && node.importKind === "type") return;
      if (path === undefined ? IMPURE_MODULES.test(module) : !isPure(path)) refuse(node, path ?? module);
    }),
    /** @param {Node} node */
    NewExpression(node) {
      if (node.callee.name === "Date" && node.arguments.length === 0) refuse(node, "the clock");
    },
    /** @param {Node} node */
    CallExpression(node) {
      if (node.callee.name === "Date") refuse(node, "the clock");
    },
    /** @param {Node} node */
    MemberExpression(node) {
      const name = `${node.object.name}.${node.property.name}`;
      if (name === "Date.now" || name === "Math.random") refuse(node, name);
    },
    Program() {
      for (const { identifier } of context.sourceCode.scopeManager.globalScope.through) {
        if (IMPURE_GLOBALS.test(identifier.name)) refuse(identifier, identifier.name);
      }
    },
  };
}

export default {
  meta: { name: "layers" },
  rules: {
    "imports-point-down": { create: importsPointDown },
    "one-door": { create: oneDoor },
    "pure-stages": { create: pureStages },
  },
};
