// Properties of whole histories: random edits, with a pass after some of them. No server is involved.
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { carriedOut, isPlannedWrite, planFor } from "./support/random-cluster.ts";
import {
  configMap,
  custom,
  definition,
  definitionMap,
  demandFor,
  deployment,
  feature,
  featureOf,
  networkPolicy,
  service,
  serviceAccount,
} from "../../dev/harness/builders.ts";
import { stores, settingsOf } from "../support/snapshots.ts";
import { propertyRuns } from "../support/properties.ts";

const parameters = propertyRuns(150);
const NAMESPACE = "apps";
const SOURCE = { apiVersion: "example.test/v1", kind: "Holder", path: "spec.text" };

/** Runs rounds until nothing is left to write. `fails` picks steps that fail; `check` sees every moment. */
async function converge(objects, { fails = () => false, check = () => {} } = {}) {
  for (let round = 0; round < 12; round++) {
    const plan = await planFor(objects, {});
    const taken = new Set();
    for (const step of plan.steps.filter(isPlannedWrite)) {
      if (!fails(step) && (step.after ?? []).every((earlier) => taken.has(earlier))) taken.add(step);
    }
    if (!stores(plan) && taken.size === 0) break;
    const steps = [...taken];
    for (let count = 1; count <= steps.length; count++)
      check(carriedOut(objects, { ...plan, steps: steps.slice(0, count) }));
    objects = carriedOut(objects, { ...plan, steps });
  }
  return objects;
}

/** Each feature is asked for in one way, by one object that never changes. */
const WAYS = {
  rule: (name) => ({ asker: demandFor("teams", name), spec: { neededWhen: [{ operation: { path: `x-${name}` } }] } }),
  name: (name) => ({ asker: definitionMap("teams", name, definition({}, { "x-housekeeper": { features: [name] } })) }),
  source: (name) => ({
    asker: custom("Holder", "teams", name, { text: definition({ [`x-${name}`]: true }) }),
    spec: { neededWhen: [{ operation: { path: `x-${name}` } }] },
  }),
  object: (name) => ({
    asker: custom("Policy", "teams", name, { [name]: true }),
    spec: { neededWhen: [{ object: { apiVersion: "example.test/v1", kind: "Policy", path: `spec.${name}` } }] },
  }),
  mode: () => ({ spec: { mode: "Enabled" } }),
};

let uids = 0;
const fresh = (object) => ({ ...object, metadata: { ...object.metadata, uid: `uid-${++uids}` } });
const misspelt = (value, pattern) => JSON.parse(JSON.stringify(value).replace(pattern, "$&z"));

/** Edits to our own side, none of which is a decision. Each changes `own`, and `at` picks a feature. */
const SLIPS = {
  path: (own, at) => (own.features[at] = misspelt(own.features[at], /"path":"[^"]*/)),
  group: (own, at) => (own.features[at] = misspelt(own.features[at], /"object":\{"apiVersion":"example/)),
  rename: ({ features }, at) => {
    const { metadata, spec } = features[at];
    features[at] = fresh(feature(`${metadata.name}z`, { ...spec, mode: undefined }));
  },
  remadeWithoutRules: ({ features }, at) => {
    features[at] = fresh(feature(features[at].metadata.name, { resources: features[at].spec.resources }));
  },
  lostCrd: (own) => (own.hasCrd = false),
  install: (own) => {
    if (!own.hasCrd)
      own.features = own.features.map((one) => fresh({ ...one, spec: { ...one.spec, mode: undefined } }));
    own.hasCrd = true;
    own.settings ??= fresh(settingsOf({ gracePeriod: "0s" }));
  },
  lostSettings: (own) => (own.settings = undefined),
  source: (own) => (own.settings &&= misspelt(own.settings, /spec\.text/)),
};

const history = fc.record({
  ways: fc.array(fc.constantFrom(...Object.keys(WAYS)), { minLength: 1, maxLength: 3 }),
  slips: fc.array(fc.record({ slip: fc.constantFrom(...Object.keys(SLIPS)), at: fc.nat(), thenPass: fc.boolean() }), {
    minLength: 1,
    maxLength: 5,
  }),
});

describe("for any edits to our own side", () => {
  it("no automatic pass deletes while the askers are unchanged, and all goes once they are gone", async () => {
    let held = 0;
    const property = fc.asyncProperty(history, async ({ ways, slips }) => {
      const asked = ways.map((way, index) => ({ way, name: `f${index}`, ...WAYS[way](`f${index}`) }));
      const own = {
        hasCrd: true,
        settings: fresh(settingsOf({ gracePeriod: "0s", sources: [SOURCE] })),
        features: asked.map(({ name, spec }) =>
          fresh(feature(name, { ...spec, resources: [service(NAMESPACE, name)] })),
        ),
      };
      let live = [];
      const pass = async (askers) => {
        const given = [...(own.hasCrd ? own.features : []), ...(own.settings ? [own.settings] : []), ...askers];
        live = (await converge([...given, ...live])).filter((object) => !given.includes(object));
        return live
          .filter(({ kind }) => kind === "Service")
          .map(({ metadata }) => metadata.name)
          .toSorted();
      };
      const askers = asked.flatMap(({ asker }) => asker ?? []);
      const all = asked.map(({ name }) => name);
      expect(await pass(askers)).toEqual(all);
      for (const { slip, at, thenPass } of [...slips, { slip: "install", at: 0, thenPass: true }]) {
        SLIPS[slip](own, at % ways.length);
        expect(thenPass ? await pass(askers) : all).toEqual(all);
      }
      const plan = await planFor([...own.features, own.settings, ...askers, ...live], {});
      held += Number(plan.steps.some(({ change }) => change.reason === "ConfigurationChanged"));
      expect(await pass([])).toEqual(asked.filter(({ way }) => way === "mode").map(({ name }) => name));
    });
    await fc.assert(property, parameters);
    expect(held).toBeGreaterThan(parameters.numRuns / 4);
  });
});

const PARTS = {
  account: serviceAccount(NAMESPACE, "account"),
  files: configMap(NAMESPACE, "files"),
  fence: networkPolicy(NAMESPACE, "fence"),
  headless: service(NAMESPACE, "headless"),
};
const workload = (name, uses) => ({
  ...deployment(NAMESPACE, name, {
    container: uses.includes("files") ? { envFrom: [{ configMapRef: { name: "files" } }] } : {},
    pod: uses.includes("account") ? { serviceAccountName: "account" } : {},
    spec: uses.includes("headless") ? { serviceName: "headless" } : {},
  }),
  kind: "StatefulSet",
});
const NAMES = [...Object.keys(PARTS), "one", "two"];
const life = fc.record({
  uses: fc.record({
    one: fc.subarray(["account", "files", "headless"]),
    two: fc.subarray(["account", "files", "headless"]),
  }),
  order: fc.shuffledSubarray(NAMES, { minLength: NAMES.length }),
  passes: fc.array(fc.record({ isAsked: fc.boolean(), failing: fc.subarray(NAMES, { maxLength: 2 }) }), {
    minLength: 2,
    maxLength: 5,
  }),
});

describe("for any declared order, and any writes that fail", () => {
  it("at no moment does a workload exist without what it relies on", async () => {
    let moments = 0;
    const property = fc.asyncProperty(life, async ({ uses, order, passes }) => {
      const check = (objects) => {
        const names = objects
          .filter(({ metadata }) => metadata.namespace === NAMESPACE)
          .map(({ metadata }) => metadata.name);
        for (const name of ["one", "two"].filter((one) => names.includes(one))) {
          moments++;
          expect(names).toEqual(expect.arrayContaining([...uses[name], "fence"]));
        }
      };
      const asker = demandFor("teams", "f");
      let objects = [
        settingsOf({ gracePeriod: "0s" }),
        featureOf(
          "f",
          order.map((name) => PARTS[name] ?? workload(name, uses[name])),
        ),
      ];
      for (const { isAsked, failing } of [...passes, { isAsked: false, failing: [] }]) {
        const given = [...objects.filter((object) => object !== asker), ...(isAsked ? [asker] : [])];
        objects = await converge(given, { fails: ({ change }) => failing.includes(change.object.name), check });
      }
      expect(objects.filter(({ metadata }) => metadata.namespace === NAMESPACE)).toEqual([]);
    });
    await fc.assert(property, parameters);
    expect(moments).toBeGreaterThan(parameters.numRuns);
  });
});
