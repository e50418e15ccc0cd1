// The right to write Services in every namespace, as the functions' own identity has it.
import { describe, expect, it } from "vitest";
import { featureOf, service } from "../../dev/harness/builders.ts";
import { pathOf } from "../../shared/kubernetes/client/client.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { SERVICES } from "../../shared/kubernetes/objects/resources.ts";
import { eventually, useCluster } from "../support/cluster.ts";
import { aliasOf, asking, teamsIn } from "../support/teams.ts";

const NAME = { type: "ExternalName", externalName: "elsewhere.test", selector: undefined };

const asOurs = (object) =>
  withMetadata(object, {
    labels: { "housekeeper.dev/alias": "true", "housekeeper.dev/feature": "mocking" },
    annotations: { "housekeeper.dev/owned": `/Service/${object.metadata.namespace}/${object.metadata.name}` },
  });

describe("under the admission policy", () => {
  const cluster = useCluster({ kusk: false, audit: false });
  const outcomeOf = (method, object, body?) => {
    const path = pathOf(SERVICES, method === "POST" ? { namespace: object.metadata.namespace } : object.metadata);
    const contentType = method === "PATCH" ? "application/merge-patch+json" : undefined;
    return cluster.functions.request({ method, path, body, contentType, query: { dryRun: "All" } }).then(
      () => "allowed",
      ({ message }) => (message.includes("housekeeper-aliases") ? "denied" : message),
    );
  };
  const create = (object) => outcomeOf("POST", object, object);

  it("the functions can write their own aliases, and no other Service", async () => {
    const { ns } = cluster;
    const { notes } = await cluster.install({ catalogs: ["mocking"] });
    expect(notes).toContainEqual(expect.stringContaining("Services in every namespace"));
    const [theirs, theirName, ours] = [service(ns, "theirs"), service(ns, "their-name", NAME), aliasOf(ns, "stock")];
    await cluster.apply(theirs, theirName, asking(ns, "stock"));
    await cluster.pass();
    await eventually(() => create(service(ns, "new"))).toBe("denied");

    const attempts = {
      "make one of another type": create(asOurs(service(ns, "new"))),
      "make an unmarked name": create(service(ns, "new", NAME)),
      "make one in kube-system": create(asOurs(service("kube-system", "new", NAME))),
      "change the team's": outcomeOf("PATCH", theirs, { spec: { selector: { app: "other" } } }),
      "relabel the team's": outcomeOf("PATCH", theirName, { metadata: asOurs(theirName).metadata }),
      "delete the team's": outcomeOf("DELETE", theirs),
      "delete the team's name": outcomeOf("DELETE", theirName),
      "turn its own into another type": outcomeOf("PATCH", ours, {
        spec: { type: "ClusterIP", externalName: null, ports: [{ port: 80 }] },
      }),
    };
    for (const [name, attempt] of Object.entries(attempts)) expect(await attempt, name).toBe("denied");
    expect([await create(asOurs(service(ns, "new", NAME))), await outcomeOf("DELETE", ours)]).toEqual([
      "allowed",
      "allowed",
    ]);
    expect(
      await cluster.functionsMay({ resource: "services", subresource: "status", namespace: ns, verb: "patch" }),
    ).toBe(false);
  });

  it("a feature's own Services pass it at once, in the namespace that the feature names", async () => {
    await cluster.install({ catalogs: ["mocking"], features: [featureOf("own", [service(cluster.ns, "own")])] });
    expect(await create(service(cluster.ns, "own"))).toBe("allowed");
  });

  it("an installation with no alias has no such right", async () => {
    await cluster.install({ catalogs: ["kong"] });
    expect(await cluster.functionsMay({ resource: "services", namespace: cluster.ns, verb: "create" })).toBe(false);
  });
});

describe("on a server with no admission policies", () => {
  const off = ["validatingadmissionpolicies", "validatingadmissionpolicybindings"].map(
    (one) => `admissionregistration.k8s.io/v1/${one}=false`,
  );
  const apiServerFlags = [`--runtime-config=${off.join(",")}`, "--disable-admission-plugins=ValidatingAdmissionPolicy"];
  const cluster = useCluster({ kusk: false, audit: false, apiServerFlags });

  it("install withholds the right and says why, and mocks run with no alias", async () => {
    const { ns } = cluster;
    expect(JSON.stringify(await cluster.install({ catalogs: ["mocking"] }))).toContain("so it is withheld");
    expect(await cluster.functionsMay({ resource: "services", namespace: ns, verb: "create" })).toBe(false);
    await cluster.apply(asking(ns, "stock"));
    expect(await cluster.pass()).toMatchObject({ problems: [], warnings: [] });
    expect(await teamsIn(cluster).servicesOf("stock")).toMatchObject([
      { addresses: [expect.stringMatching(/^mock-stock-/)] },
    ]);
    expect(await cluster.exists(aliasOf(ns, "stock"))).toBe(false);
  });
});
