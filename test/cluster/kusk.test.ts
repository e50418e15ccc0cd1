import { describe, expect, it } from "vitest";
import {
  AUTH_SERVICE,
  changes,
  CLOUDENTITY,
  definition,
  definitionMap,
  demands,
  deployment,
  feature,
  kuskApi,
  MINUTE,
  service,
} from "../support/builders.ts";
import { needsOutsideData, outsideText } from "../support/outside-data.ts";
import { useWorld } from "../support/world.ts";

const world = useWorld({ controllers: false });
const KUSK = "gateway.kusk.io/v1alpha1";
const PRIVATE_FLEET = { name: "kusk-gateway-private-envoy-fleet", namespace: "kusk-system" };
const PORTAL_FLEET = { name: "kusk-devportal-envoy-fleet", namespace: "kusk-system" };
const NONE = { "cloudentity-auth": "Unused", dashboard: "Unused", "developer-portal": "Unused", "kusk-api": "Unused" };

const asking = (...features) => kuskApi(world.ns, "asks", definition({}, { "x-housekeeper": { features } }));
const route = (fleet) => ({
  apiVersion: KUSK,
  kind: "StaticRoute",
  metadata: { name: "site", namespace: world.ns },
  spec: { fleet, upstream: { service: { name: "site", namespace: world.ns, port: 80 } } },
});
const ours = async () => {
  const kinds = [
    ["v1", "Service"],
    ["v1", "ServiceAccount"],
    ["apps/v1", "Deployment"],
    [KUSK, "API"],
    [KUSK, "StaticRoute"],
    [KUSK, "EnvoyFleet"],
  ];
  const lists = await Promise.all(
    kinds.map(([apiVersion, kind]) => world.list(apiVersion, kind, "kusk-system", "housekeeper.dev/feature")),
  );
  return lists.flat().map(({ kind, metadata }) => `${kind}/${metadata.name}`);
};

describe("the kusk catalog", () => {
  it("brings the auth Service for Kusk's own example and takes it away, through the CLI as the functions' user", async (context) => {
    needsOutsideData(context);
    expect((await world.cli("install --catalog kusk")).status).toBe(0);
    await world.rbacInForce();
    const core = await world.apply(service("kusk-system", "kusk-gateway-xds-service"));
    const example = kuskApi(
      world.ns,
      "example",
      outsideText("kusk/definitions/examples__auth__cloudentity__example-1__api.yaml"),
    );
    const asFunctions = { env: { KUBECONFIG: world.plane.functions.kubeconfig } };

    await world.apply(example);
    const installed = await world.json("reconcile", asFunctions);
    expect(installed).toMatchObject({ status: 0, dryRun: false, problems: [], warnings: [] });
    expect(changes(installed)).toEqual(["create done Needed Service/kusk-gateway-auth-service"]);
    const source = { group: "gateway.kusk.io", kind: "API", namespace: world.ns, name: "example" };
    expect(installed.features[0]).toMatchObject({
      neededByCount: 2,
      neededBy: [
        { source, at: "GET /" },
        { source, at: "GET /uuid" },
      ],
    });
    expect((await world.get(AUTH_SERVICE)).spec.ports).toMatchObject([
      { name: "auth", port: 19000, targetPort: "auth" },
    ]);

    await world.remove(example);
    expect(changes(await world.json("reconcile", asFunctions))).toEqual([
      "mark done Unused Service/kusk-gateway-auth-service",
    ]);
    expect(changes(await world.json("cleanup --skip-grace-period", asFunctions))).toEqual([
      "delete planned Unused Service/kusk-gateway-auth-service",
    ]);
    expect(await world.exists(AUTH_SERVICE)).toBe(true);
    expect((await world.json("cleanup --skip-grace-period --yes", asFunctions)).status).toBe(0);
    expect(await world.exists(AUTH_SERVICE)).toBe(false);
    expect(await world.get(core)).toEqual(core);
  });

  it("makes no write at all in a second pass, with everything installed", async () => {
    await world.install({ catalogs: ["kusk"] });
    await world.apply(kuskApi(world.ns, "orders", CLOUDENTITY), asking("dashboard", "developer-portal"));
    expect(await world.writesDuring(() => world.pass())).toContain("patch services/kusk-gateway-auth-service");
    expect(await ours()).toHaveLength(14);

    expect(await world.writesDuring(async () => expect((await world.pass()).changes).toEqual([]))).toEqual([]);
  });

  it("installs kusk-api before the dashboard, and removes it after, although their objects name its fleet", async () => {
    await world.install({ catalogs: ["kusk"] });
    await world.apply(asking("dashboard"));
    const installed = await world.pass();
    expect(installed.problems).toEqual([]);
    expect([...new Set(installed.changes.map((change) => change.feature))]).toEqual(["kusk-api", "dashboard"]);

    await world.remove(asking());
    const removed = await world.markAndSweep();
    expect(demands(removed)).toEqual(NONE);
    expect([...new Set(removed.changes.map((change) => change.feature))]).toEqual(["dashboard", "kusk-api"]);
    expect(await ours()).toEqual([]);
    expect(await world.record()).toEqual({ version: 1, places: [], marks: {} });
    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRole",
      metadata: { name: "kusk-gateway-api" },
    };
    expect(await world.exists(role)).toBe(true);
  });

  it.each([
    ["an API on the private fleet", () => kuskApi(world.ns, "a", definition(), { fleet: PRIVATE_FLEET }), ["kusk-api"]],
    ["a route on the private fleet", () => route(PRIVATE_FLEET), ["kusk-api"]],
    ["a route on another fleet", () => route({ ...PRIVATE_FLEET, namespace: "elsewhere" }), []],
    ["a route on the portal's fleet", () => route(PORTAL_FLEET), ["kusk-api", "developer-portal"]],
    [
      "an API on the portal's fleet",
      () => kuskApi(world.ns, "a", definition(), { fleet: PORTAL_FLEET }),
      ["kusk-api", "developer-portal"],
    ],
    [
      "the portal policy",
      () => kuskApi(world.ns, "a", definition({}, { "x-kusk": { dev_portal: { enabled: true } } })),
      ["kusk-api", "developer-portal"],
    ],
    [
      "the portal policy switched off",
      () => kuskApi(world.ns, "a", definition({}, { "x-kusk": { dev_portal: { enabled: false } } })),
      [],
    ],
    ["a labelled ConfigMap", () => definitionMap(world.ns, "a", CLOUDENTITY), ["cloudentity-auth"]],
  ])("judges %s", async (_, source, needed) => {
    await world.install({ catalogs: ["kusk"] });
    await world.apply(source());
    const report = await world.pass({ dryRun: true });
    expect(demands(report)).toEqual({ ...NONE, ...Object.fromEntries(needed.map((name) => [name, "Needed"])) });
  });

  it("gives the portal a ClusterIP fleet unless the operator says otherwise", async () => {
    await world.install({ catalogs: ["kusk"] });
    await world.apply(asking("developer-portal"));
    await world.pass();
    const fleet = { apiVersion: KUSK, kind: "EnvoyFleet", metadata: PORTAL_FLEET };
    expect((await world.get(fleet)).spec.service.type).toBe("ClusterIP");

    await world.patch(feature("developer-portal"), {
      spec: { patches: { EnvoyFleet: { spec: { service: { type: "LoadBalancer" } } } } },
    });
    await world.pass();
    expect((await world.get(fleet)).spec.service).toMatchObject({
      type: "LoadBalancer",
      ports: [{ port: 80 }, { port: 443 }],
    });
  });

  it("does not count an API that is being deleted", async () => {
    await world.install({ catalogs: ["kusk"] });
    const api = await world.apply(kuskApi(world.ns, "orders", CLOUDENTITY));
    await world.patch(api, { metadata: { finalizers: ["gateway.kusk.io/apifinalizer"] } });
    expect(demands(await world.pass({ dryRun: true }))["cloudentity-auth"]).toBe("Needed");
    await world.remove(api);
    expect(demands(await world.pass({ dryRun: true }))).toEqual(NONE);
    await world.patch(api, { metadata: { finalizers: null } });
  });

  it.each([
    ["every FeatureService", () => world.kubectl("delete featureservices --all")],
    ["the CRD", () => world.removeCrd("featureservices.housekeeper.dev")],
  ])("removes no service when %s is deleted, until a manual cleanup", async (_, lose) => {
    await world.install({ catalogs: ["kusk"], settings: { gracePeriod: "0s" } });
    await world.apply(kuskApi(world.ns, "orders", CLOUDENTITY), asking("dashboard"));
    await world.pass();
    const before = await ours();
    expect(before).toContain("Deployment/kusk-gateway-dashboard");

    await lose();
    await world.pass();
    world.advance(600 * MINUTE);
    const report = await world.pass();
    expect(await ours()).toEqual(before);
    expect(report.changes.map(({ action, reason }) => `${action} ${reason}`)).toEqual(
      before.map(() => "keep Orphaned"),
    );

    await world.cleanup({ features: ["dashboard"] });
    expect(await world.exists(deployment("kusk-system", "kusk-gateway-dashboard"))).toBe(false);
    expect(await world.exists(AUTH_SERVICE)).toBe(true);
  });

  it("shows demand, readiness and the time of removal in kubectl's columns", async () => {
    await world.install({ catalogs: ["kusk"] });
    const api = await world.apply(kuskApi(world.ns, "orders", CLOUDENTITY));
    await world.pass();
    const needed = await world.kubectl("get featureservices -o wide");
    expect(needed).toMatch(/NAME +MODE +NEEDED +BY +READY +STATE +REMOVE-AT +AGE +SUSPEND +WHY/);
    expect(needed).toMatch(
      /cloudentity-auth +True +1 +True +Ready .* asked for by API test-\d+\/orders \(GET \/orders\)/,
    );

    await world.remove(api);
    await world.pass();
    expect(await world.kubectl("get featureservice cloudentity-auth")).toMatch(
      /False +0 +True +Ready +\d{4}-\d\d-\d\dT/,
    );
  });
});
