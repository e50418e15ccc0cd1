// Random histories of previews under followCallers and applications, with passes that are killed half way.
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { asCronJob, calling, postgres, served, sleepPolicy } from "../../dev/harness/add-ons.ts";
import { MINUTE, namespaceOf } from "../../dev/harness/builders.ts";
import { countOf, withCount } from "../../shared/api/sleep.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { propertyRuns } from "../support/properties.ts";
import { settingsOf } from "../support/snapshots.ts";

const NAMESPACES = ["one", "two"];
const namespace = fc.constantFrom(...NAMESPACES);
const event = fc.oneof(
  fc.record({ wait: fc.constantFrom(1, 10, 60, 240).map((minutes) => minutes * MINUTE) }),
  fc.record({ scale: namespace, to: fc.constantFrom(0, 0, 2, 3) }),
  fc.record({ deploy: namespace, callsTheOther: fc.boolean() }),
  fc.record({ killedAfter: fc.integer({ min: 0, max: 2 }) }),
);

function webOf(name, version = 0, callsTheOther = false) {
  const other = NAMESPACES.find((one) => one !== name);
  return calling(name, "web", "db", "worker", `v${version}`, ...(callsTheOther ? [`db.${other}.svc`] : []));
}

it("no running caller is left without its store, and deleting the policy gives every count back", async () => {
  const property = fc.asyncProperty(
    fc.boolean(),
    fc.array(event, { minLength: 4, maxLength: 14 }),
    async (isWhole, events) => {
      const policy = sleepPolicy("all", "preview", {
        gracePeriod: "1h",
        followCallers: true,
        ...(isWhole && { applications: { unchangedFor: "3h" } }),
      });
      const objects = NAMESPACES.flatMap((name) => [
        namespaceOf(name, { env: "preview" }),
        ...served(postgres(name, "db", { replicas: 2 })),
        ...served(withCount(calling(name, "worker"), isWhole ? 4 : 0)),
        asCronJob(calling(name, "nightly"), !isWhole),
        webOf(name),
      ]);
      const cluster = new MemoryCluster([settingsOf(), policy, ...objects]);
      const count = (object) => countOf(cluster.get(object));
      const [wanted, borrows] = [new Map(NAMESPACES.map((name) => [name, 1])), new Set()];
      for (const [version, one] of events.entries()) {
        cluster.now += one.wait ?? 1000;
        // To set a zero on a zero changes nothing, so nobody could tell.
        if (one.scale && count(webOf(one.scale)) !== one.to) {
          cluster.scale(webOf(one.scale), one.to);
          wanted.set(one.scale, one.to);
        }
        if (one.deploy) {
          cluster.apply(withCount(webOf(one.deploy, version + 1, one.callsTheOther), count(webOf(one.deploy))));
          borrows[one.callsTheOther ? "add" : "delete"](one.deploy);
        }
        if (one.killedAfter !== undefined) cluster.now += 240 * MINUTE;
        await cluster.pass(one.killedAfter);
        if (one.killedAfter !== undefined) await cluster.pass();
        for (const name of NAMESPACES.filter((its) => count(webOf(its)) > 0)) {
          for (const home of borrows.has(name) ? NAMESPACES : [name]) expect(count(postgres(home)), home).toBe(2);
          expect(cluster.running(name)).toEqual(
            expect.arrayContaining(isWhole ? ["db", "nightly", "web", "worker"] : ["web"]),
          );
        }
      }
      cluster.remove(policy);
      await cluster.pass();
      for (const name of NAMESPACES) {
        const counts = [postgres(name), calling(name, "worker"), asCronJob(calling(name, "nightly")), webOf(name)].map(
          count,
        );
        expect(counts, name).toEqual([2, isWhole ? 4 : 0, Number(isWhole), wanted.get(name)]);
      }
    },
  );
  await fc.assert(property, propertyRuns(150));
});
