// What a script can rely on in a command: its flags, its exit status and the keys of its JSON.
import { until } from "../../../dev/harness/until.ts";

/** Manifests, diffs and templates hold keys that are users', or that a later release may write in another way. */
const NOT_ENTERED =
  /(^items\[]|^services\[]|\.from|\.to|^spec|^Resources|^Conditions|^Rules|^(Parameters|Outputs)\.\w+)$/;

/** Each path to a value, such as `changes[].object.kind`. */
function keysOf(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (value === null || typeof value !== "object" || NOT_ENTERED.test(path)) return [path];
  return Object.entries(value).flatMap(([key, child]) => keysOf(child, path ? `${path}.${key}` : key));
}

/** Runs command lines, and notes the exit status and JSON keys of each in `results`. */
export function recorder(housekeeper, options) {
  const results = {};
  const start = (line, env = {}) =>
    housekeeper([...line.split(" "), "-o", "json"], { ...options, env: { ...options.env, ...env } });
  const note = (line, status, json) => {
    const keys = [...(results[line]?.keys ?? []), ...keysOf(JSON.parse(json || "{}"))];
    results[line] = { status, keys: [...new Set(keys)].toSorted() };
  };
  /** `env` is for what differs from run to run, such as a port, and so cannot be in a line. */
  const runWith = async (env, ...lines) => {
    for (const line of lines) {
      const { status, stdout } = await start(line, env);
      note(line, status, stdout);
    }
  };
  /** For a command that never ends by itself. It gets SIGTERM after its first line. */
  const runUntilLine = async (line) => {
    const started = start(line);
    const { child, output } = started;
    await until(() => output.stdout.includes("\n") || child.exitCode !== null).finally(() => child.kill("SIGTERM"));
    const { status, stdout } = await started;
    note(line, status, stdout.split("\n")[0]);
  };
  return { run: (...lines) => runWith({}, ...lines), runWith, runUntilLine, results };
}

/** Each command, subcommand and alias with each of its flags, as `--help` lists them. */
export async function flagsOf(housekeeper, command = []) {
  const help = (await housekeeper([...command, "--help"])).stdout.split("\nExamples:")[0];
  const flags = { [command.join(" ")]: help.match(/(?<=^ {2})(-\w, )?--[\w-]+( <[^>]+>)?/gm).toSorted() };
  const names = /^Usage: .*\[command]/.test(help) ? help.match(/(?<=^ {2})[a-z][a-z|-]*(?= )/gm) : [];
  for (const name of names.flatMap((one) => one.split("|"))) {
    if (name !== "help") Object.assign(flags, await flagsOf(housekeeper, [...command, name]));
  }
  return flags;
}
