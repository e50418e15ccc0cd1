import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { bundleFunctions } from "../../../infra/build/functions-bundle.js";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { run } from "../cli.ts";

export type Installed = Awaited<ReturnType<typeof installPackage>>;

/** Housekeeper as npm lays it out, outside the checkout: the built files and osls, and no source. */
export async function installPackage() {
  const project = await mkdtemp(join(tmpdir(), "housekeeper-installed-"));
  const root = join(project, "node_modules", "housekeeper");
  const osls = join(project, "node_modules", "osls");
  await mkdir(root, { recursive: true });
  await Promise.all([
    ...["package.json", "serverless.yml", "infra/catalog", "dist/cli"].map((file) =>
      cp(join(PACKAGE_ROOT, file), join(root, file), { recursive: true }),
    ),
    symlink(join(PACKAGE_ROOT, "node_modules", "osls"), osls),
    bundleFunctions(join(root, "dist")),
  ]);

  const cli = join(root, "dist", "cli", "housekeeper.js");
  const housekeeper = (args: string[], env = {}, cwd = project) => run(process.execPath, [cli, ...args], { cwd, env });

  return {
    cli,
    housekeeper,
    osls: (args: string[], env = {}) =>
      run(process.execPath, [join(osls, "bin", "serverless.js"), ...args], { cwd: root, env }),

    /** Packages a stack with no credentials, in a folder of its own. */
    async packageStack(...flags: string[]) {
      const cwd = await mkdtemp(join(project, "stack-"));
      const offline = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, AWS_REGION: undefined };
      const { status, stderr } = await housekeeper(["deploy", "--package", ...flags], offline, cwd);
      if (status !== 0 || stderr.includes("Invalid configuration")) throw new Error(stderr);
      const folder = join(cwd, ".serverless");
      const templateFile = join(folder, "cloudformation-template-update-stack.json");
      return { folder, templateFile, template: JSON.parse(await readFile(templateFile, "utf8")) };
    },

    remove: () => rm(project, { recursive: true, force: true }),
  };
}

/** Unpacks a function as Lambda would, where no node_modules is within reach, and reads its settings from the stack. */
export async function unpackFunction({ folder, template }, name: string) {
  const taskRoot = await mkdtemp(join(tmpdir(), "housekeeper-task-"));
  for (const [file, content] of Object.entries(unzipSync(await readFile(join(folder, `${name}.zip`))))) {
    await mkdir(dirname(join(taskRoot, file)), { recursive: true });
    await writeFile(join(taskRoot, file), content);
  }
  const { Properties } = Object.values<any>(template.Resources).find(
    (resource) => resource.Type === "AWS::Lambda::Function" && resource.Properties.FunctionName.endsWith(`-${name}`),
  );
  return {
    taskRoot,
    handler: Properties.Handler as string,
    env: Properties.Environment.Variables as Record<string, string>,
    remove: () => rm(taskRoot, { recursive: true, force: true }),
  };
}
