// One use of every command. It leaves a cluster with everything that Housekeeper stores.
import { gte } from "semver";
import { looseKuskCrds } from "../../../dev/control-plane/loose-crds.ts";
import * as build from "../../../dev/harness/builders.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { managerServices } from "../../support/kusk-install.ts";
import { playAddOns, scanAddOns, scanWithDoubts } from "./add-ons.ts";
import { recorder } from "./commands.ts";
import { inspectPolicy, playPolicy } from "./previews.ts";

const SYSTEM = "housekeeper-system";

const cache = (image) => [
  build.configMap("shop", "cache"),
  build.deployment("shop", "cache", { container: { image, envFrom: [{ configMapRef: { name: "cache" } }] } }),
  build.service("shop", "cache"),
];

/** Adopted, and still needed. */
export const CACHE = cache("example.test/cache:2");
/** Adopted and then removed, so that only its saved copies are left. */
export const LEGACY = [build.deployment("shop", "legacy"), build.service("shop", "legacy")];

const settings = (...more) =>
  build.configMap(SYSTEM, "housekeeper", {
    "settings.yaml": [
      "gracePeriod: 1h",
      "maxRemovals: 7",
      "sources: [{ apiVersion: v1, kind: Service, path: metadata.annotations.openapi, optional: true }]",
      ...more,
    ].join("\n"),
  });

const FILES = {
  "features/cache.yaml": build.featureOf("cache", cache("example.test/cache:1")),
  "features/legacy.yaml": build.featureOf("legacy", LEGACY),
  "features/overrides.yaml": build.feature("dashboard", {
    gracePeriod: "2h",
    images: { "kusk-gateway-dashboard": "example.test/dashboard:2" },
    replicas: { Deployment: { initial: 2, min: 1, max: 8 } },
    patches: { "Service/kusk-gateway-dashboard": { metadata: { labels: { team: "platform" } } } },
  }),
  "features/flags.yaml": build.flagService("flags", {
    configMap: "flags",
    ingress: { ingressClassName: "nginx", hosts: ["flags.example.test"] },
  }),
  "features/settings.yaml": settings("excludedSources: [{ kind: ConfigMap, namespace: shop, name: scratch }]"),
  "orders.json": build.CLOUDENTITY,
  "broken.yaml": build.UNREADABLE,
  "misspelt.json": build.definition({}, { "x-housekeeper": { features: ["dashbord"] } }),
};

const LATER_FILES = {
  "features/settings.yaml": settings(
    "excludedSources: [{ kind: ConfigMap, namespace: shop, name: scratch }, { namespace: sandbox }]",
    "removalsNeedPermit: true",
  ),
  "rendered.yaml": [build.deployment("auth", "login"), build.service("auth", "login")],
};

/**
 * Plays as much as `version` had commands for, and returns each command line's exit status and JSON keys. `whenFull`
 * is called while the cluster holds everything, with the folder that the commands run in.
 */
export async function playScenario(version, cluster, housekeeper, whenFull = async (_folder) => {}) {
  const hasAddOns = version !== "0.1.0";
  const hasPolicies = gte(version, "0.3.0");
  const cwd = folderWith({ ...FILES, ...(hasAddOns && LATER_FILES) });
  const options = { cwd, env: { KUBECONFIG: cluster.plane.admin.kubeconfig } };
  const { results, ...runners } = recorder(housekeeper, options);
  const { run } = runners;
  const print = (line) => housekeeper(line.split(" "), options);

  await cluster.addCrds(...looseKuskCrds());
  await cluster.apply(...["shop", "kusk-system", SYSTEM].map((name) => build.namespaceOf(name)));
  await cluster.kubectl("apply -f -", [...CACHE, ...LEGACY, ...managerServices().slice(1)]);
  // This comes before the unreadable definition, which makes release 0.2.0's `scan` fail.
  if (hasAddOns) await scanAddOns(cluster, run);
  const orders = build.kuskApi("shop", "orders", build.CLOUDENTITY);
  await cluster.apply(
    orders,
    build.demandFor("shop", "cache"),
    build.definitionMap("shop", "stock", build.definition({}, { "x-housekeeper": { features: ["mocking"] } })),
    build.definitionMap("shop", "scratch", build.UNREADABLE),
    build.configMap(SYSTEM, "flags", { "flags.json": '{ "flags": {} }' }),
  );
  await run(
    "validate features broken.yaml misspelt.json",
    "plan -f orders.json --check",
    "plan --bogus",
    "install --catalog kusk --print",
    "install --catalog kusk --catalog mocking -f features --registry mirror.example.test --image envoy=example.test/envoy:1",
    "adopt cache legacy",
    "adopt cache legacy --yes",
    "plan --diff",
    "enable dashboard",
    "disable cloudentity-auth",
    "auto legacy",
    "cleanup --feature legacy --skip-grace-period --yes",
  );
  if (hasAddOns) {
    await playAddOns(cluster, run, print, cwd);
    await run("new login -f rendered.yaml", "bundle orders.json --name orders -n shop");
  }
  if (hasPolicies) await playPolicy(cluster, run, print, cwd);
  await cluster.remove(orders);
  await run("reconcile");
  await whenFull(cwd);
  if (hasPolicies) await inspectPolicy(runners);
  if (hasAddOns) {
    await run("status --all-contexts", "why sessions", "why traces");
    await scanWithDoubts(cluster, run);
    await run("release policies");
    // Only a warning has a fix. Release 0.2.0 warns of the audit filter in any cluster, and later ones of this plugin.
    await cluster.apply(build.configMap("kube-system", "amazon-vpc-cni"));
  }
  await run(
    "status",
    "why cache",
    "graph",
    "doctor",
    "consolidate -n kusk-system",
    "plan --with broken.yaml",
    "cleanup --deep",
    "restore legacy",
    "release cache",
    "uninstall",
  );
  return results;
}
