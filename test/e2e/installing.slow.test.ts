// The package as an operator gets it, outside the checkout, on each Node that it claims.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { condaEnvironment } from "../../dev/toolchain/conda.js";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { useEks } from "../support/aws/eks.ts";
import { useMoto } from "../support/aws/moto.ts";
import { AUTH_SERVICE, CLOUDENTITY, kuskApi } from "../../dev/harness/builders.ts";
import { folderWith, run } from "../../dev/harness/cli.ts";

const eks = useEks();
const { functionNames } = useMoto(eks);
const packages = {};

const sdkVersionIn = (folder) =>
  JSON.parse(readFileSync(join(folder, "node_modules/@aws-sdk/core/package.json"), "utf8")).version;

async function succeed(program, args, options) {
  const { status, stdout, stderr } = await run(program, args, options);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A repository of its own, so that what is tested is the working tree, committed or not. */
beforeAll(async () => {
  const cwd = folderWith({});
  const files = (await succeed("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).split("\0");
  for (const file of files.filter((one) => one && existsSync(join(PACKAGE_ROOT, one))))
    cpSync(join(PACKAGE_ROOT, file), join(cwd, file));
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"];
  for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "Snapshot"]])
    await succeed("git", args, { cwd });
  const packed = await succeed("npm", ["pack"], { cwd });
  Object.assign(packages, {
    "a tarball": join(cwd, packed.trim().split("\n").at(-1)),
    "a git URL": `git+file://${cwd}`,
  });
});

describe.each(["20.19", "22", "24"])("on Node %s", (version) => {
  it.each(["a tarball", "a git URL"])(
    "installed from %s, it plans, installs, reconciles and deploys",
    async (source) => {
      const cwd = folderWith({ "package.json": {}, "api.json": CLOUDENTITY });
      // npm keeps what a lockfile has. The newest AWS SDK is published piece by piece, and at times cannot be installed.
      cpSync(join(PACKAGE_ROOT, "package-lock.json"), join(cwd, "package-lock.json"));
      const bins = [await condaEnvironment("node", [`nodejs=${version}`]), join(cwd, "node_modules/.bin")];
      const options = {
        cwd,
        env: { PATH: [...bins, process.env.PATH].join(delimiter), KUBECONFIG: eks.plane.admin.kubeconfig },
      };
      const housekeeper = (args) => succeed("housekeeper", args.split(" "), options);
      expect(await succeed("node", ["--version"], options)).toMatch(new RegExp(`^v${version}\\.`));
      await succeed("npm", ["install", "--no-audit", "--no-fund", packages[source]], options);
      expect(sdkVersionIn(cwd)).toBe(sdkVersionIn(PACKAGE_ROOT));
      expect(existsSync(join(cwd, "node_modules/vitest"))).toBe(false);

      expect(await housekeeper("plan -f api.json")).toContain("1 to create");
      await housekeeper("install --catalog mocking");
      await eks.apply(kuskApi(eks.ns, "orders", CLOUDENTITY));
      await housekeeper("reconcile");
      expect(await eks.exists(AUTH_SERVICE)).toBe(true);
      expect(await succeed(eks.plane.kubectl, ["housekeeper", "status", "--eks", "local"], options)).toMatch(
        /mocking +Unused/,
      );

      await housekeeper("deploy --cluster local");
      expect(await functionNames()).toHaveLength(3);
      await housekeeper("deploy --cluster local --remove");
      expect(await functionNames()).toEqual([]);
    },
  );
});
