import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { scenesIn } from "../safety/support/scenes.ts";
import { folderWith } from "../../dev/harness/cli.ts";
import { changes, definition, definitionMap, MOCKED } from "../../dev/harness/builders.ts";
import { textOf } from "../e2e/manual/pages.ts";

const cluster = useCluster({ audit: false });
const { running, plain } = scenesIn(cluster);
const warned = ({ warnings }) => warnings.map(({ reason }) => reason);

describe("a preview of an edit", () => {
  it("says when it cannot place a ConfigMap that has no namespace, and shows the removal with -n", async () => {
    await running(["a"]);
    const folder = folderWith({ "api.yaml": definitionMap(undefined, "wants-a", definition()) });
    const unplaced = await cluster.json(["plan", "--with", folder]);
    expect(unplaced.warnings).toMatchObject([
      { reason: "NoNamespace", message: expect.stringContaining(`in ${cluster.ns};`) },
    ]);
    const placed = await cluster.json(["plan", "--with", folder, "-n", cluster.ns]);
    expect([changes(placed), warned(placed)]).toEqual([["mark planned Unused Service/a"], ["NoLongerNeeded"]]);
  });

  it("warns of a rule that would stop matching, in plan and in install, and of no other edit", async () => {
    await running(["a"]);
    const slip = folderWith({ "a.yaml": plain("a", { neededWhen: [{ operation: { path: "x-aa" } }] }) });
    const planned = await cluster.json(["plan", "--with", slip]);
    expect([changes(planned), warned(planned)]).toEqual([
      ["keep held ConfigurationChanged Service/a"],
      ["ConfigurationChanged", "NoLongerNeeded"],
    ]);
    expect(warned(await cluster.json(["install", "--dry-run", "-f", slip]))).toEqual(["NoLongerNeeded"]);
    const harmless = folderWith({ "a.yaml": plain("a", { gracePeriod: "1h" }) });
    expect(warned(await cluster.json(["install", "--dry-run", "-f", harmless]))).toEqual([]);
  });
});

describe("the comment on a pull request, for a plain file that is deployed", () => {
  const mocked = load(textOf("docs/examples/mocked-api.yaml")).data["openapi.yaml"];
  async function commentOn(text, deployed = mocked) {
    await cluster.install({ catalogs: ["mocking"] });
    await cluster.apply(definitionMap(cluster.ns, "stock", deployed), definitionMap(cluster.ns, "other", MOCKED));
    await cluster.pass();
    const args = ["plan", "--with", folderWith({ "stock/api.yaml": text })];
    return {
      markdown: (await cluster.cli([...args, "--diff", "-o", "markdown"])).stdout,
      ...(await cluster.json(args)),
    };
  }
  const actions = (report) => report.changes.map(({ action, object }) => `${action} ${object.kind}`).toSorted();

  it.for([mocked, JSON.stringify(load(mocked))])("says that nothing changes, however it is written", async (text) => {
    expect(await commentOn(text)).toMatchObject({ changes: [], markdown: expect.not.stringContaining("to create") });
  });

  it("shows an edit as an update", async () => {
    expect(actions(await commentOn(mocked.replace("teapots", "cups")))).toEqual([
      "update ConfigMap",
      "update Deployment",
    ]);
  });

  it("shows the removal of a mock that it drops", async () => {
    const report = await commentOn(mocked.replace(/x-housekeeper.*\n/, ""));
    expect(actions(report)).toEqual(
      ["ConfigMap", "Deployment", "NetworkPolicy", "Service", "Service"].map((kind) => `mark ${kind}`),
    );
    expect(report.markdown).toContain("mock-stock-");
  });

  it("shows another API as a new mock", async () => {
    const report = await commentOn(mocked.replace("Stock", "Prices").replace("/stock", "/prices"));
    expect(new Set(report.changes.map(({ action }) => action))).toEqual(new Set(["create"]));
  });
});
