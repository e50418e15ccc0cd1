// What release 0.3.0 added: a policy over preview namespaces, and callers that are remembered after they let go.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromSecret, served, sleepPolicy, withVariables } from "../../../dev/harness/add-ons.ts";
import { deployment, namespaceOf, statefulSet } from "../../../dev/harness/builders.ts";
import { startPrometheus } from "../../../dev/local-prometheus/index.ts";
import { running } from "./add-ons.ts";

export const POLICY = sleepPolicy("previews", "preview", { gracePeriod: "2h" });
export const SLEEP_NOW = "cleanup --feature SleepPolicy/previews --skip-grace-period --yes";

const opa = (namespace, replicas) => deployment(namespace, "opa", running("openpolicyagent/opa:1", replicas));
const memcached = (namespace, replicas) => deployment(namespace, "memcached", running("memcached:1", replicas));

function valkeyWithVolume(namespace, replicas) {
  const { container, spec } = running("valkey/valkey:9", replicas);
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return statefulSet(namespace, "valkey", {
    container: { ...container, volumeMounts: [{ name: "data", mountPath: "/data" }] },
    spec: { ...spec, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] },
  });
}

/** The caller of `moved` took the address into a Secret. That of `dropped` only let go of it. */
export const PREVIEWS = {
  idle: memcached("preview-1", 2),
  durable: valkeyWithVolume("preview-2", 3),
  moved: opa("preview-3", 2),
  dropped: memcached("preview-4", 5),
};
/** The same two cases, each under a feature that has its namespace's name. */
export const FEATURED = { moved: opa("rules", 3), dropped: memcached("lookups", 2) };
/** A sleep loses its data. So it is only in stored state, and in no step that today's code plays. */
export const VOLATILE = deployment("preview-5", "valkey", running("valkey/valkey:9", 4));

const clientOf = ({ metadata }, variables) => withVariables("shop", `uses-${metadata.namespace}`, variables);

/** One Deployment in another namespace, in three states. No name in the last hints at the add-on. */
export const client = {
  calling: (addOn) => clientOf(addOn, { ADDRESS: `${addOn.metadata.name}.${addOn.metadata.namespace}.svc:80` }),
  silent: (addOn) => clientOf(addOn, { MODE: "alone" }),
  secretive: (addOn) => clientOf(addOn, { UPSTREAM: fromSecret("wiring", "upstream") }),
};

export async function addAddOns(cluster, workloads, labels = {}) {
  for (const workload of workloads)
    await cluster.apply(namespaceOf(workload.metadata.namespace, labels), ...served(workload));
}

export const addPreviews = (cluster, ...more) =>
  addAddOns(cluster, [...Object.values(PREVIEWS), ...more], POLICY.spec.namespaceSelector.matchLabels);

export const addCallers = (cluster, { moved, dropped }) =>
  cluster.apply(client.calling(moved), client.calling(dropped));

export const hideCallers = (cluster, { moved, dropped }) =>
  cluster.apply(client.secretive(moved), client.silent(dropped));

/** Leaves two previews asleep. The next pass finds four add-ons whose callers have let go. */
export async function playPolicy(cluster, run, print, folder) {
  await addPreviews(cluster);
  await addAddOns(cluster, Object.values(FEATURED));
  await run("scan --read-secrets");
  for (const addOns of [PREVIEWS, FEATURED]) await addCallers(cluster, addOns);
  writeFileSync(join(folder, "previews.yaml"), JSON.stringify(POLICY));
  for (const { namespace, name } of Object.values(FEATURED).map(({ metadata }) => metadata)) {
    const { stdout } = await print(`new ${namespace} --service ${namespace}/${name}`);
    writeFileSync(join(folder, `${namespace}.yaml`), stdout);
  }
  await run(
    "validate previews.yaml",
    "plan -f previews.yaml",
    "install -f previews.yaml -f rules.yaml -f lookups.yaml",
    "reconcile",
    SLEEP_NOW,
  );
  for (const addOns of [PREVIEWS, FEATURED]) await hideCallers(cluster, addOns);
}

/** Goes on from `playPolicy` and a pass. */
export async function inspectPolicy({ run, runWith, runUntilLine }) {
  await run("why SleepPolicy/previews", "why preview-1/memcached", "why preview-3/opa", "why rules");
  // With no series it finds the traffic unknown, and still prints its queries.
  const prometheus = await startPrometheus({});
  await runWith(
    { HOUSEKEEPER_PROMETHEUS: prometheus.url },
    "scan -n preview-3 --window 1d",
    "new rules --service rules/opa --window 1d",
  ).finally(prometheus.stop);
  await run("wake preview-1/memcached --dry-run", "wake preview-1/memcached", "wake preview-1/missing", "wake bogus");
  await runUntilLine("watch");
  await run("watch --listen bogus");
}
