// Every command that Housekeeper prints as a next step. A shell runs each as it was printed.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { callerIn, fromSecret, redis, resource, served, sleeper, withVariables } from "../../../dev/harness/add-ons.ts";
import { useCluster } from "../../support/cluster.ts";
import { commandsIn, terminal } from "../../support/terminal.ts";
import { casesIn } from "./printed-cases.ts";
import { commandsInSource, stepsFollowed } from "./steps-in-source.ts";
import { feature } from "../../../dev/harness/builders.ts";
import { kubeconfigOf } from "../../../dev/harness/cli.ts";
import { CHART } from "../helm/pod.ts";
import { asking } from "../../support/teams.ts";

const cluster = useCluster({ audit: false, kusk: false });
const CASES = casesIn(cluster);

it.for(CASES)("$step, from $from, does what the output says", async (one) => {
  const { given, files, from, step, placeholders, status = 0, works } = one;
  await cluster.apply(...served(redis(cluster.ns)));
  await given?.();
  const { shell, follow } = terminal({ path: [dirname(cluster.plane.kubectl)], files: files?.() });
  const { text } = await shell(
    `housekeeper ${from.replace("NS", cluster.ns)} --kubeconfig ${cluster.plane.admin.kubeconfig}`,
  );
  if (text.includes("\n---\n")) await shell(`cat > policy.yaml <<'END'${text.slice(text.indexOf("\n---\n"))}END`);
  const result = await follow(step, text, { placeholders: placeholders?.() });
  expect([result.status, await works(result.text, shell, result.stdout)], `${result.line}\n${result.text}`).toEqual([
    status,
    true,
  ]);
});

it("a step reaches the reader with their flags, in JSON too, and the cluster without them", async () => {
  await cluster.apply(...served(redis(cluster.ns, "cache", { spec: { replicas: 0 } })), callerIn(cluster.ns));
  await cluster.install({ features: [sleeper(redis(cluster.ns))] });
  const flag = `--kubeconfig ${cluster.plane.admin.kubeconfig}`;
  const { stdout } = await terminal().shell(`housekeeper reconcile -o json ${flag}`);
  const { status } = await cluster.get(feature("cache"));
  const scale = `scale deployment cache --namespace ${cluster.ns} --replicas=1`;
  expect([stdout, JSON.stringify(status)].map((text) => [...new Set(commandsIn(text))])).toEqual([
    [`kubectl ${flag} ${scale}`],
    [`kubectl ${scale}`],
  ]);
});

it("a comment in a file, which may be applied anywhere, names no cluster and works in the current one", async () => {
  await cluster.apply(...served(redis(cluster.ns)));
  const { shell, follow } = terminal();
  await shell(`cp ${cluster.plane.admin.kubeconfig} current`);
  const { text } = await shell(`housekeeper new cache --service ${cluster.ns}/cache | tee cache.yaml`);
  await follow("housekeeper install -f FILE", text, { placeholders: { FILE: "cache.yaml" } });
  expect(await cluster.exists(feature("cache"))).toBe(true);
});

it("the JSON of scan --all-contexts gives each step its context", async () => {
  await cluster.apply(
    ...served(redis(cluster.ns)),
    withVariables(cluster.ns, "app", { REDIS_URL: fromSecret("app", "url") }),
    resource("v1", "Secret", cluster.ns, "app", { stringData: { url: "redis://cache" } }),
  );
  const { shell, follow } = terminal();
  const kubeconfig = kubeconfigOf({ dead: { ...cluster.plane, server: "https://127.0.0.1:1" }, live: cluster.plane });
  const { stdout } = await shell(`housekeeper scan --all-contexts -o json --kubeconfig ${kubeconfig}`);
  const { command } = JSON.parse(stdout).clusters.find((one) => one.cluster === "live").candidates[0].toSettle;
  expect((await follow("housekeeper scan --read-secrets -n ?", command)).text).toMatch(/Redis +used/);
});

it("the chart's alerts, which know no context, are answered in the current cluster", async () => {
  await cluster.apply(
    ...served(redis(cluster.ns)),
    withVariables(cluster.ns, "app", { REDIS_URL: fromSecret("a", "b") }),
  );
  await cluster.apply(asking(cluster.ns, "orders"));
  await cluster.install({ catalogs: ["mocking"], features: [sleeper(redis(cluster.ns), { gracePeriod: "0s" })] });
  await cluster.pass();
  const { shell, follow } = terminal({ path: [dirname(cluster.plane.kubectl)] });
  await shell(`cp ${cluster.plane.admin.kubeconfig} current`);
  const alerts = readFileSync(join(CHART, "monitoring/alerts.yaml"), "utf8");
  expect((await follow("housekeeper plan", alerts)).text).toMatch(/keep .*Deployment \S+app.*set possibleCallers/);
  expect((await follow("kubectl get servicereports --all-namespaces", alerts)).text).toMatch(
    new RegExp(`${cluster.ns} +housekeeper +False +Progressing .*ConfigMap orders: mocking`),
  );
});

/** These name a program or a way of working, or are the pattern from which `fleet` steps are made. */
const NO_STEPS = [
  "aws sso login",
  "housekeeper fleet ? --fleet ? ...",
  "kubectl apply --server-side",
  "kubectl housekeeper",
  "kubectl scale",
];

it("no step in the source lacks a test that follows it", async () => {
  const shapeOf = (step) => step.replace(/(?<= )[A-Z]{4,}(?= |$)/g, "?");
  const followed = new Set([...CASES.map(({ step }) => step), ...stepsFollowed()].map(shapeOf));
  expect((await commandsInSource()).filter((step) => !followed.has(shapeOf(step)))).toEqual(NO_STEPS);
});
