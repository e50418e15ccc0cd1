import { describe, expect, it } from "vitest";
import { grantsFor } from "../../../cli/operations/install/plurals.ts";
import { RECORD } from "../../safety/support/scenes.ts";
import { feature, namespaceOf, service } from "../../../dev/harness/builders.ts";
import { settingsOf, snapshotOf } from "../../support/snapshots.ts";

/** Each grant as `namespace resource[names]: verbs`, with `*` for the whole cluster. */
async function grantsOf(...objects) {
  const { grants } = await grantsFor(await snapshotOf([settingsOf(), ...objects]));
  return grants.map(
    ({ namespace, resource, names, verbs }) => `${namespace || "*"} ${resource}${names ? `[${names}]` : ""}: ${verbs}`,
  );
}

/** What one feature adds to the grants of a cluster with none. */
async function addedBy(spec) {
  const base = await grantsOf();
  return (await grantsOf(feature("a", spec))).filter((grant) => !base.includes(grant) && !grant.includes("saved"));
}

describe("the functions' rights", () => {
  it("cover a feature's kind in its own namespace only", async () => {
    expect(await addedBy({ resources: [service("shop", "a")] })).toEqual([
      "* namespaces[housekeeper-system,shop]: get",
      "shop services: get,list,watch,create,patch,delete,manage",
      "shop horizontalpodautoscalers: list",
    ]);
  });

  it("allow only a list and a watch of the kinds that rules read", async () => {
    const rule = { object: { apiVersion: "example.test/v1", kind: "Policy", path: "spec" } };
    expect(await addedBy({ neededWhen: [rule] })).toEqual(["* policies: list,watch"]);
  });

  it("allow no deletion of a kind that is never removed, and name a cluster-scoped one", async () => {
    const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "a", namespace: "shop" } };
    const added = await addedBy({ resources: [claim, namespaceOf("shop")] });
    expect(added).toContain("shop persistentvolumeclaims: get,list,watch,create,patch");
    expect(added).toContain("* namespaces[shop]: create,patch");
    expect(added.join()).not.toContain("delete");
  });

  it("never cover RBAC, or a namespaced kind everywhere", async () => {
    const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: "a" } };
    const homeless = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "a" } };
    expect(await addedBy({ resources: [role, homeless] })).toEqual([]);
  });

  it("follow the record when no feature names a scope any more", async () => {
    const places = [{ apiVersion: "v1", kind: "Service", plural: "services", namespace: "old", features: ["gone"] }];
    const record = { ...RECORD, data: { "record.json": JSON.stringify({ version: 1, places, marks: {} }) } };
    expect(await grantsOf(record)).toEqual(
      expect.arrayContaining([
        "old services: get,list,watch,create,patch,delete,manage",
        "housekeeper-system configmaps[housekeeper-saved-gone]: get,create,patch,delete",
      ]),
    );
  });

  it("name no ConfigMap of saved copies when there is none to name, since no names would mean all", async () => {
    const writes = (await grantsOf()).filter((grant) => / configmaps.*(patch|delete)/.test(grant));
    expect(writes).toEqual(["housekeeper-system configmaps[housekeeper-record]: get,create,patch"]);
  });
});
