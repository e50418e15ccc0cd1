import { crdOf, custom } from "../../dev/harness/builders.ts";
import { until } from "../../dev/harness/until.ts";

/** Adds a kind that not even an administrator can list, as its conversion webhook is down. Returns the way to remove it. */
export async function addUnlistableKind(cluster, namespace) {
  const crd = crdOf("Relic", "relics");
  const [stored] = crd.spec.versions;
  const relic = custom("Relic", namespace, "old");
  await cluster.addCrds(crd);
  await cluster.apply(relic);
  const webhook = { conversionReviewVersions: ["v1"], clientConfig: { url: "https://127.0.0.1:1/convert" } };
  const versions = [stored, { ...stored, name: "v2", storage: false }];
  await cluster.apply({ ...crd, spec: { ...crd.spec, versions, conversion: { strategy: "Webhook", webhook } } });
  await until(async () => (await cluster.kubectl("api-resources --api-group example.test")).includes("/v2"));
  return async () => {
    await cluster.apply(crd);
    await cluster.removeCrd(crd.metadata.name);
  };
}
