// One use of every command. It leaves a cluster with everything that Housekeeper stores.
import { looseKuskCrds } from "../../../dev/control-plane/loose-crds.ts";
import * as build from "../../support/builders.ts";
import { folderWith } from "../../support/cli.ts";
import { managerServices } from "../../support/kusk-install.ts";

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
  "features/settings.yaml": build.configMap(SYSTEM, "housekeeper", {
    "settings.yaml": [
      "gracePeriod: 1h",
      "maxRemovals: 7",
      "sources: [{ apiVersion: v1, kind: Service, path: metadata.annotations.openapi, optional: true }]",
      "excludedSources: [{ kind: ConfigMap, namespace: shop, name: scratch }]",
    ].join("\n"),
  }),
  "orders.json": build.CLOUDENTITY,
  "broken.yaml": build.UNREADABLE,
  "misspelt.json": build.definition({}, { "x-housekeeper": { features: ["dashbord"] } }),
};

/** Each path to a value, such as `changes[].object.kind`. Manifests and diffs hold users' keys, and are not entered. */
function keysOf(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (typeof value !== "object" || /(^items\[]|^services\[]|\.from|\.to)$/.test(path)) return [path];
  return Object.entries(value).flatMap(([key, child]) => keysOf(child, path ? `${path}.${key}` : key));
}

/** Returns each command line's exit status and JSON keys. `whenFull` is called while the cluster holds everything. */
export async function playScenario(cluster, housekeeper, whenFull = async () => {}) {
  const options = { cwd: folderWith(FILES), env: { KUBECONFIG: cluster.plane.admin.kubeconfig } };
  const results = {};
  const run = async (...lines) => {
    for (const line of lines) {
      const { status, stdout } = await housekeeper([...line.split(" "), "-o", "json"], options);
      const keys = [...(results[line]?.keys ?? []), ...keysOf(JSON.parse(stdout || "{}"))];
      results[line] = { status, keys: [...new Set(keys)].toSorted() };
    }
  };

  await cluster.addCrds(...looseKuskCrds());
  await cluster.apply(...["shop", "kusk-system", SYSTEM].map((name) => build.namespaceOf(name)));
  await cluster.kubectl("apply -f -", [...CACHE, ...LEGACY, ...managerServices().slice(1)]);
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
  await cluster.remove(orders);
  await run("reconcile");
  await whenFull();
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

/** Each command with each of its flags, as `--help` lists them. */
export async function flagsOf(housekeeper) {
  const help = async (...command) => (await housekeeper([...command, "--help"])).stdout.split("\nExamples:")[0];
  const commands = [...(await help()).matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  const flags = {};
  for (const name of commands.filter((one) => one !== "help")) {
    flags[name] = (await help(name)).match(/(?<=^ {2})(-\w, )?--[\w-]+( <[^>]+>)?/gm).toSorted();
  }
  return flags;
}
