// The main job from end to end: the packaged functions, and a team that has only `edit` in its own namespace.
import { expect, it, onTestFinished } from "vitest";
import { startLambda } from "../../../dev/harness/aws/lambda.ts";
import { namespaceOf, service } from "../../../dev/harness/builders.ts";
import { run } from "../../../dev/harness/cli.ts";
import { CLUSTER_NAME } from "../../../dev/local-aws/account.ts";
import { useEks } from "../../support/aws/eks.ts";
import { eventually } from "../../support/cluster.ts";
import { answerOfPrism } from "../../support/prism.ts";
import { MOCKS, teamsIn } from "../../support/teams.ts";
import { textOf } from "../manual/pages.ts";

const eks = useEks();
const { teamWith, mockOf, objectOfMock } = teamsIn(eks);
const DEFINITION = textOf("docs/examples/mocked-api.yaml");

it("a team asks for a mock, waits for it, uses it, is told of its mistake, and drops it", async () => {
  await eks.apply(namespaceOf("shop"));
  await eks.install({ catalogs: ["mocking"], settings: { gracePeriod: "0s" } });
  const tick = await startLambda(await eks.installed.packageStack("--cluster", CLUSTER_NAME), "tick", eks.aws.env);
  onTestFinished(tick.stop);
  const notReady = () => tick.logs().findLast((line) => "_aws" in line).FeaturesNotReady;

  const team = await teamWith("edit", "shop");
  async function kubectl(line, input = "") {
    const result = await run(
      eks.plane.kubectl,
      ["--kubeconfig", team.env.KUBECONFIG, "-n", "shop", ...line.split(" ")],
      { input },
    );
    expect(result.status, result.stderr).toBe(0);
    return result.stdout;
  }
  const wait = () => eks.json("wait configmap/shop/stock --timeout 5m", team);

  await kubectl("apply -f -", DEFINITION);
  const waiting = wait();
  expect((await tick.invoke({})).problems).toEqual([]);
  expect(notReady()).toBe(1);
  // There is no kubelet here, so the test says that the pod runs, and starts Prism itself.
  await eks.makeReady(await mockOf("stock", "shop"));
  await tick.invoke({});
  await eventually(notReady).toBe(0);
  const { status, askers } = await waiting;
  expect([status, askers[0].services[0].addresses[0]]).toEqual([0, "stock-mock.shop.svc:80"]);

  const target = await kubectl("get service stock-mock -o jsonpath={.spec.externalName}");
  const [name, namespace] = target.split(".");
  const mock = await mockOf("stock", "shop");
  expect((await eks.get(service(namespace, name))).spec.selector).toEqual(mock.spec.template.metadata.labels);
  expect(await answerOfPrism(mock, await objectOfMock("v1", "ConfigMap", "stock", "shop"), "/stock")).toEqual({
    teapots: 3,
  });

  await kubectl("apply -f -", DEFINITION.replace("teapots: 3 }", "teapots: 3"));
  await tick.invoke({});
  expect(await wait()).toMatchObject({
    status: 1,
    problems: [{ message: expect.stringMatching(/cannot be read.*line \d+/) }],
  });
  expect(await kubectl("describe configmap stock")).toMatch(/Warning +UnreadableDefinition/);
  expect(await eks.get(mock)).toEqual(mock);

  await kubectl("apply -f -", DEFINITION.replace(/ +x-housekeeper.*\n/, ""));
  expect((await tick.invoke({})).problems).toEqual([]);
  expect(await kubectl("get services,servicereports -o name")).toBe("");
  expect(await eks.kubectl(`get deployments,services,configmaps,networkpolicies -n ${MOCKS} -o name`)).toBe("");
});
