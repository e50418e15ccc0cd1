import { describe, expect, it } from "vitest";
import { changes, demandFor, deployment, featureOf, listed, MINUTE, service } from "../../dev/harness/builders.ts";
import { withValue } from "../../shared/util/json.ts";
import { useCluster } from "../support/cluster.ts";
import { withIdleValkey } from "../support/idle-valkey.ts";

const cluster = useCluster({ kusk: false });
let ns, valkey;
const { client, scanned, drafted } = withIdleValkey(cluster, (made) => ({ ns, valkey } = made));

describe("new --service", () => {
  it("writes a feature that sleeps, and that a later user wakes", async () => {
    const { draft, stderr, stdout } = await drafted(`--service ${ns}/valkey`);
    expect(draft.spec).toMatchObject({ scaleToZero: [listed(valkey)], gracePeriod: "24h" });
    expect(stderr).toMatch(/Secrets are never read.*only in memory/);
    expect(await cluster.json("install -f -", { input: stdout })).toMatchObject({ status: 0, warnings: [] });
    await cluster.rbacInForce();
    await cluster.pass();
    cluster.advance(25 * 60 * MINUTE);
    const slept = await cluster.pass();
    expect([changes(slept), slept.problems]).toEqual([["sleep done Unused StatefulSet/valkey"], []]);
    expect(await scanned()).toMatchObject([{ state: "asleep", idle: false, cost: { pods: 0 } }]);
    expect((await cluster.cli("scan")).stdout).toContain("asleep  saves $36.03");
    expect((await cluster.cli("status")).stdout).toContain("sessions is unused, and still costs 20Gi storage.");
    await cluster.apply(client("late", { args: [`valkey-headless.${ns}`] }));
    expect(changes(await cluster.pass())).toEqual(["wake done Needed StatefulSet/valkey"]);
  });

  it("leaves out an application that only shares a wide Service with it", async () => {
    const labelled = (object) => withValue(object, ["spec", "template", "metadata", "labels", "team"], "shop");
    await cluster.apply(
      labelled(valkey),
      labelled(client("shop", {})),
      service(ns, "metrics", { selector: { team: "shop" } }),
    );
    expect((await drafted(`--service ${ns}/valkey`)).draft.spec.scaleToZero).toEqual([listed(valkey)]);
  });

  it("leaves the grace period alone where something points at it", async () => {
    await cluster.apply(client("shop", { args: ["valkey:6379"] }));
    const { draft, stderr } = await drafted(`--service ${ns}/valkey`);
    expect(draft.spec.gracePeriod).toBeUndefined();
    expect(stderr).toContain(`Deployment ${ns}/shop`);
    expect(draft.spec).toEqual({ scaleToZero: [listed(valkey)], findCallers: true });
  });

  it("keeps a dependency awake for as long as its user is", async () => {
    const login = client("login", { args: ["--redis=valkey:6379"] });
    await cluster.apply(login);
    const { draft } = await drafted(`--service ${ns}/valkey`);
    await cluster.install({
      features: [
        { ...draft, spec: { ...draft.spec, possibleCallers: "Ignore" } },
        featureOf("login", undefined, { scaleToZero: [listed(login)] }),
      ],
    });
    expect(changes(await cluster.markAndSweep())).toEqual([
      "sleep done Unused Deployment/login",
      "sleep done Unused StatefulSet/valkey",
    ]);
    await cluster.apply(demandFor(ns, "login"));
    expect(changes(await cluster.pass()).toSorted()).toEqual([
      "wake done Needed Deployment/login",
      "wake done Needed StatefulSet/valkey",
    ]);
  });

  it.for([
    ["NS/valkye", 1, 'did you mean "valkey"'],
    ["NS/empty", 1, "selects no Deployment or StatefulSet"],
    ["valkey", 2, "NAMESPACE/NAME"],
  ])("refuses %s", async ([address, code, words]) => {
    await cluster.apply(service(ns, "empty"));
    expect(await drafted(`--service ${address.replace("NS", ns)}`)).toMatchObject({
      status: code,
      stdout: "",
      stderr: expect.stringContaining(words),
    });
  });
});

it("`new` refuses the name of a feature that has other workloads", async () => {
  await cluster.install({ features: [featureOf("taken", [service(cluster.ns, "other")])] });
  await cluster.apply(deployment(cluster.ns, "redis"), service(cluster.ns, "redis"));
  expect(await cluster.cli(`new taken --service ${cluster.ns}/redis`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("already a feature named taken"),
  });
});
