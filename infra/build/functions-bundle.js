import { readdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { NOTICES_FILE, noticesOf } from "./notices.js";
import { BUNDLE_OPTIONS } from "./options.js";
import { PACKAGE_ROOT } from "./package-root.js";

/**
 * Builds all that serverless.yml refers to: a folder for each function, and the description of the stack.
 *
 * @param {string} dist
 */
export async function bundleFunctions(dist) {
  await rm(join(dist, "functions"), { recursive: true, force: true });
  const sources = await readdir(join(PACKAGE_ROOT, "functions"));
  await Promise.all([
    ...sources.map((source) => bundleFunction(source, join(dist, "functions", basename(source, ".ts")))),
    build({
      ...BUNDLE_OPTIONS,
      entryPoints: [join(PACKAGE_ROOT, "infra", "service", "index.ts")],
      outfile: join(dist, "stack.cjs"),
      // Serverless loads it with `require`.
      format: "cjs",
      banner: {},
      target: "node20",
    }).then(({ metafile }) => writeFile(join(dist, NOTICES_FILE), noticesOf(metafile))),
  ]);
}

/**
 * @param {string} source
 * @param {string} outdir
 */
async function bundleFunction(source, outdir) {
  const { metafile } = await build({
    ...BUNDLE_OPTIONS,
    entryPoints: { index: join(PACKAGE_ROOT, "functions", source) },
    outdir,
    // Lambda has Node 24, but `invoke local` runs on the operator's.
    target: "node20",
    // Otherwise a cold start parses the engine and the SDK even when it has no use for them.
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
  });
  // esbuild writes a file for each dynamic import, even for one in code that it has dropped.
  const loaded = new Set(Object.keys(metafile.outputs).filter((file) => basename(file) === "index.js"));
  for (const file of loaded) for (const { path } of metafile.outputs[file]?.imports ?? []) loaded.add(path);
  for (const file of Object.keys(metafile.outputs).filter((one) => !loaded.has(one))) {
    await rm(join(outdir, basename(file)));
    delete metafile.outputs[file];
  }
  await writeFile(join(outdir, NOTICES_FILE), noticesOf(metafile));
  // `invoke local` cannot load .mjs.
  await writeFile(join(outdir, "package.json"), '{ "type": "module" }\n');
}
