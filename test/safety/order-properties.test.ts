// Rule 13: for one final state of the cluster, any order of arrival leaves the same add-ons awake.
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { callerIn, fromSecret, redis, served, sleepPolicy, withVariables } from "../../dev/harness/add-ons.ts";
import { configMap, definitionMap, deployment, MINUTE, namespaceOf, service } from "../../dev/harness/builders.ts";
import { keyOf, withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { uniqueBy } from "../../shared/util/collections.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { propertyRuns } from "../support/properties.ts";
import { settingsOf } from "../support/snapshots.ts";

const NAMESPACES = ["a", "b", "c"];
const namespace = fc.constantFrom(...NAMESPACES);
const WHOLE = { envFrom: [{ secretRef: { name: "settings" } }] };
const DAMAGED = { file: Buffer.concat([gzipSync("").subarray(0, 10), Buffer.from([255])]).toString("base64") };

const addOn = fc
  .tuple(namespace, namespace)
  .chain(([where, other]) =>
    fc.constantFrom(
      served(redis(where)),
      served(redis(where)),
      served(deployment(where, "store", { container: { image: "valkey" } })),
      served(deployment(where, "mail", { container: { image: "mailpit" } })),
      served(deployment(where, "login", { container: { image: "oauth2-proxy", ...WHOLE } })),
      served(deployment(where, "opa", { container: { image: "opa", args: [`cache.${other}:6379`] } })),
    ),
  );
const bystander = fc.tuple(fc.constantFrom(...NAMESPACES, "outside"), namespace).chain(([where, other]) =>
  fc.constantFrom(
    callerIn(where),
    deployment(where, "app"),
    deployment(where, "whole", { container: WHOLE }),
    withVariables(where, "hiding", { REDIS_URL: fromSecret("app", "url") }),
    withVariables(where, "mailer", { SMTP_HOST: "vault:secret/a#b" }),
    withVariables(where, "asking", { POLICIES: `opa.${other}` }),
    configMap(where, "script", { run: "cache.${NAMESPACE}.svc" }),
    { ...configMap(where, "damaged", {}), binaryData: DAMAGED },
    definitionMap(where, "broken", "\t cache"),
    service(where, "outside", { type: "LoadBalancer", selector: { app: "cache" } }),
    withMetadata(service(where, "mirrored", { selector: { app: "mail" } }), {
      labels: { "istio.io/global": "true" },
    }),
  ),
);
const histories = fc
  .tuple(fc.array(addOn, { minLength: 1, maxLength: 4 }), fc.array(bystander, { maxLength: 3 }))
  .map(([addOns, others]) => uniqueBy([...addOns.flat(), ...others], keyOf))
  .chain((objects) =>
    fc.tuple(
      fc.shuffledSubarray(objects, { minLength: objects.length }),
      fc.array(fc.constantFrom(0, 1, 16, 16), { minLength: objects.length, maxLength: objects.length }),
    ),
  );

async function awakeAfter(arrivals, pauses = []) {
  const cluster = new MemoryCluster([
    settingsOf(),
    sleepPolicy("previews", "preview", { gracePeriod: "15m" }),
    ...NAMESPACES.map((name) => namespaceOf(name, { env: "preview" })),
  ]);
  for (const [index, object] of arrivals.entries()) {
    cluster.apply(object);
    if (pauses[index]) await cluster.wait(pauses[index] * MINUTE);
  }
  // A chain of add-ons goes to sleep one link in each grace period.
  for (let round = 0; round < 4; round++) await cluster.wait(16 * MINUTE);
  return cluster;
}

it("any order of arrival leaves the same add-ons awake", async () => {
  const wakes = new Set();
  await fc.assert(
    fc.asyncProperty(histories, async ([arrivals, pauses]) => {
      const [oneByOne, atOnce] = [await awakeAfter(arrivals, pauses), await awakeAfter(arrivals)];
      expect(oneByOne.awake()).toEqual(atOnce.awake());
      for (const reason of oneByOne.wakes) wakes.add(reason);
    }),
    propertyRuns(150),
  );
  expect([...wakes]).toEqual(expect.arrayContaining(["Needed", "PossibleCallers"]));
});
