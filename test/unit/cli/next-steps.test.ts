import { expect, it } from "vitest";
import { advice } from "../../../shared/util/message.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { replacerFor, withDestination, writtenFor } from "../../../cli/output/next-steps.ts";
import { cell, commandCell, linesBlock } from "../../../cli/output/view.ts";
import { aboutCluster } from "../../../cli/access/about-cluster.ts";

const PROD = { context: "prod eu" };
const EKS = { eks: "prod", region: "eu-west-1" };
const ARN = "arn:aws:eks:eu-west-3:111122223333:cluster/prod";
const MEASURED = { prometheus: "http://localhost:9090", prometheusLabel: ["cluster=a"], window: "3d" };

it.for([
  [{}, "housekeeper install", "housekeeper install"],
  [PROD, "housekeeper install", "housekeeper --context 'prod eu' install"],
  [PROD, "kubectl -n a delete service b", "kubectl --context 'prod eu' -n a delete service b"],
  [PROD, "housekeeper deploy --cluster a", "housekeeper deploy --cluster a"],
  [PROD, "aws eks list-clusters", "aws eks list-clusters"],
  [EKS, "aws eks list-clusters", "aws eks list-clusters --region eu-west-1"],
  [EKS, "housekeeper why a", "housekeeper --eks prod --region eu-west-1 why a"],
  [EKS, "housekeeper doctor --eks b", "housekeeper --region eu-west-1 doctor --eks b"],
  [EKS, "housekeeper fleet wake --region hub", "housekeeper fleet wake --region hub"],
  [{ eks: ARN }, "housekeeper fleet enrol a", "housekeeper --region eu-west-3 fleet enrol a"],
  [EKS, "kubectl edit configmap a", "kubectl --context CONTEXT edit configmap a"],
  [MEASURED, "housekeeper plan", "housekeeper plan --prometheus http://localhost:9090 --prometheus-label cluster=a"],
  [
    MEASURED,
    "housekeeper new a",
    "housekeeper new a --prometheus http://localhost:9090 --prometheus-label cluster=a --window 3d",
  ],
  [MEASURED, "housekeeper install", "housekeeper install"],
])("with %j, the step %s is printed as %s", ([destination, step, expected]) => {
  expect(writtenFor(destination, advice`run ${nextStep(...step.split(" "))}`)).toBe(`run \`${expected}\``);
});

it.for([
  "it says `kubectl delete namespace shop`",
  "then: kubectl -n a scale b",
  "`housekeeper status`",
  "`housekeeper` and `housekeeper uninstall --yes`",
])("leaves a user's own words as they are: %s", (text) =>
  expect(writtenFor({ context: "b" }, advice`${text}; ${nextStep("housekeeper", "status")}`)).toBe(
    `${text}; \`housekeeper --context b status\``,
  ),
);

it.for([
  [{ kubeconfig: "all" }, { context: "b" }, "housekeeper why a", "housekeeper --kubeconfig all --context b why a"],
  [{}, { context: "b" }, "kubectl edit configmap a", "kubectl --context b edit configmap a"],
  [{ region: "hub" }, { eks: ARN }, "housekeeper why a", `housekeeper --eks ${ARN} why a`],
  [{ region: "hub" }, { eks: ARN }, "kubectl edit configmap a", `kubectl --context ${ARN} edit configmap a`],
  [{ region: "hub" }, { eks: ARN }, "housekeeper deploy --remove", "housekeeper --region eu-west-3 deploy --remove"],
  [{ region: "hub" }, { eks: ARN }, "housekeeper fleet wake", "housekeeper --region hub fleet wake"],
])("with %j, and about %j, the step %s is printed as %s", ([destination, cluster, step, expected]) => {
  const next = nextStep(...step.split(" "));
  const result = aboutCluster(cluster, [{ next, message: advice`run ${next}` }]);
  expect(JSON.parse(JSON.stringify(result, replacerFor(destination)))).toEqual([
    { next: expected, message: `run \`${expected}\`` },
  ]);
});

it("builds a step that stands alone from its words, and leaves a file as it is", () => {
  const file = { kind: "file", lines: ["# `housekeeper install`"] };
  const rows = [
    { cells: [cell("a")], details: [commandCell(nextStep("housekeeper", "new", "a").into("a b.yaml"), "fix: ")] },
  ];
  const [table, , same] = withDestination([{ kind: "table", rows }, linesBlock([]), file], { context: "b" });
  expect([table.rows[0].details[0].text, same]).toEqual(["fix: housekeeper --context b new a > 'a b.yaml'", file]);
});

it("gives the steps in JSON the reader's flags, and none where the reader is not known", () => {
  const step = nextStep("housekeeper", "install");
  const result = { problems: [{ message: advice`run ${step}` }], fix: step };
  expect(
    [JSON.stringify(result, replacerFor({ context: "b" })), JSON.stringify(result)].map((one) => JSON.parse(one)),
  ).toEqual([
    { problems: [{ message: "run `housekeeper --context b install`" }], fix: "housekeeper --context b install" },
    { problems: [{ message: "run `housekeeper install`" }], fix: "housekeeper install" },
  ]);
});
