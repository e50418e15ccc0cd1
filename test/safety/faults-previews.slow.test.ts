// One pass puts a preview to sleep whole, wakes another, and wakes a store for a caller that has come up.
import { expect, it } from "vitest";
import { calling } from "../../dev/harness/add-ons.ts";
import { MINUTE } from "../../dev/harness/builders.ts";
import { withCount } from "../../shared/api/sleep.ts";
import { useCluster } from "../support/cluster.ts";
import { ASLEEP, AWAKE, DAY, wholePreviewsIn, workloadsIn } from "../support/whole-previews.ts";
import { numbering, putBack } from "./support/busy-pass.ts";
import { expectRecoveryFromEach } from "./support/faults.ts";
import { LEASE, RECORD, reportOf } from "./support/scenes.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy, counts, addPreview } = wholePreviewsIn(cluster);
const BEARS_ON_PREVIEWS = /^(PATCH|PUT)|\/(cronjobs|horizontalpodautoscalers|pods)(\?|$)/;

async function preparePass() {
  // The command that is killed has the true clock, so this all happened in the past.
  cluster.advance(-6 * DAY);
  const [waking, following] = [await addPreview(), await addPreview()];
  await cluster.install({ features: [policy({ applications: { unchangedFor: "2d" } })] });
  await cluster.pass();
  cluster.advance(3 * DAY);
  const dozing = await addPreview();
  await cluster.pass();
  cluster.advance(3 * DAY);
  await cluster.patch(workloadsIn(waking).web, { spec: { template: { metadata: { annotations: { version: "2" } } } } });
  await cluster.apply(withCount(calling(cluster.ns, "reports", `db.${following}.svc`), 1));
  const namespaces = [waking, following, dozing];
  const all = () => Promise.all(namespaces.map(counts));
  expect(await all()).toEqual([ASLEEP, ASLEEP, AWAKE]);
  const objects = [
    ...namespaces.flatMap((one) => Object.values(workloadsIn(one))),
    RECORD,
    LEASE,
    ...namespaces.map(reportOf),
  ];
  const before = await Promise.all(objects.map((one) => cluster.get(one)));
  const { status } = await cluster.get(policy());

  cluster.proxy.requests.length = 0;
  expect((await cluster.pass({ leaseSeconds: 3600 })).problems).toEqual([]);
  const requests = cluster.proxy.requests
    .map(numbering())
    .filter(({ name, turn }) => BEARS_ON_PREVIEWS.test(name) && turn <= 2);
  const storeAlone = [1, 0, 0, 0];
  return {
    requests,
    expectFinished: async (label) => expect(await all(), label).toEqual([storeAlone, storeAlone, ASLEEP]),
    async rewind() {
      cluster.advance(Date.now() - cluster.admin.now());
      await Promise.all(before.map((object) => putBack(cluster, object)));
      await cluster.patch(policy(), [{ op: "add", path: "/status", value: status }], "/status");
    },
    async expectRecovery(label) {
      cluster.proxy.intercept = undefined;
      const [db, api, web] = await counts(dozing);
      expect([web > 0 && api === 0, api > 0 && db === 0], label).toEqual([false, false]);
      for (const _ of [1, 2]) {
        cluster.advance(2 * MINUTE);
        expect((await cluster.pass()).problems, label).toEqual([]);
      }
      expect(await all(), label).toEqual([AWAKE, storeAlone, ASLEEP]);
    },
  };
}

it.for(["Lost answer", "Lasting 500", "Killed after a write"])(
  "a pass loses nothing with this fault at each request: %s",
  (name) => expectRecoveryFromEach(cluster, name, preparePass),
);
