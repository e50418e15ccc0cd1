// `scan` and a pass look for Services in different sets of namespaces, and read kinds in a different order.
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { pricesFrom } from "../../cli/operations/scan/cost.ts";
import { scanWith } from "../../cli/operations/scan/scan.ts";
import { preview } from "../../shared/engine/index.ts";
import { keyOf } from "../../shared/kubernetes/objects/object.ts";
import { uniqueBy } from "../../shared/util/collections.ts";
import { fromSecret, mounting, ofRelease, redis, served, sleeper, withVariables } from "../../dev/harness/add-ons.ts";
import { configMap, custom, definition, definitionMap, deployment } from "../../dev/harness/builders.ts";
import { propertyRuns } from "../support/properties.ts";
import { NOW, settingsOf } from "../support/snapshots.ts";

const namespace = fc.constantFrom("a", "b", "c", "d");
const addOnName = fc.constantFrom("cache", "redis", "my-cache");
const address = fc
  .tuple(addOnName, namespace)
  .chain(([name, where]) =>
    fc.constantFrom(
      name,
      `${name}:6379`,
      `redis://${name}.${where}.svc`,
      `${name}: 1`,
      `host: ${name}\nnamespace: ${where}`,
      "${RELEASE}-cache:1",
      "nothing",
    ),
  );
const maybeReleased = (objects) =>
  fc.tuple(objects, fc.boolean()).map(([list, isReleased]) => (isReleased ? list.map((one) => ofRelease(one)) : list));

const addOn = fc
  .tuple(namespace, addOnName, address, fc.constantFrom("ClusterIP", "ClusterIP", "NodePort"))
  .map(([where, name, text, type]) =>
    served(redis(where, name, { container: { args: [text] }, ...mounting("settings") }), { type }),
  );
const other = fc
  .tuple(namespace, address)
  .chain(([where, text]) =>
    fc.constantFrom(
      [withVariables(where, "app", { STORE: text })],
      [withVariables(where, "secretive", { REDIS_URL: fromSecret("app", "url") })],
      [deployment(where, "sharer", mounting("settings"))],
      [configMap(where, "settings", { text })],
      [custom("Thing", where, "thing", { target: text })],
      [definitionMap(where, "api", definition({ "x-store": text }))],
      served(deployment(where, "front", { container: { image: "haproxy", args: [text] } })),
    ),
  );
const clusters = fc
  .tuple(
    fc.array(maybeReleased(addOn), { minLength: 1, maxLength: 4 }),
    fc.array(maybeReleased(other), { maxLength: 4 }),
  )
  .map((parts) => uniqueBy(parts.flat(2), keyOf));

it("scan calls an add-on idle, used or unknown just as a pass with a feature for each does", async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(clusters, async (objects) => {
      const reader = overlayReader(emptyReader(NOW), [settingsOf(), ...objects]);
      const { candidates } = await scanWith(reader, { prices: pricesFrom([]), onProgress() {} });
      const nameOf = ({ workloads: [{ namespace: where, name }] }) => `${where}-${name}`;
      const features = candidates.map((one) =>
        sleeper(redis(one.workloads[0].namespace, one.workloads[0].name), {}, nameOf(one)),
      );
      const { verdicts, steps } = (
        await preview(overlayReader(reader, features), { cleanup: { skipGracePeriod: true } })
      ).decision;
      for (const candidate of candidates) {
        const { state, possibleCallers } = candidate;
        const { demand, suspicion } = verdicts.get(nameOf(candidate));
        const sleeps = steps.some(({ change }) => change.action === "sleep" && change.feature === nameOf(candidate));
        expect(demand === "Needed" ? "used" : sleeps ? "idle" : "unknown").toBe(state);
        expect(suspicion.listed).toEqual(possibleCallers);
        seen.add(state);
      }
    }),
    propertyRuns(500),
  );
  expect([...seen].toSorted()).toEqual(["idle", "unknown", "used"]);
});
