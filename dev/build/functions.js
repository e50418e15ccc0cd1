import { join } from "node:path";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { ensurePackages } from "../toolchain/packages.js";

await ensurePackages();
const { bundleFunctions } = await import("../../infra/build/functions-bundle.js");
await bundleFunctions(join(PACKAGE_ROOT, "dist"));
