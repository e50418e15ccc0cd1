import { describe, expect, it } from "vitest";
import { planAdoption } from "../../../cli/operations/adoption/adoption-plan.ts";
import { ChangeSet } from "../../../cli/access/change-set.ts";
import { decide } from "../../../shared/engine/plan/decide.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { demandFor, deployment, featureOf } from "../../../dev/harness/builders.ts";
import { refusal, scriptedClient } from "../../support/scripted-client.ts";
import { settingsOf, snapshotOf } from "../../support/snapshots.ts";
import { bare } from "../../../shared/util/message.ts";

const MANIFEST = deployment("shop", "web");
const RESOURCES = {
  kind: "APIResourceList",
  resources: [{ name: "deployments", kind: "Deployment", namespaced: true }],
};

/** Plans against a server that has `live`, and whose dry runs fill in no defaults. */
async function planFor(live, { spec = {}, others = [], dryRun = ({ body }) => body, ...options } = {}) {
  const snapshot = await snapshotOf([settingsOf(), featureOf("web", [MANIFEST], spec), live, ...others]);
  const client = scriptedClient((request) => {
    if (request.path === "/apis/apps/v1") return RESOURCES;
    return request.method === "GET" ? live : dryRun(request);
  });
  const changeSet = new ChangeSet(true);
  const context = { client, discovery: new Discovery(client), decision: decide(snapshot, { dryRun: true }), changeSet };
  const adoption = await planAdoption(context, snapshot.features[0], options);
  expect(client.requests.filter(({ method, query }) => method !== "GET" && query.dryRun !== "All")).toEqual([]);
  return {
    adopts: adoption?.takeovers.length ?? 0,
    patch: adoption?.update?.patch,
    refusals: changeSet.report.problems.map(({ message }) => bare(message)),
  };
}

const ASKED = { others: [demandFor("shop", "web")] };

describe("planning an adoption", () => {
  it("changes nothing in the feature for an identical object that is asked for", async () => {
    expect(await planFor(MANIFEST, ASKED)).toEqual({ adopts: 1, patch: undefined, refusals: [] });
  });

  it("enables a feature that nothing asks for, so that adopting it removes nothing", async () => {
    expect((await planFor(MANIFEST)).patch).toEqual({ mode: "Enabled" });
  });

  it("keeps a differing image, count and field as overrides, unless told to reset", async () => {
    const live = deployment("shop", "web", {
      container: { image: "example.test/app:2" },
      spec: { replicas: 3, minReadySeconds: 5 },
    });
    expect((await planFor(live, ASKED)).patch).toEqual({
      images: { main: "example.test/app:2" },
      replicas: { "Deployment/web": { initial: 3 } },
      patches: { "Deployment/web": { spec: { minReadySeconds: 5 } } },
    });
    expect(await planFor(live, { ...ASKED, reset: true })).toMatchObject({ adopts: 1, patch: undefined });
  });

  it("takes an object from Helm only by force", async () => {
    const live = withMetadata(MANIFEST, { annotations: { "meta.helm.sh/release-name": "shop" } });
    expect(await planFor(live)).toMatchObject({
      adopts: 0,
      refusals: [expect.stringContaining("Helm (release shop)")],
    });
    expect(await planFor(live, { force: true })).toMatchObject({ adopts: 1, refusals: [] });
  });

  it("quotes what Helm's annotations hold in the command that it advises", async () => {
    const annotations = {
      "meta.helm.sh/release-name": "cache; echo SECOND",
      "meta.helm.sh/release-namespace": "$(id)",
    };
    const { refusals } = await planFor(withMetadata(MANIFEST, { annotations }));
    expect(refusals[0]).toContain("--namespace '$(id)' --selector 'owner=helm,name=cache; echo SECOND'`");
  });

  it.each([
    ["a Disabled feature", { spec: { mode: "Disabled" } }, "it is Disabled"],
    ["a suspended feature", { spec: { suspend: true } }, "it is suspended"],
    ["an object that two features declare", { others: [featureOf("web-too", [MANIFEST])] }, "is declared by"],
    [
      "a manifest that the server would refuse",
      { dryRun: () => Promise.reject(refusal(422, "Invalid", "immutable")) },
      "immutable",
    ],
  ])("refuses %s", async (_, options, cause) => {
    expect(await planFor(MANIFEST, options)).toMatchObject({ adopts: 0, refusals: [expect.stringContaining(cause)] });
  });
});
