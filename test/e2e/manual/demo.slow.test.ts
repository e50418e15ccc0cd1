import { existsSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { run } from "../../../dev/harness/cli.ts";
import { eventually } from "../../support/cluster.ts";
import { blocksOf, commandsOf } from "./pages.ts";

it("npm start tells its stories, and with --keep leaves a cluster on which the README's commands work as printed", async () => {
  const demo = run(process.execPath, ["dev/demo/main.ts", "--keep"]);
  onTestFinished(() => (demo.child.kill(), demo.then(() => {})));
  await expect
    .poll(() => demo.output.stdout + demo.output.stderr, { timeout: 180_000 })
    .toMatch(/export KUBECONFIG.*\n|error/);
  expect(demo.output.stdout, demo.output.stderr).toMatch(
    /created .*auth-service.*marked .*auth-service.*deleted .*auth-service.*Ready +stock-mock.*asleep StatefulSet.*woken StatefulSet.*woken CronJob/s,
  );

  const [exported, kubeconfig] = /export KUBECONFIG=(\S+).*/.exec(demo.output.stdout);
  const shell = (line) => run("sh", ["-c", `${exported}; ${line}`]);
  let output = "";
  for (const line of commandsOf("README.md").filter((one) => !one.includes(" deploy "))) {
    const { status, stdout, stderr } = await shell(line.replace(/ > .*/, ""));
    expect(status, `${line}\n${stdout}${stderr}`).toBe(0);
    output += stdout;
  }
  expect(output).toContain(blocksOf("README.md", "text").find((block) => block.startsWith("ASKER")));
  expect(output).toMatch(/web +Asleep.*woken +StatefulSet pr-42\/db/s);
  await eventually(async () => (await shell("kubectl get deployment web -n pr-42")).stdout).toContain("2/2");
  // Under Housekeeper's name, a pod's turning ready would start no pass, and `wait` could take five minutes.
  const { metadata } = JSON.parse(
    (await shell("kubectl get deployment web -n pr-42 --show-managed-fields -o json")).stdout,
  );
  expect(metadata.managedFields.find(({ subresource }) => subresource === "status").manager).not.toBe("housekeeper");

  demo.child.kill("SIGTERM");
  await demo;
  expect(existsSync(kubeconfig)).toBe(false);
});
