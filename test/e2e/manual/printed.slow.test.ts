// Every command that Housekeeper prints as a next step. A shell runs each as it was printed.
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { redis, served } from "../../../dev/harness/add-ons.ts";
import { CLI, folderWith, run } from "../../../dev/harness/cli.ts";
import { useCluster } from "../../support/cluster.ts";
import { parseCommandLine } from "./pages.ts";
import { casesIn } from "./printed-cases.ts";
import { commandsIn, commandsInSource } from "./steps-in-source.ts";

const cluster = useCluster({ audit: false, kusk: false });
const CASES = casesIn(cluster);

/** A shell with `housekeeper` and `kubectl`. No cluster is current, so a command works only if it names its kubeconfig. */
function terminal() {
  const cwd = folderWith({
    current: "current-context: missing\n",
    "bin/housekeeper": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    "bin/resume": `#!/bin/sh\nsed 's/\\(suspend"*: *\\)true/\\1false/' "$1" > edited && cat edited > "$1"\n`,
  });
  for (const program of ["housekeeper", "resume"]) chmodSync(join(cwd, "bin", program), 0o755);
  const PATH = [join(cwd, "bin"), dirname(cluster.plane.kubectl), process.env.PATH].join(":");
  const env = { PATH, KUBECONFIG: "current", KUBE_EDITOR: "resume" };
  return async (line) => {
    const { status, stdout, stderr } = await run("sh", ["-c", line], { cwd, env });
    return { status, text: stdout + stderr };
  };
}

const patternOf = (step) => new RegExp(`^${step.replace(" ...", "").replaceAll("?", String.raw`\S+`)}( |$)`);

it.for(CASES)("$step, from $from, does what the output says", async ({ given, from, step, status = 0, works }) => {
  await cluster.apply(...served(redis(cluster.ns)));
  await given?.();
  const shell = terminal();
  const flag = ` --kubeconfig ${cluster.plane.admin.kubeconfig}`;
  const { text } = await shell(`housekeeper ${from.replace("NS", cluster.ns)}${flag}`);
  const line = commandsIn(text).find((one) => patternOf(step).test(one.replace(flag, "")));
  expect(line, text).toBeDefined();
  if (text.includes("\n---\n")) await shell(`cat > policy.yaml <<'END'${text.slice(text.indexOf("\n---\n"))}END`);
  const result = await shell(line);
  expect([result.status, await works(result.text, shell)], `${line}\n${result.text}`).toEqual([status, true]);
});

const ON_AWS = /^housekeeper (deploy|fleet)| --eks /;
/** These name a way of working, or need a word that only the reader knows. */
const MENTIONS =
  /^(kubectl (apply --server-side|scale|housekeeper)|housekeeper (plan|install --print --for-chart))$|FILE|PATH|FEATURE/;

it("every other step in the source needs AWS or is a mention, and the command accepts it", async () => {
  const others = (await commandsInSource()).filter((line) => !CASES.some(({ step }) => step === line));
  expect(others.filter((line) => !ON_AWS.test(line) && !MENTIONS.test(line))).toEqual([]);
  expect(others.length).toBeGreaterThan(15);
  for (const line of others.filter((one) => one.startsWith("housekeeper"))) {
    const filled = line
      .replace(/^(housekeeper(?: fleet)?) \?/, "$1 status")
      .replace(" ...", "")
      .replace(/\?|[A-Z]{4,}/g, "cache");
    await expect(parseCommandLine(filled), filled).resolves.toBeUndefined();
  }
});
