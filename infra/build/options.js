import { lazyBuiltins } from "./lazy-builtins.js";

/**
 * What the bundles of the CLI and of the functions have in common.
 *
 * @satisfies {import("esbuild").BuildOptions}
 */
export const BUNDLE_OPTIONS = {
  bundle: true,
  platform: "node",
  format: "esm",
  // A package's ES modules can be tree-shaken; its CommonJS build, which Node would choose, cannot.
  mainFields: ["module", "main"],
  // Bundled CommonJS packages still require Node's own modules.
  banner: {
    js: 'import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url);',
  },
  plugins: [lazyBuiltins],
  metafile: /** @type {const} */ (true),
  logLevel: "warning",
};
