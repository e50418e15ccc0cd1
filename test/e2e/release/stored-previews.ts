// Checks on the sleepers and former callers that release 0.3.0 stored. They hold wherever a later release keeps them.
import { expect } from "vitest";
import { client } from "./previews.ts";
import { expectNoOtherProblem } from "./restored-cluster.ts";

const nameOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;

/** `pass` runs a pass through the cluster's proxy. */
export function previewChecks(cluster, pass) {
  const counts = (...workloads) => Promise.all(workloads.map(async (one) => (await cluster.get(one)).spec.replicas));

  /** Runs `act`, and expects that it sends no write for these workloads, which sleep before and after. */
  async function expectLeftAsleep(sleepers, act) {
    const before = await Promise.all(sleepers.map((one) => cluster.get(one)));
    cluster.proxy.requests.length = 0;
    await act();
    const { requests } = cluster.proxy;
    const isAsleep = ({ path }) => sleepers.some(({ metadata }) => path.includes(`/namespaces/${metadata.namespace}/`));
    expect(requests).not.toEqual([]);
    expect(
      requests.filter((one) => one.method !== "GET" && one.path.startsWith("/apis/apps/") && isAsleep(one)),
    ).toEqual([]);
    expect(await Promise.all(sleepers.map((one) => cluster.get(one)))).toEqual(before);
    expect(await counts(...sleepers)).toEqual(sleepers.map(() => 0));
  }

  async function expectWokenByCaller(sleeper, caller = client.calling(sleeper)) {
    await cluster.apply(caller);
    const report = await pass();
    await expectNoOtherProblem(cluster, report);
    const wakes = report.changes.filter(({ action }) => action === "wake");
    expect(wakes.map(({ object, outcome }) => [nameOf({ metadata: object }), outcome])).toEqual([
      [nameOf(sleeper), "done"],
    ]);
    expect(await counts(sleeper)).toEqual([sleeper.spec.replicas]);
  }

  /** Only what the release remembered ties these callers to their add-ons, since no name of theirs is telling. */
  async function expectHeldByFormerCallers(report, addOns) {
    expect(report.problems).toEqual([]);
    for (const addOn of addOns) {
      const held = report.changes.find(({ object }) => nameOf({ metadata: object }) === nameOf(addOn));
      expect(held, nameOf(addOn)).toMatchObject({ action: "keep", reason: "PossibleCallers" });
      expect(
        report.features.find(({ name }) => name === (held.instance ?? held.feature)).possibleCallers,
      ).toMatchObject([{ reason: "MovedToSecret", source: client.secretive(addOn).metadata }]);
    }
    expect(await counts(...addOns)).toEqual(addOns.map(({ spec }) => spec.replicas));
  }

  return { counts, expectLeftAsleep, expectWokenByCaller, expectHeldByFormerCallers };
}
