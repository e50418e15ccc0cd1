// The README's first five minutes: `scan`, `new --service`, `install`, and two of three add-ons put to sleep.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { AS_A_CACHE } from "../../../dev/harness/add-ons.ts";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { deployment, namespaceOf, service, statefulSet } from "../../../dev/harness/builders.ts";
import { addUnlistableKind } from "../../support/unlistable.ts";

export const running = (image, replicas, args?) => ({
  container: { image, args, resources: { requests: { cpu: "500m", memory: "1Gi" } } },
  spec: { replicas },
});

/** By feature. Each is alone in its namespace, since a neighbour might be a caller that cannot be seen. */
export const ADD_ONS = {
  sessions: withMetadata(statefulSet("ratelimit", "valkey", running("valkey/valkey:9", 3, AS_A_CACHE)), {
    annotations: { "meta.helm.sh/release-name": "valkey", "meta.helm.sh/release-namespace": "ratelimit" },
  }),
  policies: deployment("authz", "opa", running("openpolicyagent/opa:1", 2)),
  traces: deployment("tracing", "collector", running("otel/opentelemetry-collector:0.120.0", 4)),
};

/** A Deployment that has an add-on's address in a variable. */
export function callerOf(feature) {
  const { namespace, name } = ADD_ONS[feature].metadata;
  const env = [{ name: "ADDRESS", value: `${name}.${namespace}.svc:80` }];
  return deployment("shop", `uses-${feature}`, { container: { env } });
}

export async function scanAddOns(cluster, run) {
  for (const workload of Object.values(ADD_ONS)) {
    const { namespace, name } = workload.metadata;
    await cluster.apply(namespaceOf(namespace), workload, service(namespace, name));
  }
  await cluster.apply(callerOf("traces"));
  await run("scan --price cpu=20", "scan --price bogus=1");
}

/** Leaves what `new` printed for each feature in `folder`, as `FEATURE.yaml`. */
export async function playAddOns(cluster, run, print, folder) {
  await run("new sessions", "new sessions --service ratelimit/missing");
  for (const [feature, { metadata }] of Object.entries(ADD_ONS)) {
    const line = `new ${feature} --service ${metadata.namespace}/${metadata.name}`;
    await run(line);
    writeFileSync(join(folder, `${feature}.yaml`), (await print(line)).stdout);
  }
  await run(
    "install -f sessions.yaml -f policies.yaml -f traces.yaml",
    "cleanup --feature sessions --feature policies --skip-grace-period --yes",
  );
}

/** Any release finds a problem and a caution here, and so prints their keys. */
export async function scanWithDoubts(cluster, run) {
  const removeKind = await addUnlistableKind(cluster, "shop");
  const keep = (value) => cluster.patch(ADD_ONS.traces, { metadata: { labels: { "housekeeper.dev/keep": value } } });
  await Promise.all([keep("true"), cluster.remove(callerOf("traces"))]);
  await run("scan");
  await Promise.all([removeKind(), keep(null), cluster.apply(callerOf("traces"))]);
}
