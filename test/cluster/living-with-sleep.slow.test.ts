// The commands around a policy and a sleep, as people run them.
import { join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, it } from "vitest";
import { callerIn, served, sleeper } from "../../dev/harness/add-ons.ts";
import { changes, deployment, feature, featureOf, MINUTE, namespaceOf, service } from "../../dev/harness/builders.ts";
import { folderWith } from "../../dev/harness/cli.ts";
import { writeKubeconfig } from "../../dev/control-plane/kubeconfig.ts";
import { isRbac } from "../../shared/kubernetes/objects/resources.ts";
import { keyOf, withoutServerFields } from "../../shared/kubernetes/objects/object.ts";
import { useCluster } from "../support/cluster.ts";
import { cacheIn, PAST_POLICY_GRACE, POLICY_ID, previewsIn } from "../support/previews.ts";

const cluster = useCluster({ kusk: false, audit: false });
const { policy, addPreviews, counts, afterGrace, asleep, eventsIn } = previewsIn(cluster);
const fileOf = (content) => join(folderWith({ "file.yaml": content }), "file.yaml");
const flat = ({ stdout, stderr }) => (stdout + stderr).replace(/\s+/g, " ");

/** The environment of a ServiceAccount that has this ClusterRole everywhere, or in one namespace. */
async function holderOf(role, namespace?) {
  const [name, where] = [`holder-${role}`, `--namespace ${cluster.ns}`];
  await cluster.kubectl(`create serviceaccount ${name} ${where}`);
  const binding = namespace
    ? `rolebinding ${name} --namespace ${namespace}`
    : `clusterrolebinding ${cluster.ns}-${name}`;
  await cluster.kubectl(`create ${binding} --clusterrole ${role} --serviceaccount ${cluster.ns}:${name}`);
  await cluster.rbacInForce();
  const KUBECONFIG = fileOf("");
  writeKubeconfig(KUBECONFIG, {
    server: cluster.proxy.url,
    ca: cluster.plane.ca,
    token: (await cluster.kubectl(`create token ${name} ${where}`)).trim(),
  });
  return { env: { KUBECONFIG } };
}

describe("before a policy is installed", () => {
  it("scan ends with one, and plan -f shows what it would do", async () => {
    const [idle, used, kept] = await addPreviews(3);
    const requests = { requests: { cpu: "100m", memory: "1Gi" } };
    await cluster.patch(cacheIn(idle), [
      { op: "add", path: "/spec/template/spec/containers/0/resources", value: requests },
    ]);
    await cluster.apply(callerIn(used), deployment(kept, "app"));
    const written = (await cluster.cli("scan")).stdout.split("\n---\n").at(-1);
    expect(load(written).spec).toEqual({ namespaceSelector: { matchLabels: { env: cluster.ns } }, gracePeriod: "24h" });

    const result = await cluster.cli(`plan -f ${fileOf(written)}`);
    expect(result.status, flat(result)).toBe(0);
    for (const text of [
      `- sleep Deployment ${idle}/cache`,
      `asked for by ConfigMap ${used}/uses-cache`,
      `= keep Deployment ${kept}/cache it may be in use through Deployment ${kept}/app`,
      "Putting 1 add-on to sleep saves 3 pods, 300m CPU, 3072Mi memory, about $18.59 a month.",
    ])
      expect(flat(result)).toContain(text);
    expect(await counts([idle])).toEqual([3]);
  });

  it.for([
    [{}, "spec.namespaceSelector: is required"],
    [{ namespaceSelector: { env: "preview" } }, 'spec.namespaceSelector.env: unknown field "env"'],
    [{ namespaceSelector: { matchLabels: null } }, "spec.namespaceSelector.matchLabels"],
    [{ namespaceSelector: { matchLabels: { "a b": "c" } } }, "must be a label's key"],
    [{ namespaceSelector: { matchExpressions: [{ key: "env", operator: "NotIn" }] } }, "matchExpressions[0].values"],
    [{ namespaceSelector: {}, runs: ["redis"] }, 'spec.runs[0]: is no add-on that scan prints (did you mean "Redis"?)'],
  ])("%j is refused, with the field named", async ([spec, message]) => {
    for (const command of ["plan -f", "install -f"]) {
      const result = await cluster.cli(`${command} ${fileOf({ ...policy(), spec })}`);
      expect([result.status, flat(result)]).toEqual([1, expect.stringContaining(message)]);
    }
    expect(await cluster.exists(policy())).toBe(false);
  });

  it("the server refuses a policy with no selector, and keeps a null for a pass to refuse", async () => {
    const namespaces = await addPreviews(1);
    await cluster.install({ features: [policy()] });
    await cluster.remove(policy());
    await expect(cluster.apply({ ...policy(), spec: {} })).rejects.toThrow("spec.namespaceSelector: Required");
    await cluster.apply(policy({ namespaceSelector: { matchLabels: null } }));
    expect([(await afterGrace()).problems[0].reason, await counts(namespaces)]).toEqual(["InvalidPolicy", [3]]);
  });
});

describe("a sleep", () => {
  it("is explained to a viewer after its Events have gone, and so is any other workload", async () => {
    const [ns] = await asleep(1);
    await cluster.apply(deployment(cluster.ns, "app"));
    await cluster.kubectl(`delete events --all --namespace ${ns}`);
    const viewer = await holderOf("housekeeper-viewer");
    const result = await cluster.cli(`why ${ns}/cache`, viewer);
    expect(result.status, flat(result)).toBe(0);
    expect(flat(result)).toMatch(
      /is asleep. Housekeeper scaled it from 3 to 0 at 20\S+Z, for SleepPolicy\/previews. It is Unused/,
    );
    expect(flat(result)).toContain(`kubectl scale deployment cache --namespace ${ns} --replicas=3`);
    expect(flat(await cluster.cli(`why ${cluster.ns}/app`, viewer))).toContain(
      "is awake, with 1 replica. No feature or policy",
    );
    expect(flat(await cluster.cli(`why ${ns}/cahce`))).toContain('(did you mean "cache"?)');
    expect(flat(await cluster.cli("why previews"))).toMatch(/SleepPolicy\/previews Ready 1 1 0 0 0/);
  });

  it("is explained by its Event to a team that may read only its own namespace, with no advice to install", async () => {
    const [ns] = await asleep(1);
    await cluster.kubectl("create clusterrole team --verb get,list --resource deployments,events");
    const team = await holderOf("team", ns);
    expect(flat(await cluster.cli(`why ${ns}/cache`, team))).toMatch(
      /is at 0 replicas\..*scaled it from 3 to 0 .*--replicas=3/,
    );
    const status = flat(await cluster.cli("status", team));
    expect([status.includes("housekeeper install"), status.includes("ClusterRole housekeeper-viewer")]).toEqual([
      false,
      true,
    ]);
  });

  it("ends at once with wake, and comes again only after a new grace period, however often", async () => {
    const [ns] = await asleep(1);
    for (let round = 0; round < 4; round++) {
      expect(changes(await cluster.json(`wake ${ns}/cache`))).toEqual(["wake done Requested Deployment/cache"]);
      await cluster.pass();
      cluster.advance(PAST_POLICY_GRACE - 5 * MINUTE);
      await cluster.pass();
      expect(await counts([ns])).toEqual([3]);
      cluster.advance(5 * MINUTE);
      await cluster.pass();
      expect(await counts([ns])).toEqual([0]);
    }
    expect(await eventsIn(ns)).toContainEqual(
      expect.stringMatching(/^Housekeeper \(housekeeper wake on .*a person asked for it/),
    );
    expect((await cluster.json(`why ${ns}/cache`)).workloads).toMatchObject([{ state: "asleep", lastSleep: {} }]);
  });

  it("is called a sleep while it is due, and is then a saving", async () => {
    await addPreviews(1);
    await cluster.install({ features: [policy()] });
    await cluster.pass();
    for (const command of ["status", "plan", "status -o html"]) {
      const text = flat(await cluster.cli(command));
      expect(text).toMatch(/sleeps (in|at)/);
      expect(text).not.toMatch(/removal|deleted/i);
    }
    expect((await afterGrace()).policies).toMatchObject([{ name: POLICY_ID, saving: { pods: 3, loadBalancers: 0 } }]);
  });

  it("of a workload that is then replaced still ends with its count", async () => {
    const cache = cacheIn(cluster.ns);
    await cluster.apply(...served(cache));
    await cluster.install({ features: [sleeper(cache)] });
    await cluster.markAndSweep();
    const copy = withoutServerFields(await cluster.get(cache));
    await cluster.remove(cache);
    await cluster.pass();
    await cluster.apply(copy);
    expect((await cluster.pass()).warnings).toEqual([]);
    await cluster.apply(callerIn(cluster.ns));
    expect([(await cluster.pass()).problems, (await cluster.get(cache)).spec.replicas]).toEqual([[], 3]);
  });

  it.for(["feature", "policy"])("ends when its %s is taken out of Git, and the tool prunes", async (kind) => {
    const [ns] = await addPreviews(1);
    const own = kind === "policy" ? policy() : sleeper(cacheIn(ns));
    const [before, after] = [
      await cluster.json(`install --print -f ${fileOf(own)}`),
      await cluster.json("install --print"),
    ];
    await cluster.install();
    await cluster.apply(...before.items);
    await cluster.rbacInForce();
    await afterGrace();
    expect(await counts([ns])).toEqual([0]);

    const pruned = before.items.filter((one) => !after.items.map(keyOf).includes(keyOf(one)));
    const isSpared = ({ metadata }) => metadata.annotations?.["kustomize.toolkit.fluxcd.io/prune"] === "disabled";
    await cluster.apply(...after.items);
    await cluster.remove(...pruned.filter((one) => !isSpared(one)));
    await cluster.rbacInForce();
    await cluster.pass();
    expect(await counts([ns])).toEqual([3]);
    await cluster.remove(...pruned.filter(isRbac));
  });
});

it.for([true, false])(
  "a deleted namespace with a listed workload is a warning, with findCallers %s",
  async (findCallers) => {
    const ns = await cluster.freshNamespace();
    const own = sleeper(cacheIn(ns), { findCallers, mode: "Enabled" });
    await cluster.apply(...served(cacheIn(ns)));
    await cluster.install({ features: [own] });
    await cluster.pass();
    await cluster.kubectl(`delete deployments,services,roles,rolebindings --all --namespace ${ns}`);
    await cluster.remove(namespaceOf(ns));
    await cluster.patch(namespaceOf(ns), { metadata: { annotations: { emptied: "true" } } });
    const namespace = { ...(await cluster.get(namespaceOf(ns))), spec: { finalizers: [] } };
    await cluster.admin.request({ method: "PUT", path: `/api/v1/namespaces/${ns}/finalize`, body: namespace });
    await cluster.rbacInForce();

    expect(await cluster.pass()).toMatchObject({ problems: [], warnings: [{ reason: "WorkloadMissing" }] });
    for (const command of ["doctor", "install", "doctor"]) {
      const result = await cluster.cli(command);
      expect(result.status, flat(result)).toBe(0);
      expect(flat(result)).toContain(command === "doctor" ? `${ns} has been deleted` : "");
      expect(flat(result)).not.toMatch(/deploy --cluster|filter/);
    }
  },
);

it("enable --for keeps a feature until its time is up, and --wait waits for it alone", async () => {
  const [api, other] = [service(cluster.ns, "api"), deployment(cluster.ns, "other")];
  await cluster.install({ features: [featureOf("api", [api]), featureOf("other", [other], { mode: "Enabled" })] });
  expect(await cluster.json("enable api --for 2h --wait")).toMatchObject({
    status: 0,
    features: [{ name: "api", ready: true }],
  });
  const { enabledUntil } = (await cluster.get(feature("api"))).spec;
  expect(Math.round((Date.parse(enabledUntil) - Date.now()) / MINUTE)).toBe(120);
  cluster.advance(100 * MINUTE);
  await cluster.markAndSweep();
  expect(await cluster.exists(api)).toBe(true);
  cluster.advance(5 * MINUTE);
  await cluster.markAndSweep();
  expect(await cluster.exists(api)).toBe(false);

  await cluster.cli("enable api");
  expect((await cluster.get(feature("api"))).spec).not.toHaveProperty("enabledUntil");
});

it("status counts only what ran as saved, and only a person's changes as overrides", async () => {
  await cluster.install({ catalogs: ["kong"] });
  await cluster.patch(feature("opa"), { spec: { gracePeriod: "5m" } });
  await cluster.cli("enable valkey");
  await cluster.cli("auto valkey");
  await cluster.cleanup({ skipGracePeriod: true });
  const { features } = await cluster.json("status");
  const namesWith = (read) => features.filter(read).map(({ name }) => name);
  expect([namesWith(({ saving }) => saving?.pods), namesWith(({ overrides }) => overrides)]).toEqual([
    ["valkey"],
    ["opa"],
  ]);
});

it("a comment lists the feature that changes, and counts the rest", async () => {
  await cluster.install({ features: ["a", "b", "c"].map((name) => featureOf(name, [service(cluster.ns, name)])) });
  await cluster.patch(feature("b"), { spec: { mode: "Enabled" } });
  const { stdout } = await cluster.cli("plan -o markdown");
  expect([stdout.match(/^\| `\w`/gm), stdout.trim().split("\n").at(-1)]).toEqual([
    ["| `b`", "| `b`"],
    "2 other features unchanged.",
  ]);
});

it("names the catalog for a gateway's policy, a count in quotes, and an empty file", async () => {
  const plugin = {
    apiVersion: "configuration.konghq.com/v1",
    kind: "KongPlugin",
    metadata: { name: "limit" },
    plugin: "opa",
  };
  expect(flat(await cluster.cli(`plan -f ${fileOf(plugin)}`))).toContain("add --catalog kong");
  const quoted = featureOf("a", [deployment(cluster.ns, "a", { spec: { replicas: "2" } })]);
  expect(flat(await cluster.cli(`validate ${fileOf(quoted)}`))).toContain(
    "spec.resources[0].spec.replicas: must be a whole number",
  );
  const result = await cluster.cli(`install -f ${fileOf("# nothing\n")}`);
  expect([result.status, flat(result)]).toEqual([1, expect.stringContaining("file.yaml: it is empty")]);
});

it("uninstall wakes what a policy has put to sleep, and says so on the workload", async () => {
  const [ns] = await asleep(1);
  expect((await cluster.json("uninstall --yes")).problems).toEqual([]);
  expect([await counts([ns]), await eventsIn(ns)]).toEqual([
    [3],
    expect.arrayContaining([expect.stringContaining("being uninstalled")]),
  ]);
});
