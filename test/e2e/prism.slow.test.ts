import { load } from "js-yaml";
import { expect, it } from "vitest";
import { definitionMap } from "../../dev/harness/builders.ts";
import { useCluster } from "../support/cluster.ts";
import { answerOfPrism } from "../support/prism.ts";
import { teamsIn } from "../support/teams.ts";
import { textOf } from "./manual/pages.ts";

const cluster = useCluster({ kusk: false });
const { mockOf, objectOfMock } = teamsIn(cluster);

it("Prism, started as the mock's pod would start it, reads a definition in tab-indented JSON", async () => {
  const yaml = load(textOf("docs/examples/mocked-api.yaml")).data["openapi.yaml"];
  await cluster.install({ catalogs: ["mocking"] });
  await cluster.apply(definitionMap(cluster.ns, "stock", JSON.stringify(load(yaml), null, "\t")));
  await cluster.pass();
  const answer = answerOfPrism(await mockOf("stock"), await objectOfMock("v1", "ConfigMap", "stock"), "/stock");
  expect(await answer).toEqual({ teapots: 3 });
});
