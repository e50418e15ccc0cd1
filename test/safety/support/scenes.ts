// Features of one Service each, brought to the point where a test of removal begins.
import { expect } from "vitest";
import { configMap, demandFor, featureOf, MINUTE, service } from "../../../dev/harness/builders.ts";
import { SERVICE_REPORTS } from "../../../shared/api/names.ts";
import { bareObject } from "../../../shared/kubernetes/objects/object.ts";

export const PAST_GRACE = 16 * MINUTE;
/** Longer than a Lease lasts, and far shorter than a grace period. */
export const PAST_LEASE = 25_000;

const SYSTEM = "housekeeper-system";
export const RECORD = configMap(SYSTEM, "housekeeper-record");
export const SETTINGS = configMap(SYSTEM, "housekeeper");
export const LEASE = {
  apiVersion: "coordination.k8s.io/v1",
  kind: "Lease",
  metadata: { name: "housekeeper", namespace: SYSTEM },
};

/** A pass also deletes a ServiceReport that has nothing to say, and that is no removal. */
export const isDelete = ({ method, path }) => method === "DELETE" && !path.includes("/servicereports/");
export const isWrite = ({ method }) => method !== "GET";
export const isLeaseWrite = (request) => isWrite(request) && request.path.includes("/leases/");
export const isRecordWrite = (request) => isWrite(request) && request.path.endsWith("/housekeeper-record");
export const listsDefinitions = ({ path }) => path === "/api/v1/configmaps";
export const listsKuskApis = ({ path }) => path === "/apis/gateway.kusk.io/v1alpha1/apis";

export function scenesIn(cluster) {
  const serviceOf = (name) => service(cluster.ns, name);
  const ask = (...names) => cluster.apply(...names.map((name) => demandFor(cluster.ns, name)));
  const withdraw = (...names) => cluster.remove(...names.map((name) => demandFor(cluster.ns, name)));
  const plain = (name, spec = {}) => featureOf(name, [serviceOf(name)], spec);

  /** Installs features, given whole or by name, asks for each, and has a pass bring them up. */
  async function running(given, settings) {
    const features = given.map((one) => (typeof one === "string" ? plain(one) : one));
    await cluster.install({ features, settings });
    await ask(...features.map(({ metadata }) => metadata.name));
    expect((await cluster.pass()).problems).toEqual([]);
  }

  /** After this, the next pass removes these features unless a rule stops it. */
  async function makeDue(...names) {
    await withdraw(...names);
    await cluster.pass();
    cluster.advance(PAST_GRACE);
  }

  /** `spare` is due for removal, and its twin `wanted` is not. */
  async function twins(settings) {
    await running(["spare", "wanted"], settings);
    await makeDue("spare");
  }

  return {
    serviceOf,
    ask,
    withdraw,
    plain,
    running,
    makeDue,
    twins,
    standing: async (namespace = cluster.ns) =>
      (await cluster.list("v1", "Service", namespace)).map(({ metadata }) => metadata.name),
    marked: async () => Object.keys((await cluster.record()).marks).map((key) => key.split("/").at(-1)),
    leaseHolder: async () => (await cluster.get(LEASE))?.spec.holderIdentity,
    /** Answers every request that `matches` in the server's stead. */
    answering(matches, answer) {
      cluster.proxy.intercept = (request, forward) =>
        matches(request) ? (typeof answer === "function" ? answer(request, forward) : answer) : undefined;
    },
    mend() {
      cluster.proxy.intercept = undefined;
    },
  };
}

export const reportOf = (namespace) => bareObject(SERVICE_REPORTS, "housekeeper", namespace);
