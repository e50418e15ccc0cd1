import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cached } from "../../../dev/toolchain/cache.js";
import { runStep } from "../../../dev/toolchain/programs.js";

const VERSION = "4.0.2";

/** Compiles Lambda's own runtime client into the tool cache, which takes cmake, make and a C++ compiler. */
export async function installRuntimeClient() {
  const folder = await cached(`aws-lambda-ric-${VERSION}-${process.platform}-${process.arch}`, async (cwd) => {
    await mkdir(cwd);
    const manifest = { dependencies: { "aws-lambda-ric": VERSION }, allowScripts: { "aws-lambda-ric": true } };
    await writeFile(join(cwd, "package.json"), JSON.stringify(manifest));
    // The running Node brings its headers, which node-gyp would otherwise download. conda keeps libuv's beside them.
    const prefix = dirname(dirname(process.execPath));
    const env = { ...process.env, npm_config_nodedir: prefix, CXXFLAGS: `-I${join(prefix, "include")}` };
    await runStep("npm", ["install", "--no-audit", "--no-fund", `--prefix=${cwd}`], { cwd, env });
  });
  return join(folder, "node_modules", "aws-lambda-ric", "index.mjs");
}
