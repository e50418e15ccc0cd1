import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";

export const CLI = join(PACKAGE_ROOT, "dist/cli/housekeeper.js");

/** Starts a program. The promise has the `child`, and resolves with its status and output whatever the status. */
export function run(program, args, { env = {}, input = "", cwd = PACKAGE_ROOT } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, FORCE_COLOR: "", NO_COLOR: "", ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {}).end(input);
  const finished = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (status) => resolve({ status, ...output }));
  });
  return Object.assign(finished, { child, output });
}

/** Runs the built command. `args` is a list, or a line to split at spaces. */
export function housekeeper(args, options = {}) {
  return run(process.execPath, [CLI, ...(Array.isArray(args) ? args : args.split(" "))], options);
}

/** The report of a command, with its exit `status` added. */
export async function housekeeperJson(args, options = {}) {
  const { status, stdout, stderr } = await housekeeper(
    [...(Array.isArray(args) ? args : args.split(" ")), "-o", "json"],
    options,
  );
  if (!stdout) throw new Error(`exit ${status} with no report: ${stderr}`);
  return { ...JSON.parse(stdout), status };
}

/** Writes files into a new folder under the test's own home. An object is written as JSON, and a list as documents. */
export function folderWith(files) {
  const folder = mkdtempSync(join(process.env.HOME, "files-"));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      isRaw
        ? content
        : [content]
            .flat()
            .map((item) => JSON.stringify(item))
            .join("\n---\n"),
    );
  }
  return folder;
}

/** The path of a kubeconfig with a context for each of these control planes, by name. */
export function kubeconfigOf(planes) {
  const entries = Object.entries<any>(planes);
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: entries.map(([name, { server, ca }]) => ({
      name,
      cluster: { server, "certificate-authority-data": btoa(ca) },
    })),
    users: entries.map(([name, { admin }]) => ({ name, user: { token: admin.token } })),
    contexts: entries.map(([name]) => ({ name, context: { cluster: name, user: name } })),
  };
  return join(folderWith({ kubeconfig }), "kubeconfig");
}
