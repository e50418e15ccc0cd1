// A shell in which the commands that Housekeeper prints are run as they were printed.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI, folderWith, run } from "../../dev/harness/cli.ts";

const PROGRAM = "(?:housekeeper|kubectl|aws) ";

/** The commands in an output: between backticks, or to the end of a line. */
export function commandsIn(text) {
  const found = text.matchAll(new RegExp(`\`(${PROGRAM}[^\`]+)\`|(?:^ *|: )(${PROGRAM}[^\`\\n]+)$`, "gm"));
  return [...found].map(([, inline, whole]) => inline ?? whole);
}

/** In a step, `?` stands for one word and `...` for any. The flags that lead to a cluster may follow the program's name. */
function isOfStep(line, step) {
  const pattern = step.replace(" ...", "").replaceAll("?", String.raw`(?:\S+|'[^']*')`);
  return new RegExp(`^${pattern}( |$)`).test(line.replace(/(?<=^\S+)( --(kubeconfig|context|eks|region) \S+)+/, ""));
}

/** No cluster is current in it, so a command works only if it says which one it means. */
export function terminal({ cli = CLI, path = [], env = {}, files = {} } = {}) {
  const cwd = folderWith({
    ...files,
    current: "current-context: missing\n",
    "bin/housekeeper": `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`,
    "bin/resume": `#!/bin/sh\nsed 's/\\(suspend"*: *\\)true/\\1false/' "$1" > edited && cat edited > "$1"\n`,
  });
  for (const program of ["housekeeper", "resume"]) chmodSync(join(cwd, "bin", program), 0o755);
  const PATH = [join(cwd, "bin"), ...path, process.env.PATH].join(":");

  async function shell(line) {
    const all = { ...env, PATH, KUBECONFIG: "current", KUBE_EDITOR: "resume" };
    const { status, stdout, stderr } = await run("sh", ["-c", line], { cwd, env: all });
    return { line, status, stdout, text: stdout + stderr };
  }

  /** Runs the first such step of an output that has the words `having`. The reader fills in its `placeholders`. */
  function follow(step, output, { having = "", placeholders = {} } = {}) {
    const line = commandsIn(output).find((one) => isOfStep(one, step) && one.includes(having));
    expect(line, output).toBeDefined();
    return shell(line.replace(/(?<= )[A-Z]{4,}(?= |$)/g, (word) => placeholders[word] ?? word));
  }
  return { shell, follow };
}
