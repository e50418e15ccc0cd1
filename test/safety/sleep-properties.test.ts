import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { afterStoring, NOW, settingsOf, snapshotOf, stores } from "../support/snapshots.ts";
import {
  definitionMap,
  demandFor,
  deployment,
  featureOf,
  listed,
  MINUTE,
  UNREADABLE,
} from "../../dev/harness/builders.ts";
import { decide } from "../../shared/engine/plan/decide.ts";
import { propertyRuns } from "../support/properties.ts";

// Random histories of one listed workload, with no server. A pass may stop after any of its writes.

const SETTINGS = settingsOf({ gracePeriod: "15m" });
const CACHE = deployment("apps", "cache");
const DEMAND = demandFor("teams", "sessions");
const BROKEN = definitionMap("teams", "broken", UNREADABLE);

const event = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({ pass: fc.constantFrom(1, 2, 3, 9, 9, 9), minutes: fc.constantFrom(0, 1, 16, 16, 200) }),
  },
  { weight: 3, arbitrary: fc.record({ toggle: fc.constantFrom("asked", "asked", "asked", "broken", "listed") }) },
  { weight: 1, arbitrary: fc.record({ scale: fc.integer({ min: 1, max: 5 }) }) },
  { weight: 1, arbitrary: fc.record({ edit: fc.constant(true) }) },
);

class History {
  now = NOW;
  asked = false;
  broken = false;
  listed = true;
  replicas = 2;
  generation = 1;
  /** The count that a person last chose. */
  chosen = 2;
  stored = [];
  sleeps = [];

  objects() {
    const metadata = { ...CACHE.metadata, uid: "cache", generation: this.generation };
    return [
      SETTINGS,
      featureOf("sessions", undefined, { scaleToZero: this.listed ? [listed(CACHE)] : [] }),
      { ...CACHE, metadata, spec: { ...CACHE.spec, replicas: this.replicas } },
      ...this.stored,
      ...(this.asked ? [DEMAND] : []),
      ...(this.broken ? [BROKEN] : []),
    ];
  }

  setCount(replicas) {
    if (replicas !== this.replicas) this.generation++;
    this.replicas = replicas;
  }

  async pass(writes) {
    for (let write = 0; write < writes; write++) {
      const decision = decide(await snapshotOf(this.objects(), this.now), {});
      const step = decision.steps.find((one) => one.replicas !== undefined);
      if (stores(decision)) this.stored = afterStoring(this.stored, decision, 1);
      else if (!step) return true;
      else {
        if (step.replicas === 0) this.sleeps.push({ asked: this.asked, broken: this.broken, listed: this.listed });
        this.setCount(step.replicas);
      }
    }
    return false;
  }

  async live(events) {
    for (const { pass, minutes = 0, toggle, scale, edit } of events) {
      this.now += minutes * MINUTE;
      if (pass) await this.pass(pass);
      if (toggle) this[toggle] = !this[toggle];
      if (scale) this.setCount((this.chosen = scale));
      if (edit) this.generation++;
    }
    return this;
  }
}

const holdsAfterAnyHistory = (check) =>
  fc.assert(
    fc.asyncProperty(fc.array(event, { maxLength: 14, size: "max" }), async (events) =>
      check(await new History().live(events)),
    ),
    propertyRuns(500),
  );

describe("after any history of a listed workload", () => {
  it("has slept only while listed and known to be unused, which did happen", async () => {
    let sleeps = 0;
    await holdsAfterAnyHistory((history) => {
      sleeps += history.sleeps.length;
      for (const sleep of history.sleeps) expect(sleep).toEqual({ asked: false, broken: false, listed: true });
    });
    expect(sleeps).toBeGreaterThan(5);
  });

  it.for([{ asked: true }, { listed: false }])(
    "with %j, one pass leaves it at the count that a person last chose",
    (change) =>
      holdsAfterAnyHistory(async (history) => {
        Object.assign(history, change);
        expect(await history.pass(9)).toBe(true);
        expect(history.replicas).toBe(history.chosen);
      }),
  );

  it("a scale-up from zero is followed by a whole grace period", () =>
    holdsAfterAnyHistory(async (history) => {
      if (history.replicas > 0) return;
      await history.live([{ scale: 4 }, { pass: 9 }, { pass: 9, minutes: 14 }]);
      expect(history.replicas).toBe(4);
    }));
});
