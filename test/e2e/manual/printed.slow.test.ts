// Every command that Housekeeper prints as a next step. A shell runs each as it was printed.
import { dirname } from "node:path";
import { expect, it } from "vitest";
import { callerIn, redis, served, sleeper } from "../../../dev/harness/add-ons.ts";
import { useCluster } from "../../support/cluster.ts";
import { commandsIn, terminal } from "../../support/terminal.ts";
import { casesIn } from "./printed-cases.ts";
import { commandsInSource, stepsFollowed } from "./steps-in-source.ts";
import { feature } from "../../../dev/harness/builders.ts";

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

/** These name a program or a way of working, or are the pattern from which `fleet` steps are made. */
const NO_STEPS = [
  "aws sso login",
  "housekeeper fleet ? --fleet ? ...",
  "housekeeper plan",
  "kubectl apply --server-side",
  "kubectl housekeeper",
  "kubectl scale",
];

it("no step in the source lacks a test that follows it", async () => {
  const shapeOf = (step) => step.replace(/(?<= )[A-Z]{4,}(?= |$)/g, "?");
  const followed = new Set([...CASES.map(({ step }) => step), ...stepsFollowed()].map(shapeOf));
  expect((await commandsInSource()).filter((step) => !followed.has(shapeOf(step)))).toEqual(NO_STEPS);
});
