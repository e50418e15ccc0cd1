// Every command that Housekeeper prints as a next step. A shell runs each as it was printed.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transform } from "esbuild";
import { parseAst } from "vitest/node";
import { describe, expect, it } from "vitest";
import { withCount } from "../../../shared/api/sleep.ts";
import {
  callerIn,
  calling,
  fromSecret,
  redis,
  resource,
  served,
  sleeper,
  withVariables,
} from "../../../dev/harness/add-ons.ts";
import { deployment, featureOf, service } from "../../../dev/harness/builders.ts";
import { CLI, folderWith, run } from "../../../dev/harness/cli.ts";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { useCluster } from "../../support/cluster.ts";
import { parseCommandLine } from "./pages.ts";

const cluster = useCluster({ audit: false, kusk: false });

/** A shell in an empty folder, with `housekeeper` and `kubectl` on its PATH. */
function terminal(files = {}, KUBECONFIG = cluster.plane.admin.kubeconfig) {
  const cwd = folderWith({ ...files, "bin/housekeeper": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  chmodSync(join(cwd, "bin/housekeeper"), 0o755);
  const PATH = [join(cwd, "bin"), dirname(cluster.plane.kubectl), process.env.PATH].join(":");
  const env = { PATH, KUBECONFIG, KUBE_EDITOR: "true" };
  return async (line) => {
    const { status, stdout, stderr } = await run("sh", ["-c", line], { cwd, env });
    return { status, text: stdout + stderr };
  };
}

/** The commands in an output: between backticks, or to the end of a line. */
function commandsIn(text) {
  const found = text.matchAll(/`((?:housekeeper|kubectl) [^`]+)`|(?:^ *|: )((?:housekeeper|kubectl) [^`\n]+)$/gm);
  return [...found].map(([, inline, whole]) => inline ?? whole);
}

describe("a command in real output does what the output says", () => {
  const count = async () => (await cluster.get(redis(cluster.ns))).spec.replicas;
  const installed = (spec?) => cluster.install({ features: [sleeper(redis(cluster.ns), spec)] });
  const asleep = () => installed().then(() => cluster.cleanup({ features: ["cache"], skipGracePeriod: true }));
  const asDaemonSet = (workload) => ({ ...workload, kind: "DaemonSet" });
  const isAwake = async () => (await count()) === 1;
  const isAsleep = async () => (await count()) === 0;

  it.for([
    {
      from: "scan",
      next: /^housekeeper new/,
      works: async (_, shell) => (await shell(`housekeeper validate ${cluster.ns}-cache.yaml`)).status === 0,
    },
    {
      given: () =>
        cluster.apply(
          withVariables("default", "app", { REDIS_URL: fromSecret("app", "url") }),
          resource("v1", "Secret", "default", "app", { stringData: { url: "redis://redis.example.test" } }),
        ),
      from: "scan",
      next: /--read-secrets/,
      works: async (text) => cluster.remove(deployment("default", "app")).then(() => /Redis +idle/.test(text)),
    },
    {
      given: () => cluster.apply(deployment(cluster.ns, "app")),
      from: "scan",
      next: /^housekeeper new/,
      works: (text) => text.includes("findCallers: true"),
    },
    {
      given: () => cluster.apply(...served(asDaemonSet(redis(cluster.ns, "agent"))), deployment(cluster.ns, "app")),
      from: "scan",
      next: /^housekeeper new/,
      works: (text) => text.includes("name: cache"),
    },
    {
      from: "scan --prometheus http://127.0.0.1:1 --window 1d",
      given: () => cluster.apply(deployment(cluster.ns, "app")),
      next: /^housekeeper new/,
      works: (text) => text.includes("quietFor: 1d"),
    },
    {
      async given() {
        await cluster.apply(withCount(calling(cluster.ns, "app", "cache"), 0));
        await cluster.install();
      },
      from: "scan",
      next: /^housekeeper plan -f policy.yaml/,
      works: (text) => /sleep +Deployment \S+cache/.test(text),
    },
    { given: asleep, from: "why NS/cache", next: /^housekeeper wake/, works: isAwake },
    { given: asleep, from: "why NS/cache", next: /^kubectl scale/, works: isAwake },
    {
      async given() {
        await installed({ gracePeriod: "0s" });
        // A cleanup does not retry a sleep of the last minute.
        cluster.advance(-120_000);
        for (let returns = 0; returns < 3; returns++) {
          await cluster.pass();
          await cluster.patch(redis(cluster.ns), { spec: { replicas: 1 } });
        }
        await cluster.pass();
      },
      from: "status -n NS",
      next: /^housekeeper cleanup --feature/,
      works: isAsleep,
    },
    { given: asleep, from: "restore cache", next: /^housekeeper enable/, works: isAwake },
    {
      async given() {
        const owner = featureOf("gone", [service(cluster.ns, "left")], { mode: "Enabled" });
        await cluster.install({ features: [owner] });
        await cluster.pass();
        await cluster.remove(owner);
      },
      from: "reconcile",
      next: /^housekeeper cleanup --feature/,
      works: async () => !(await cluster.exists(service(cluster.ns, "left"))),
    },
    {
      async given() {
        await cluster.apply(...served(redis(cluster.ns, "other")));
        const features = ["cache", "other"].map((name) => sleeper(redis(cluster.ns, name), { gracePeriod: "0s" }));
        await cluster.install({ features, settings: { maxRemovals: 1 } });
      },
      from: "reconcile",
      next: /^housekeeper cleanup/,
      works: isAsleep,
    },
    {
      given: () =>
        cluster.install({ features: [featureOf("cache", [service(cluster.ns, "cache")], { mode: "Enabled" })] }),
      from: "plan",
      next: /^housekeeper adopt/,
      works: async () => "housekeeper.dev/feature" in (await cluster.get(service(cluster.ns, "cache"))).metadata.labels,
    },
    {
      async given() {
        await cluster.apply(callerIn(cluster.ns));
        await cluster.patch(redis(cluster.ns), { spec: { replicas: 0 } });
        await installed();
      },
      from: "reconcile",
      next: /^kubectl scale/,
      works: isAwake,
    },
  ])("$next, from $from", async ({ given, from, next, works }) => {
    await cluster.apply(...served(redis(cluster.ns)));
    await given?.();
    // No cluster is current, so a command works only if it carries the flag along.
    const shell = terminal({ current: "current-context: missing\n" }, "current");
    const flag = ` --kubeconfig ${cluster.plane.admin.kubeconfig}`;
    const { text } = await shell(`housekeeper ${from.replace("NS", cluster.ns)}${flag}`);
    const line = commandsIn(text).find((one) => next.test(one.replace(flag, "")));
    expect(line, text).toBeDefined();
    if (text.includes("\n---\n")) await shell(`cat > policy.yaml <<'END'${text.slice(text.indexOf("\n---\n"))}END`);
    const result = await shell(line);
    expect([result.status, await works(result.text, shell)], `${line}\n${result.text}`).toEqual([0, true]);
  });
});

/** Each command in the source. A word that is not known until it is printed is `?`, and a list of them `...`. */
async function commandsInSource() {
  const files = ["cli", "shared", "functions", "infra"].flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => join(PACKAGE_ROOT, folder, file)),
  );
  const found = new Set();
  const visit = (node) => {
    const text = node.type === "TemplateElement" ? node.value.cooked : node.type === "Literal" && node.value;
    if (typeof text === "string") for (const line of commandsIn(text)) found.add(line);
    if (node.type === "CallExpression" && /^(inlineCommand|fleetCommand|command)$/.test(node.callee.name)) {
      const words = node.arguments.map(({ type, value = "?" }) => (type === "SpreadElement" ? "..." : value));
      const [, subcommand, ...rest] = words;
      found.add(
        (node.callee.name === "fleetCommand" ? ["housekeeper fleet", subcommand, "--fleet ?", ...rest] : words).join(
          " ",
        ),
      );
    }
    // A next step that stands alone.
    if (node.type === "Property" && node.key.name === "words" && node.value.elements)
      found.add(
        node.value.elements.map(({ type, value = "?" }) => (type === "SpreadElement" ? "..." : value)).join(" "),
      );
    for (const child of Object.values(node).flat()) if (child && typeof child === "object") visit(child);
  };
  for (const file of files) visit(parseAst((await transform(readFileSync(file, "utf8"), { loader: "ts" })).code));
  return [...found].filter((line) => /^(housekeeper|kubectl) /.test(line)).toSorted();
}

/** What stands for each unknown word, by the words around it. */
const fillings = (ns) => [
  [/^housekeeper \? --eks/, "housekeeper status --eks"],
  [/^housekeeper fleet \?/, "housekeeper fleet status"],
  [/^kubectl scale \? \? --namespace \? \?/, `kubectl scale deployment cache --namespace ${ns} --replicas=2`],
  [/^kubectl edit \? \? \.\.\./, "kubectl edit featureservice cache"],
  [/configmap \? --namespace \?/, "configmap housekeeper --namespace housekeeper-system"],
  [/delete service \.\.\./, "delete service spare"],
  [/(--service|wake) (\?|\.\.\.)/, `$1 ${ns}/cache`],
  [/(-n|--namespace) (\?|NAMESPACE)/, `$1 ${ns}`],
  [/--prometheus \?/, "--prometheus http://127.0.0.1:1"],
  [/--selector \?/, "--selector owner=helm"],
  [/-f FILE/, "-f feature.json"],
  [/-f PATH/, "-f manifest.json"],
  [/ \.\.\./, ""],
  [/\?|NAME|FEATURE|CLUSTER/g, "cache"],
];

/** These need AWS, so they are only parsed. */
const ON_AWS = /^housekeeper (deploy|fleet)| --eks /;
/** These name a way of working, and are no whole command. */
const MENTIONS = new Set(["kubectl apply --server-side", "kubectl scale", "kubectl housekeeper"]);

it("every command in the source is accepted, and none only previews", async () => {
  const { ns } = cluster;
  const feature = sleeper(redis(ns));
  await cluster.apply(...served(redis(ns)), service(ns, "spare"));
  await cluster.install({ features: [feature] });
  const shell = terminal({ "feature.json": feature, "manifest.json": service(ns, "new") });
  const lines = (await commandsInSource())
    // These need a saved policy or a CronJob.
    .filter((line) => !MENTIONS.has(line) && !/^kubectl patch|policy.yaml$/.test(line))
    .map((line) => fillings(ns).reduce((text, [unknown, filling]) => text.replace(unknown, filling), line));
  expect(lines.length).toBeGreaterThan(35);

  for (const line of lines.filter((one) => ON_AWS.test(one)))
    await expect(parseCommandLine(line), line).resolves.toBeUndefined();
  for (const line of lines.filter((one) => !ON_AWS.test(one))) {
    // Some have nothing to do here, and say so with the status 1.
    const { status, text } = await shell(line);
    expect(status, `${line}\n${text}`).toBeLessThanOrEqual(line.startsWith("kubectl") ? 0 : 1);
    expect(text, line).not.toMatch(/This is a preview|This is a bug/);
  }
});
