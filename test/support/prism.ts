import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { freePorts } from "../../dev/control-plane/ports.ts";
import { folderWith, run } from "../../dev/harness/cli.ts";
import { cached } from "../../dev/toolchain/cache.js";
import { runStep } from "../../dev/toolchain/programs.js";
import { eventually } from "./cluster.ts";

async function installPrism(version) {
  const folder = await cached(`prism-${version}`, async (cwd) => {
    await mkdir(cwd);
    await writeFile(join(cwd, "package.json"), JSON.stringify({ dependencies: { "@stoplight/prism-cli": version } }));
    await runStep("npm", ["install", "--no-audit", "--no-fund", "--ignore-scripts", `--prefix=${cwd}`], { cwd });
  });
  return join(folder, "node_modules/.bin/prism");
}

/** Starts Prism as a mock's pod would, but on loopback, and gives its answer to one request. */
export async function answerOfPrism(deployment, configMap, path) {
  const [container] = deployment.spec.template.spec.containers;
  const mounted = folderWith(configMap.data);
  const port = String((await freePorts()).apiServer);
  const local = { "0.0.0.0": "127.0.0.1", [container.ports[0].containerPort]: port };
  const args = container.args.map((arg) =>
    arg.startsWith(`${container.volumeMounts[0].mountPath}/`) ? join(mounted, basename(arg)) : (local[arg] ?? arg),
  );
  const prism = run(process.execPath, [await installPrism(container.image.split(":")[1]), ...args], {
    env: { NODE_ENV: "production" },
  });
  try {
    await eventually(() => prism.output.stdout + prism.output.stderr).toContain(
      "Prism is listening on http://127.0.0.1",
    );
    return await (await fetch(`http://127.0.0.1:${port}${path}`)).json();
  } finally {
    prism.child.kill();
    await prism;
  }
}
