import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { carriedOut, isPlannedWrite, objectsOf, planFor, randomCluster } from "./support/random-cluster.ts";
import { propertyRuns } from "../support/properties.ts";
import { stores } from "../support/snapshots.ts";

const parameters = propertyRuns(1000);

const namesIn = ({ steps }, picks) => steps.filter(picks).map(({ change }) => change.object.name);
const deletions = (plan) => namesIn(plan, (step) => isPlannedWrite(step) && step.change.action === "delete");
const previewOf = (cluster, objects = objectsOf(cluster)) =>
  planFor(objects, { dryRun: true, cleanup: cluster.cleanup });

/** Why an object must stay, worked out from the cluster's description and with none of the engine's code. */
function reasonsToStay(object, { features, objects, definitions, cleanup }) {
  const existing = features.filter(({ state }) => state !== "deleted");
  const isAsked = ({ name, mode }) =>
    mode === "Enabled" || definitions.some(({ asks, readable }) => readable && asks.includes(name));
  const dependents = ({ name }) => existing.filter(({ dependsOn }) => dependsOn.includes(name));
  const isNeeded = (one) =>
    one.state === "valid" && one.mode !== "Disabled" && (isAsked(one) || dependents(one).some(isNeeded));
  const declarers = existing.filter(({ name }) => object.declaredBy.includes(name));
  const owners = declarers.length > 0 ? declarers : existing.filter(({ name }) => name === object.labelled);
  const unneeded = owners.filter((one) => !isNeeded(one));
  const hasLastingObject = ({ name }) =>
    objects.some(
      ({ declaredBy, live, kind, keep }) =>
        declaredBy.join() === name &&
        live !== "absent" &&
        kind !== "PersistentVolumeClaim" &&
        (live !== "ours" || keep === "true"),
    );
  const reasons = {
    foreign: object.live !== "ours",
    kept: object.keep === "true",
    volume: object.kind === "PersistentVolumeClaim",
    needed: declarers.some(isNeeded),
    disputed: declarers.length > 1,
    invalid: owners.some(({ state }) => state === "invalid"),
    unreadable: definitions.some(({ readable }) => !readable) && unneeded.some(({ mode }) => mode !== "Disabled"),
    suspended: owners.some(({ suspend }) => suspend),
    orphaned: owners.length === 0 && !cleanup,
    waiting: owners.length > 0 && object.markedMinutesAgo !== 60 && !cleanup?.skipGracePeriod,
    dependedOn: unneeded.some((one) => dependents(one).some(hasLastingObject)),
  };
  return Object.keys(reasons).filter((reason) => reasons[reason]);
}

describe("for any features, definitions and live objects", () => {
  it("nothing needed, unknown, kept or foreign is planned for deletion", async () => {
    const soleReasons = new Set();
    let deleted = 0;
    await fc.assert(
      fc.asyncProperty(randomCluster, async (cluster) => {
        const doomed = deletions(await previewOf(cluster));
        deleted += doomed.length;
        for (const object of cluster.objects) {
          const reasons = reasonsToStay(object, cluster);
          if (reasons.length === 1) soleReasons.add(reasons[0]);
          expect(doomed.includes(object.name) ? reasons : [], object.name).toEqual([]);
        }
      }),
      parameters,
    );
    // The clusters are worth the trouble only if things do go, and each reason is at some time the only one.
    expect(deleted).toBeGreaterThan(parameters.numRuns / 4);
    expect(soleReasons.size).toBe(11);
  });

  it("a plan carried out leaves an empty plan, and does just what its preview said", () =>
    fc.assert(
      fc.asyncProperty(randomCluster, async (cluster) => {
        let objects = objectsOf(cluster);
        const deleted = [];
        // Each dependency takes a round of its own, and the record is tidied in the round after.
        for (let round = 0; round <= 2 * (cluster.features.length + 1); round++) {
          const plan = await planFor(objects, {});
          if (!stores(plan) && !plan.steps.some(isPlannedWrite)) break;
          const next = carriedOut(objects, plan);
          deleted.push(...deletions(plan).filter((name) => !next.some(({ metadata }) => metadata.name === name)));
          objects = next;
        }
        const last = await planFor(objects, {});
        expect([stores(last), namesIn(last, isPlannedWrite)]).toEqual([false, []]);
        const previewed = deletions(await previewOf({ ...cluster, cleanup: undefined }));
        expect(deleted.toSorted()).toEqual(previewed.toSorted());
      }),
      parameters,
    ));

  it("the order of the input does not matter", () => {
    const shuffled = randomCluster.chain((cluster) => {
      const objects = objectsOf(cluster);
      return fc.tuple(fc.constant(cluster), fc.shuffledSubarray(objects, { minLength: objects.length }));
    });
    const outcome = ({ steps, content }) => [steps.map(({ change, manifest }) => [change, manifest]), content.record];
    return fc.assert(
      fc.asyncProperty(shuffled, async ([cluster, objects]) => {
        expect(outcome(await previewOf(cluster, objects))).toEqual(outcome(await previewOf(cluster)));
      }),
      parameters,
    );
  });

  it("making a definition unreadable never makes anything removable", () =>
    fc.assert(
      fc.asyncProperty(randomCluster, fc.nat(2), async (cluster, which) => {
        const definitions = cluster.definitions.map((one, index) =>
          index === which ? { ...one, readable: false } : one,
        );
        const before = await previewOf(cluster);
        // What only maxRemovals held was removable already, and goes once fewer instances are due.
        const removable = [
          ...deletions(before),
          ...namesIn(before, ({ change }) => change.reason === "TooManyRemovals"),
        ];
        expect(removable).toEqual(expect.arrayContaining(deletions(await previewOf({ ...cluster, definitions }))));
      }),
      parameters,
    ));
});
