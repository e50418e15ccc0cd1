import compare from "semver/functions/compare.js";
import valid from "semver/functions/valid.js";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { customResourceDefinitions } from "../../../infra/crds/index.ts";
import { LABEL } from "../../../shared/api/names.ts";
import { VERSION } from "../../../shared/api/version.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { withMetadata, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { CRDS } from "../../../shared/kubernetes/objects/resources.ts";
import { asObject } from "../../../shared/util/json.ts";
/** The CRDs as the chart has them. Their label tells the chart's from those of `install`, and gives their release. */
export function chartCrds(): KubeObject[] {
  const annotations = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
  };
  return customResourceDefinitions().map((crd) =>
    withMetadata(crd, { labels: { [LABEL.chart]: VERSION }, annotations }),
  );
}

/** Helm installs the files in `crds/` once, and never upgrades them. So the chart's pod does, if theirs is an older release. */
export async function upgradeChartCrds(client: Client): Promise<void> {
  for (const crd of chartCrds()) {
    const live = await client.get(CRDS, crd.metadata);
    const release = valid(live?.metadata.labels?.[LABEL.chart]);
    if (live && release && compare(release, VERSION) < 0)
      await retryOnConflict(client, CRDS, live, (read) =>
        client.patch(CRDS, read, { metadata: crd.metadata, spec: asObject(crd.spec) }),
      );
  }
}
