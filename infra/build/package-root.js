import { join } from "node:path";

/** The folder of package.json. This also holds in the bundled CLI, which is two folders deep like this file. */
export const PACKAGE_ROOT = join(import.meta.dirname, "..", "..");
