import { describe, expect, it } from "vitest";
import { thisRelease } from "../../infra/catalog/index.ts";
import {
  AUTH_SERVICE,
  changes,
  CLOUDENTITY,
  configMap,
  deployment,
  feature,
  featureOf,
  flagService,
  kuskApi,
  namespaceOf,
  service,
} from "../support/builders.ts";
import { folderWith, housekeeper } from "../support/cli.ts";
import { eventually, useWorld } from "../support/world.ts";

const world = useWorld({ controllers: false });
const SYSTEM = "housekeeper-system";
const images = async (name) =>
  (await world.get(deployment("kusk-system", name))).spec.template.spec.containers.map(({ image }) => image);
const declared = async (name) => JSON.stringify((await world.get(feature(name))).spec);
const newer = (version, changed = {}) => ({
  ...thisRelease(),
  version,
  images: { ...thisRelease().images, ...changed },
});

describe("install", () => {
  it("previews a first install with --dry-run, and writes nothing", async () => {
    const report = await world.json("install --catalog kusk --dry-run");
    expect(report).toMatchObject({ status: 0, dryRun: true });
    expect(changes(report)).toContain("create planned Requested FeatureService/dashboard");
    expect(await world.exists(namespaceOf(SYSTEM))).toBe(false);
    expect(await world.cli("plan")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("run `housekeeper install`"),
    });
  });

  it("prints manifests with no cluster, under which a pass works", async () => {
    const printed = await housekeeper("install --catalog kusk --print");
    expect(printed.stdout).toMatch(/^# These namespaces must exist: kusk-system\n/);
    await world.apply(namespaceOf("kusk-system"));
    // The CRDs must be served before their objects can be applied.
    await eventually(() =>
      world.kubectl("apply --server-side -f -", printed.stdout).then(
        () => true,
        () => false,
      ),
    ).toBe(true);
    await world.rbacInForce();
    await world.apply(kuskApi(world.ns, "orders", CLOUDENTITY));
    expect((await world.pass()).problems).toEqual([]);
    expect(await world.exists(AUTH_SERVICE)).toBe(true);
  });

  it("installs no catalog by default, and a second run changes nothing", async () => {
    await world.cli("install");
    expect(await world.list("housekeeper.dev/v1alpha1", "FeatureService")).toEqual([]);
    await world.cli("install --catalog kusk --catalog mocking");
    expect(await world.json("install")).toMatchObject({ status: 0, changes: [] });
    expect((await world.pass()).changes.filter(({ outcome }) => outcome !== "held")).toEqual([]);
  });

  it("remembers its catalogs and flags, and keeps the settings and the user's features", async () => {
    const folder = folderWith({ "mine.yaml": featureOf("mine", [service(world.ns, "mine")]) });
    await world.cli(`install --catalog kusk -f ${folder} --registry mirror.test/hub --image envoy=own/envoy:7`, {
      env: { HOUSEKEEPER_IMAGE_KUSK_DEVPORTAL: "own/portal:7" },
    });
    await world.setSettings("gracePeriod: 1h # ours\n");
    await world.remove(feature("dashboard"), feature("developer-portal"));
    await world.cli("install");

    expect(await declared("dashboard")).toContain('"mirror.test/hub/kubeshop/kusk-gateway-dashboard:v1.2.6"');
    expect(await declared("developer-portal")).toMatch(/"own\/portal:7".*"own\/envoy:7"/);
    expect(await world.exists(feature("mine"))).toBe(true);
    expect((await world.get(configMap(SYSTEM, "housekeeper"))).data).toEqual({
      "settings.yaml": "gracePeriod: 1h # ours\n",
    });

    await world.cli("install --image envoy=");
    expect(await declared("developer-portal")).toContain('"mirror.test/hub/envoyproxy/envoy:v1.23.1"');
  });

  it("advances untouched images on an upgrade, while every operator's field stays", async () => {
    await world.install({ catalogs: ["kusk"] });
    const operators = {
      mode: "Enabled",
      gracePeriod: "1h",
      images: { "kusk-gateway-api": "own/api:1" },
      replicas: { Deployment: { initial: 2 } },
      patches: { Service: { spec: { type: "NodePort" } } },
    };
    await world.patch(feature("kusk-api"), { spec: operators });
    await world.pass();

    await world.install({
      release: newer("9.0.0", { "kusk-gateway-api": "new/api:2", "kusk-gateway-api-websocket": "new/ws:2" }),
    });
    await world.pass();
    expect(await images("kusk-gateway-api")).toEqual(["own/api:1", "new/ws:2"]);
    expect((await world.get(feature("kusk-api"))).spec).toMatchObject(operators);
  });

  it("refuses a downgrade unless forced", async () => {
    await world.install({ catalogs: ["kusk"], release: newer("9.0.0", { envoy: "new/envoy:2" }) });
    expect(await world.cli("install")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("has Housekeeper 9.0.0"),
    });
    expect(await declared("kusk-api")).toContain("new/envoy:2");
    expect((await world.cli("install --force")).status).toBe(0);
    expect(await declared("kusk-api")).not.toContain("new/envoy:2");
  });

  it("lays a file of operator's fields over a catalog's feature, and leaves a user's namesake alone", async () => {
    const mine = featureOf("dashboard", [service(world.ns, "mine")]);
    await world.install({ catalogs: ["kusk"] });
    await world.install({ features: [feature("kusk-api", { mode: "Enabled" }), mine] });
    const again = await world.install();
    expect(again.notes).toEqual([expect.stringContaining("dashboard is your own FeatureService")]);
    expect((await world.get(feature("dashboard"))).spec).toEqual(mine.spec);
    expect((await world.get(feature("kusk-api"))).spec).toMatchObject({
      mode: "Enabled",
      resources: expect.any(Array),
    });
  });

  it("refuses an invalid feature by file and line, and installs the rest", async () => {
    const bad =
      "apiVersion: housekeeper.dev/v1alpha1\nkind: FeatureService\nmetadata: { name: bad }\nspec:\n  mdoe: Enabled\n";
    const folder = folderWith({ "bad.yaml": bad, "good.yaml": feature("good", { mode: "Enabled" }) });
    const report = await world.json(`install -f ${folder}`);
    expect(report).toMatchObject({
      status: 1,
      problems: [{ subject: { file: `${folder}/bad.yaml` }, message: expect.stringMatching(/^line 5: spec.mdoe/) }],
    });
    expect([await world.exists(feature("bad")), await world.exists(feature("good"))]).toEqual([false, true]);
  });

  it("grants only the kinds and namespaces that features name, and takes a grant back with the last of them", async () => {
    await world.install({ features: [featureOf("a", [service(world.ns, "a")])] });
    const may = (verb, resource, namespace, name) => world.functionsMay({ verb, resource, namespace, name });
    expect(await may("delete", "services", world.ns)).toBe(true);
    const refused = [
      ["delete", "services", "default"],
      ["delete", "configmaps", world.ns],
      ["get", "secrets", world.ns],
      ["patch", "configmaps", SYSTEM, "housekeeper"],
      ["delete", "configmaps", SYSTEM, "housekeeper"],
      ["delete", "namespaces", undefined, world.ns],
    ];
    expect(await Promise.all(refused.map((attributes) => may(...attributes)))).toEqual(refused.map(() => false));

    await world.remove(feature("a"));
    await world.install();
    await eventually(() => may("delete", "services", world.ns)).toBe(false);
  });

  it("leaves a catalog's feature to a user who has added an object to it, and otherwise puts it back", async () => {
    await world.install({ catalogs: ["kusk"] });
    const mine = [AUTH_SERVICE, service("kusk-system", "my-authorizer")];
    await world.patch(feature("cloudentity-auth"), { spec: { resources: mine } });
    await world.patch(feature("dashboard"), { spec: { resources: [] } });
    expect((await world.install()).notes).toEqual([
      expect.stringContaining("is your own"),
      expect.stringContaining("put back"),
    ]);
    expect((await world.get(feature("cloudentity-auth"))).spec.resources).toEqual(mine);
    expect(await declared("dashboard")).toContain("StaticRoute");
  });

  it("withholds invalid settings, and someone else's role of our name", async () => {
    await world.install({ settings: { suspend: true } });
    const role = await world.apply({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "Role",
      metadata: { name: "housekeeper", namespace: world.ns },
      rules: [],
    });
    const files = [
      configMap(SYSTEM, "housekeeper", { "settings.yaml": "suspnd: true" }),
      featureOf("a", [service(world.ns, "a")]),
    ];
    const { problems } = await world.json(`install -f ${folderWith({ "all.yaml": files })}`);
    expect(problems.map(({ reason }) => reason)).toEqual(["InvalidSettings", "Refused"]);
    expect((await world.get(files[0])).data["settings.yaml"]).toBe("suspend: true\n");
    expect([await world.get(role), await world.exists({ ...role, kind: "RoleBinding" })]).toEqual([role, false]);
    await world.remove(role);
  });

  it("previews an upgrade field by field, and forgets no role while suspended", async () => {
    await world.install({ catalogs: ["kusk"] });
    const { stdout } = await world.cli("install --image envoy=own/envoy:2 --dry-run");
    expect(stdout).toContain(
      'kusk-devportal-envoy-fleet"].spec.image: "docker.io/envoyproxy/envoy:v1.23.1" -> "own/envoy:2"',
    );
    await world.install({ settings: { suspend: true } });
    expect((await world.pass()).warnings).toEqual([]);
    const asFunctions = await world.cli("install --catalog mocking", {
      env: { KUBECONFIG: world.plane.functions.kubeconfig },
    });
    expect(asFunctions.stdout).toContain("takes an administrator's rights");
  });

  it("keeps objects of the first stored form valid and patchable", async () => {
    await world.install();
    for (const object of [feature("bare"), flagService("bare", { configMap: "flags" })]) {
      await world.apply(object);
      expect((await world.patch(object, { spec: { suspend: true } })).spec).toEqual({ ...object.spec, suspend: true });
    }
  });
});

describe("uninstall", () => {
  it("previews, then removes Housekeeper and leaves every service running and released", async () => {
    await world.install({ catalogs: ["kusk"] });
    await world.apply(kuskApi(world.ns, "orders", CLOUDENTITY), flagService("flags", { configMap: "flags" }));
    await world.pass();
    const services = [AUTH_SERVICE, deployment(SYSTEM, "flags")];
    const uids = await Promise.all(services.map((object) => world.uid(object)));

    const preview = await world.json("uninstall");
    expect(changes(preview)).toContain(
      "delete planned Requested CustomResourceDefinition/featureservices.housekeeper.dev",
    );
    expect(await world.exists(feature("dashboard"))).toBe(true);

    const done = await world.json("uninstall --yes");
    expect(done.status).toBe(0);
    expect(changes(done)).toEqual(changes(preview).map((change) => change.replace("planned", "done")));
    await eventually(() => world.exists(feature("dashboard"))).toBe(false);
    expect(await Promise.all(services.map((object) => world.uid(object)))).toEqual(uids);
    expect(JSON.stringify((await world.get(AUTH_SERVICE)).metadata.labels ?? {})).not.toContain("housekeeper");
    expect((await world.get(namespaceOf(SYSTEM))).status.phase).toBe("Active");
    expect(
      await world.kubectl(
        "get roles,rolebindings,clusterroles,clusterrolebindings,validatingadmissionpolicies -A -o name",
      ),
    ).not.toContain("housekeeper");
  });

  it("removes its namespace once nothing else is in it, unless that is kept", async () => {
    const keep = (value) =>
      world.patch(namespaceOf(SYSTEM), { metadata: { labels: { "housekeeper.dev/keep": value } } });
    await world.patch(namespaceOf(SYSTEM), { metadata: { annotations: null } });
    await keep("true");
    expect(changes(await world.json("uninstall --yes"))).toContain(`keep held Kept Namespace/${SYSTEM}`);
    await keep(null);
    await world.install();
    expect((await world.json("uninstall --yes")).changes.filter(({ action }) => action === "keep")).toEqual([]);
    expect((await world.get(namespaceOf(SYSTEM))).status.phase).toBe("Terminating");
  });
});
