import { eventually } from "../../support/cluster.ts";
import { expect, it, onTestFinished } from "vitest";
import { scenesIn } from "../../safety/support/scenes.ts";
import { serveOnLoopback } from "../../../dev/local-aws/loopback.ts";
import { startLambda } from "../../../dev/harness/aws/lambda.ts";
import { calling, postgres, served, sleepPolicy } from "../../../dev/harness/add-ons.ts";
import { countOf, withCount } from "../../../shared/api/sleep.ts";
import { useEks } from "../../support/aws/eks.ts";

const cluster = useEks();

it("the packaged watch invokes tick, and loses no change in a hand-over or a gap between its runs", async () => {
  const { ask, plain, standing } = scenesIn(cluster);
  await cluster.install({ features: ["a", "b", "c"].map((name) => plain(name)) });
  const stack = await cluster.installed.packageStack("--cluster", "local", "--watch", "--schedule-only");
  const tick = await startLambda(stack, "tick", cluster.aws.env);
  const invoked = [];
  let queue = Promise.resolve();
  const lambdaApi = await serveOnLoopback(async ({ url }) => {
    invoked.push(url);
    return { body: await (queue = queue.then(() => tick.invoke({}))) };
  });
  const env = { ...cluster.aws.env, AWS_ENDPOINT_URL_LAMBDA: lambdaApi.url };
  const [first, second] = [await startLambda(stack, "watch", env), await startLambda(stack, "watch", env)];
  onTestFinished(() => Promise.all([tick, lambdaApi, first, second].map((one) => one.stop())));

  const firstRun = first.invoke({}, 10_000);
  await eventually(() => invoked).not.toEqual([]);
  await ask("a");
  await eventually(standing).toEqual(["a"]);
  const secondRun = second.invoke({}, 20_000);
  expect((await firstRun).wakes).toBeGreaterThan(0);
  await ask("b");
  await eventually(standing).toEqual(["a", "b"]);
  await secondRun;

  await ask("c");
  await first.invoke({}, 8_000);
  await eventually(standing).toEqual(["a", "b", "c"]);
  expect(new Set(invoked)).toEqual(new Set(["/2015-03-31/functions/housekeeper-local-tick/invocations"]));
  expect([...first.logs(), ...second.logs()].filter(({ level }) => level !== "INFO")).toEqual([]);
});

it("a resting caller's scale-up makes the packaged watch invoke tick, which wakes its store", async () => {
  const namespace = await cluster.freshNamespace({ env: cluster.ns });
  const [db, web] = [postgres(namespace), calling(namespace, "web", "db")];
  await cluster.apply(...served(db), withCount(web, 0));
  await cluster.install({
    features: [sleepPolicy("previews", cluster.ns, { gracePeriod: "0s", followCallers: true })],
  });
  await cluster.pass();
  const count = async () => countOf(await cluster.get(db));
  const stack = await cluster.installed.packageStack("--cluster", "local", "--watch", "--schedule-only");
  const tick = await startLambda(stack, "tick", cluster.aws.env);
  let passes = 0;
  const lambdaApi = await serveOnLoopback(async () => ({ body: await tick.invoke({}).finally(() => passes++) }));
  const watch = await startLambda(stack, "watch", { ...cluster.aws.env, AWS_ENDPOINT_URL_LAMBDA: lambdaApi.url });
  onTestFinished(() => Promise.all([tick, lambdaApi, watch].map((one) => one.stop())));

  const running = watch.invoke({}, 20_000);
  await eventually(() => passes).toBeGreaterThan(0);
  expect(await count()).toBe(0);
  await cluster.patch(web, { spec: { replicas: 1 } }, "/scale");
  await eventually(count).toBe(1);
  await running;
});
