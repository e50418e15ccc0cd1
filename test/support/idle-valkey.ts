import { beforeEach } from "vitest";
import { configMap, deployment, service, statefulSet } from "../../dev/harness/builders.ts";
import { withMetadata } from "../../shared/kubernetes/objects/object.ts";
import { parseDocuments } from "../../shared/openapi/yaml.ts";
import { DATA_CLAIM, DATA_MOUNT } from "../../dev/harness/add-ons.ts";

/** Each test begins with a Valkey that Helm installed, and that nothing calls. */
export function withIdleValkey(cluster, onReady) {
  let ns, valkey;
  const ofRelease = (object, chart = "valkey-1.0.0") =>
    withMetadata(object, {
      labels: { "helm.sh/chart": chart },
      annotations: { "meta.helm.sh/release-name": "sessions", "meta.helm.sh/release-namespace": ns },
    });
  const client = (name, container) => deployment(ns, name, { container });
  const scanned = async (more = "") => (await cluster.json(`scan ${more}`.trim())).candidates;
  const drafted = async (args) => {
    const result = await cluster.cli(`new sessions ${args}`);
    return { ...result, draft: result.stdout && parseDocuments(result.stdout)[0] };
  };

  beforeEach(async () => {
    ({ ns } = cluster);
    const container = {
      image: "mirror.example.test:5000/hub/valkey/valkey:9@sha256:" + "0".repeat(64),
      resources: { requests: { cpu: "500m", memory: "1Gi" } },
      volumeMounts: [DATA_MOUNT],
    };
    valkey = ofRelease(
      statefulSet(ns, "valkey", { container, spec: { replicas: 2, volumeClaimTemplates: [DATA_CLAIM] } }),
    );
    await cluster.apply(
      valkey,
      ofRelease(service(ns, "valkey")),
      ofRelease(service(ns, "valkey-headless", { clusterIP: "None", selector: { app: "valkey" } })),
    );
    await cluster.apply(
      ofRelease(configMap(ns, "valkey-scripts", { "ping.sh": `valkey-cli -h valkey.${ns}.svc ping` })),
    );
    onReady({ ns, valkey });
  });
  return { ofRelease, client, scanned, drafted };
}
