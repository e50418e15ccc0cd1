// What tenants can put in a cluster must not take a pass past its memory. Each case runs the real command.
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { scenesIn } from "./support/scenes.ts";
import { mapInParallel } from "../../shared/util/collections.ts";
import { CONFIG_MAPS } from "../../shared/kubernetes/objects/resources.ts";
import { memoryProbe } from "../../dev/bench/measure.ts";
import { definition, definitionMap, MOCKED } from "../../dev/harness/builders.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { plain, running } = scenesIn(cluster);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** One character outside Latin-1 doubles what the whole text takes in memory. */
const large = (text, note) => `${text}\n# ${note} \u20AC${"x".repeat(900_000)}`;
const create = (objects) => mapInParallel(objects, (object) => cluster.admin.create(CONFIG_MAPS, object));

async function measured() {
  const probe = memoryProbe(join(process.env.HOME, "peak"));
  const report = await cluster.json("reconcile", { env: probe.env });
  console.log(`${expect.getState().currentTestName}: ${Math.round(probe.megabytes())} MB`);
  return { ...report, megabytes: probe.megabytes() };
}

describe("a pass stays within its memory", () => {
  it.each(["counts", "is excluded"])(
    "with one object of 60 definitions, each of 48,400 operations, that %s",
    async (state) => {
      const excludedSources = state === "counts" ? [] : [{ kind: "ConfigMap", namespace: cluster.ns, name: "aliases" }];
      await running(["a"], { excludedSources });
      const item = `{ additionalOperations: { ${times(220, (index) => `m${index}: {}`).join(", ")} } }`;
      const text = `openapi: 3.2.0\nx-a: true\nx-item: &i ${item}\npaths: { ${times(220, (index) => `/${index}: *i`).join(", ")} }`;
      await create([
        {
          ...definitionMap(cluster.ns, "aliases", ""),
          data: Object.fromEntries(times(60, (index) => [`${index}.yaml`, text])),
        },
      ]);
      const report = await measured();
      const refusal = { subject: { name: "aliases" }, message: expect.stringContaining("100000 operations") };
      expect(report.problems).toMatchObject(state === "counts" ? [refusal] : []);
      expect(report.megabytes).toBeLessThan(512);
    },
  );

  it("where 50 tiny definitions sort before 250 of 900 KB", async () => {
    await cluster.install({ features: [plain("a")] });
    await create(times(50, (index) => definitionMap(cluster.ns, `a-${index}`, definition())));
    await create(
      times(250, (index) => definitionMap(cluster.ns, `b-${index}`, large(definition({ "x-a": true }), index))),
    );
    const report = await measured();
    expect(report).toMatchObject({ problems: [], features: [{ neededByCount: 250 }] });
    expect(report.megabytes).toBeLessThan(512);
  });

  it("with 100 mocks of 900 KB, when they are made and when one is edited", async () => {
    await cluster.install({ catalogs: ["mocking"] });
    await create(times(100, (index) => definitionMap(cluster.ns, `api-${index}`, large(MOCKED, index))));
    const made = await measured();
    expect([made.problems, made.changes.length]).toEqual([[], 500]);
    await cluster.apply(definitionMap(cluster.ns, "api-7", large(MOCKED, "edited")));
    const edited = await measured();
    expect(edited.changes.map(({ action, object }) => `${action} ${object.kind}`)).toEqual([
      "update ConfigMap",
      "update Deployment",
    ]);
    expect(Math.max(made.megabytes, edited.megabytes)).toBeLessThan(768);
  });
});
