import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { emptyCache, folder, tarball } from "./support.ts";

const RUN = "dev/toolchain/run.js";

/** A project with the bootstrap and one package, which comes from a file, and no node_modules yet. */
function freshClone(files = {}) {
  emptyCache();
  const project = folder(files);
  for (const path of ["dev/toolchain", "infra/build/package-root.js"]) {
    cpSync(join(PACKAGE_ROOT, path), join(project, path), { recursive: true });
  }
  lockGreeter(project, "1.0.0");
  return project;
}

function lockGreeter(project, version) {
  const archive = `greeter-${version}.tgz`;
  const greeter = tarball({
    "package/package.json": JSON.stringify({ name: "greeter", version, bin: "greet.js" }),
    "package/greet.js": `#!/usr/bin/env node\nconsole.log("${version}", ...process.argv.slice(2));`,
  });
  writeFileSync(join(project, archive), greeter);
  const manifest = { type: "module", scripts: { prepare: "exit 1" }, devDependencies: { greeter: `file:${archive}` } };
  writeFileSync(join(project, "package.json"), JSON.stringify(manifest));
  execFileSync("npm", ["install", "--package-lock-only", "--ignore-scripts", "--no-audit"], {
    cwd: project,
    stdio: "pipe",
  });
}

const run = (project, ...args) =>
  spawnSync(process.execPath, [RUN, ...args], {
    cwd: project,
    encoding: "utf8",
    env: { ...process.env, NODE_ENV: "production" },
  });

test("packages are installed when missing, stale or damaged, and at no other time", () => {
  const project = freshClone();
  const installing = expect.stringContaining("Installing the npm packages");
  expect(run(project, "greeter", "--flag")).toMatchObject({ stdout: "1.0.0 --flag\n", stderr: installing });
  expect(run(project, "greeter")).toMatchObject({ stdout: "1.0.0\n", stderr: "" });

  lockGreeter(project, "2.0.0");
  expect(run(project, "greeter")).toMatchObject({ stdout: "2.0.0\n", stderr: installing });

  rmSync(join(project, "node_modules/greeter"), { recursive: true });
  expect(run(project, "greeter")).toMatchObject({ stdout: "2.0.0\n", stderr: installing });
});

test("two runs at once install once", async () => {
  const project = freshClone();
  const start = () => promisify(execFile)(process.execPath, [RUN, "greeter"], { cwd: project });
  const runs = await Promise.all([start(), start()]);
  expect(runs.map(({ stdout }) => stdout)).toEqual(["1.0.0\n", "1.0.0\n"]);
  expect(runs.filter(({ stderr }) => stderr.includes("Installing"))).toHaveLength(1);
});

test("a run that was killed while installing does not hold up the next", () => {
  const project = freshClone({
    "killed.js": `
      import { exclusively } from "./dev/toolchain/lock.js";
      import { PACKAGE_ROOT } from "./infra/build/package-root.js";
      await exclusively(PACKAGE_ROOT, () => process.kill(process.pid, "SIGKILL"));`,
  });
  expect(spawnSync(process.execPath, ["killed.js"], { cwd: project }).signal).toBe("SIGKILL");
  expect(run(project, "greeter").stdout).toBe("1.0.0\n");
});

test("a script has its Node first on PATH, and its exit status is passed on", () => {
  const project = freshClone({ "main.ts": `console.log(process.env.PATH!.split(":")[0]); process.exit(7);` });
  expect(run(project, "main.ts")).toMatchObject({ stdout: `${dirname(process.execPath)}\n`, status: 7 });
});

test("an unknown command is named, with no stack trace", () => {
  const { status, stderr } = run(freshClone(), "absent");
  expect(status).toBe(1);
  expect(stderr).toMatch(/absent is neither a script nor the command of an installed package\n$/);
});

test.for([
  ["SIGINT", 42],
  ["SIGTERM", 143],
] as const)("%s reaches the script, which decides the exit status", async ([signal, status]) => {
  const script = `process.on("SIGINT", () => process.exit(42)); setTimeout(() => {}, 100_000); console.log("ready");`;
  const child = spawn(process.execPath, [RUN, "main.ts"], { cwd: freshClone({ "main.ts": script }) });
  onTestFinished(() => void child.kill());
  await once(child.stdout, "data");
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([status, null]);
});
