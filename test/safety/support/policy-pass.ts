// A cluster in which one pass of a policy wakes one add-on, puts one to sleep and leaves two, and which can be put back.
import { expect } from "vitest";
import { callerIn } from "../../../dev/harness/add-ons.ts";
import { cacheIn, previewsIn } from "../../support/previews.ts";
import { numbering, putBack } from "./busy-pass.ts";
import { LEASE, PAST_LEASE, RECORD, reportOf } from "./scenes.ts";

/** The other kinds that are searched for callers fail alike, and have tests of their own. */
const BEARS_ON_POLICIES =
  /^(PATCH|PUT|POST)|\/(namespaces|sleeppolicies|deployments|services|servicereports|housekeeper-record)$/;

export async function preparePolicyPass(cluster) {
  const { policy, addPreviews, counts } = previewsIn(cluster);
  const namespaces = await addPreviews(4);
  const [waking, dozing, used] = namespaces;
  await cluster.apply(callerIn(dozing), callerIn(used));
  await cluster.install({ features: [policy({ gracePeriod: "0s" })] });
  await cluster.pass();
  await cluster.apply(callerIn(waking));
  await cluster.remove(callerIn(dozing));
  expect(await counts(namespaces)).toEqual([0, 3, 3, 0]);
  const before = await Promise.all(
    [cacheIn(waking), cacheIn(dozing), RECORD, LEASE, ...namespaces.map(reportOf)].map((one) => cluster.get(one)),
  );
  const { status } = await cluster.get(policy());

  cluster.proxy.requests.length = 0;
  expect((await cluster.pass({ leaseSeconds: 3600 })).problems).toEqual([]);
  const requests = cluster.proxy.requests.map(numbering()).filter(({ name }) => BEARS_ON_POLICIES.test(name));
  const expectFinished = async (label) => expect(await counts(namespaces), label).toEqual([3, 0, 3, 0]);

  return {
    requests,
    expectFinished,
    rewind: () =>
      Promise.all([
        ...before.map((object) => putBack(cluster, object)),
        cluster.patch(policy(), [{ op: "add", path: "/status", value: status }], "/status"),
      ]),
    async expectRecovery(label) {
      cluster.proxy.intercept = undefined;
      expect((await counts(namespaces)).slice(2), label).toEqual([3, 0]);
      cluster.advance(PAST_LEASE);
      const clean = await cluster.pass();
      expect([clean.problems, clean.deferred], label).toEqual([[], undefined]);
      await expectFinished(label);
      expect(clean.policies, label).toMatchObject([{ asleep: 2, used: 2 }]);
    },
  };
}
