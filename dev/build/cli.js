// Plain JavaScript, because `prepare` runs it under whichever Node installs the package.
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { ensurePackages } from "../toolchain/packages.js";

// `npm pack` in a fresh clone runs `prepare` before any package is there, esbuild included.
await ensurePackages();
const { bundleCli } = await import("../../infra/build/cli-bundle.js");
await bundleCli(join(PACKAGE_ROOT, "cli", "main.ts"), join(PACKAGE_ROOT, "dist", "cli"));
