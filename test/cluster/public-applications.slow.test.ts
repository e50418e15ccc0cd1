// Public applications, one at a time, with model-labelled answers about which of their add-ons are in use.
import { beforeEach, describe, expect, it } from "vitest";
import { parseDocuments } from "../../shared/openapi/yaml.ts";
import { changes, configMap, MINUTE } from "../../dev/harness/builders.ts";
import { useCluster } from "../support/cluster.ts";
import { hasOutsideData, needsOutsideData, outsideObjects, outsideText } from "../../dev/harness/outside-data.ts";

const cluster = useCluster({ kusk: false, audit: false });
const TRUTH = hasOutsideData ? JSON.parse(outsideText("apps/truth.json")) : { "the outside data": [] };
const HIDDEN = hasOutsideData ? JSON.parse(outsideText("hidden/expected.json")) : {};
const nameOf = ({ namespace, name }) => `${namespace}/${name}`;
const answers = [];

async function deploy(context, application, folder = "apps") {
  await cluster.addCrds(...outsideObjects(`${folder}/crds.yaml`));
  const objects = outsideObjects(`${folder}/${application}.yaml`);
  await cluster.kubectl("apply --server-side --force-conflicts -f -", objects);
  // Nothing here would finish deleting a namespace, or a claim with its finalizer.
  const removable = objects.filter(({ kind }) => !["Namespace", "PersistentVolumeClaim"].includes(kind));
  context.onTestFinished(() => cluster.kubectl("delete --force --wait=false --ignore-not-found -f -", removable));
}

async function draftFor({ service }) {
  const { stdout, stderr, status } = await cluster.cli(`new ${service.name} --service ${nameOf(service)}`);
  expect(status, stderr).toBe(0);
  expect(stdout.trimEnd().split("\n").length).toBeLessThan(20);
  return parseDocuments(stdout)[0];
}

const workloadsOf = (candidates) =>
  candidates.flatMap(({ workloads }) => workloads.map(({ kind, name }) => `${kind}/${name}`));
const done = (report, action) =>
  changes(report).flatMap((line) => (line.startsWith(`${action} done`) ? line.split(" ").at(-1) : []));

beforeEach(needsOutsideData);

describe("through scan, new, install and passes under the functions' own rights", () => {
  it.for(Object.keys(TRUTH))(
    "%s: what is used stays, what is idle sleeps, and a caller wakes it",
    async (application, context) => {
      await deploy(context, application);
      const { candidates, problems } = await cluster.json("scan");
      expect(problems).toEqual([]);
      for (const label of TRUTH[application]) {
        const names = [label.service, ...(label.also ?? [])];
        const found = candidates.filter(({ service, services }) =>
          [service, ...services].some((one) => names.includes(nameOf(one))),
        );
        const { state = "not listed" } =
          found.find(({ services }) => services.some((one) => nameOf(one) === label.service)) ?? found[0] ?? {};
        answers.push({ ...label, application, state });
        expect(label.truth === "used" ? ["not listed", "idle"] : ["not listed"], label.service).not.toContain(state);
      }

      const scalable = candidates.filter(({ canSleep, services }) => canSleep && services.length > 0);
      const features = [];
      for (const candidate of scalable) features.push(await draftFor(candidate));
      await cluster.install({ features, settings: { maxRemovals: 100 } });
      await cluster.pass();
      cluster.advance(25 * 60 * MINUTE);
      const swept = await cluster.pass();
      const idle = scalable.filter((one) => one.idle && one.monthlySavingWithDataLoss === undefined);
      expect(swept.problems).toEqual([]);
      expect(done(swept, "sleep").toSorted()).toEqual(workloadsOf(idle).toSorted());

      const addresses = idle.map(({ service }) => `${service.name}.${service.namespace}.svc`).join("\n");
      await cluster.apply(configMap(cluster.ns, "late", { addresses }));
      expect(done(await cluster.pass(), "wake").toSorted()).toEqual(workloadsOf(idle).toSorted());
    },
  );

  it.for(Object.entries(HIDDEN))("%s: a caller that is hard to see makes it %s", async ([name, states], context) => {
    await deploy(context, name, "hidden");
    const [candidate, ...others] = (await cluster.json("scan")).candidates;
    expect([states.split("|"), others]).toEqual([expect.arrayContaining([candidate.state]), []]);
    const draft = await draftFor(candidate);
    await cluster.install({ features: [{ ...draft, spec: { ...draft.spec, ephemeralData: "Discard" } }] });
    await cluster.pass();
    cluster.advance(25 * 60 * MINUTE);
    const swept = await cluster.pass();
    expect([swept.problems, done(swept, "sleep")]).toEqual([[], []]);
  });

  it("is seldom in doubt, and finds a fair part of what is idle", (context) => {
    context.skip(answers.length < Object.values(TRUTH).flat().length, "it needs the answers on all the applications");
    const named = (test) => answers.filter(test).map(({ application, service }) => `${application} ${service}`);
    expect(named(({ visible, state }) => visible && state === "unknown").slice(1)).toEqual([]);
    expect(named(({ truth, state }) => truth === "idle" && state === "used").slice(2)).toEqual([]);
    expect(named(({ truth, state }) => truth === "idle" && state === "idle").length).toBeGreaterThanOrEqual(7);
  });
});
