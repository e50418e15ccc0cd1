// Random histories of namespaces under a policy, with no server. They change between any two writes of a pass.
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { callerIn, served, sleepPolicy } from "../../dev/harness/add-ons.ts";
import { MINUTE, namespaceOf } from "../../dev/harness/builders.ts";
import { decide } from "../../shared/engine/plan/decide.ts";
import { cacheIn } from "../support/previews.ts";
import { propertyRuns } from "../support/properties.ts";
import { afterStoring, NOW, settingsOf, snapshotOf, stores } from "../support/snapshots.ts";

const NAMES = ["a", "b", "c"];
const name = fc.constantFrom(...NAMES);
const event = fc.oneof(
  {
    weight: 7,
    arbitrary: fc.record({ writes: fc.constantFrom(1, 2, 4, 30, 30), minutes: fc.constantFrom(0, 16, 16) }),
  },
  {
    weight: 3,
    arbitrary: fc.record({ name, toggle: fc.constantFrom("exists", "isCalled", "isCalled", "isLabelled", "isKept") }),
  },
  { weight: 1, arbitrary: fc.record({ policy: fc.constantFrom("valid", "valid", "invalid", "deleted") }) },
);

class History {
  now = NOW;
  policy = "valid";
  stored = [];
  made = 0;
  sleeps = [];
  previews = new Map();

  constructor(names, settings = {}) {
    this.settings = settingsOf(settings);
    for (const one of names) this.create(one);
  }

  create(one) {
    const uid = crypto.randomUUID();
    this.previews.set(one, {
      exists: true,
      isLabelled: true,
      uid,
      chosen: 2 + ++this.made,
      replicas: 2 + this.made,
      generation: 1,
    });
  }

  objects() {
    const policy = sleepPolicy("previews", "preview", { gracePeriod: this.policy === "invalid" ? "soon" : "15m" });
    const previews = [...this.previews].flatMap(
      ([one, { exists, isCalled, isLabelled, isKept, uid, replicas, generation }]) => {
        const [cache, service] = served(cacheIn(one));
        const live = { ...cache, metadata: { ...cache.metadata, uid, generation }, spec: { ...cache.spec, replicas } };
        const labels = { ...(isLabelled && { env: "preview" }), ...(isKept && { "housekeeper.dev/keep": "true" }) };
        return exists ? [namespaceOf(one, labels), live, service, ...(isCalled ? [callerIn(one)] : [])] : [];
      },
    );
    return [this.settings, ...(this.policy === "deleted" ? [] : [policy]), ...previews, ...this.stored];
  }

  async pass(writes) {
    const atOnce = this.previews.size > NAMES.length ? Infinity : 1;
    for (let write = 0; write < writes; write++) {
      const decision = decide(await snapshotOf(this.objects(), this.now), {});
      const steps = decision.steps.filter((one) => one.replicas !== undefined);
      if (stores(decision)) this.stored = afterStoring(this.stored, decision, atOnce);
      else if (steps.length === 0) return decision;
      else for (const step of steps.slice(0, atOnce)) this.scale(step);
    }
    return undefined;
  }

  scale({ live, replicas }) {
    const preview = this.previews.get(live.metadata.namespace);
    if (replicas === 0) this.sleeps.push(this.policy === "valid" && this.isIdle(preview));
    Object.assign(preview, { replicas, generation: preview.generation + 1 });
  }

  isIdle({ isLabelled, isCalled, isKept }) {
    return isLabelled && !isCalled && !isKept;
  }

  async live(events) {
    for (const { writes, minutes = 0, name: one, toggle, policy = this.policy } of events) {
      this.now += minutes * MINUTE;
      this.policy = policy;
      if (writes) await this.pass(writes);
      const preview = this.previews.get(one);
      if (toggle === "exists" && !preview.exists) this.create(one);
      else if (toggle) preview[toggle] = !preview[toggle];
    }
    return this;
  }
}

it("only what is covered and idle ever sleeps, and all else gets its own count back", async () => {
  let sleeps = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(event, { maxLength: 14, size: "max" }),
      fc.constantFrom("valid", "deleted"),
      async (events, policy) => {
        const history = await new History(NAMES).live([...events, { policy }]);
        sleeps += history.sleeps.length;
        expect(history.sleeps).not.toContain(false);
        expect((await history.pass(30)).problems).toEqual([]);
        const awake = [...history.previews.values()].filter(
          (one) => one.exists && (policy === "deleted" || !history.isIdle(one)),
        );
        expect(awake.map(({ replicas }) => replicas)).toEqual(awake.map(({ chosen }) => chosen));
      },
    ),
    propertyRuns(300),
  );
  expect(sleeps).toBeGreaterThan(20);
});

it("stores 2,000 sleeping add-ons with long names, each in its own report, with a small spare copy", async () => {
  const names = Array.from({ length: 2000 }, () => `preview-${crypto.randomUUID()}`);
  const history = new History(names, { maxRemovals: 2000 });
  await history.pass(1);
  history.now += 16 * MINUTE;
  await history.pass(2);
  expect(history.sleeps).toHaveLength(2000);
  const [{ data, binaryData }] = history.stored.filter(({ kind }) => kind === "ConfigMap");
  expect(history.stored).toHaveLength(2001);
  expect(JSON.stringify(data).length + Buffer.from(binaryData["spare.json.br"], "base64").length).toBeLessThan(100_000);
});
