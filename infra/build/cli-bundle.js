import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { kubeconfigOnly } from "./kubeconfig-only.js";
import { NOTICES_FILE, noticesOf } from "./notices.js";
import { BUNDLE_OPTIONS } from "./options.js";

/** The compile cache helps only what is loaded after it is switched on, so the command itself holds nothing else. */
const LAUNCHER = `#!/usr/bin/env node
import module from "node:module";
module.enableCompileCache?.();
await import("./main.js");
`;

/**
 * Bundles `entry` and every package it uses into `directory`, where `housekeeper.js` starts it. Each dynamic import
 * is a file of its own, loaded only when it is reached.
 *
 * @param {string} entry
 * @param {string} directory
 */
export async function bundleCli(entry, directory) {
  const { outputFiles, metafile } = await build({
    ...BUNDLE_OPTIONS,
    entryPoints: { main: entry },
    outdir: directory,
    target: "node20.19",
    splitting: true,
    // Names are kept, for the sake of stack traces in bug reports.
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [...BUNDLE_OPTIONS.plugins, kubeconfigOnly],
    write: false,
  });
  const files = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
  await replaceFiles(directory, files.set("housekeeper.js", LAUNCHER).set(NOTICES_FILE, noticesOf(metafile)));
}

/**
 * Replaces a directory's scripts one whole file at a time, since another test run may be using them.
 *
 * @param {string} directory
 * @param {Map<string, string>} files
 */
async function replaceFiles(directory, files) {
  await mkdir(directory, { recursive: true });
  for (const [name, text] of files) {
    const draft = join(directory, `${name}.${process.pid}`);
    await writeFile(draft, text, { mode: text === LAUNCHER ? 0o755 : 0o644 });
    await rename(draft, join(directory, name));
  }
  const leftOver = (await readdir(directory)).filter((name) => name.endsWith(".js") && !files.has(name));
  await Promise.all(leftOver.map((name) => rm(join(directory, name), { force: true })));
}
