// An add-on in `shop`, and objects of another team that may hide its address.
import { redis, sleepPolicy, withVariables } from "../../../dev/harness/add-ons.ts";
import { configMap, custom, deployment, namespaceOf } from "../../../dev/harness/builders.ts";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { previewOf } from "../../support/verdicts.ts";

export const CACHE = redis("shop");
export const HOST = "cache.shop.svc";
export const app = (variables, namespace = "team") => withVariables(namespace, "app", variables);
export const appWith = (container, pod = {}) => deployment("team", "app", { container, pod });
export const thing = (spec) => custom("Thing", "team", "thing", spec);
export const file = (text, namespace = "team") => configMap(namespace, "file", { "app.conf": text });
export const binary = (bytes, namespace = "team") => ({
  ...configMap(namespace, "binary", {}),
  binaryData: { file: bytes.toString("base64") },
});
export const annotated = (object, annotations) => {
  const { template } = object.spec;
  return { ...object, spec: { ...object.spec, template: withMetadata(template, { annotations }) } };
};
export const WHOLE = { envFrom: [{ secretRef: { name: "app" } }] };
export const mountingSecret = (name) => ({ volumes: [{ name, secret: { secretName: name } }] });

/** The namespaces whose add-on a policy over all of them would put to sleep. */
export async function sleepingIn(namespaces, objects) {
  const labelled = namespaces.map((name) => namespaceOf(name, { env: "preview" }));
  const { report } = await previewOf([sleepPolicy("previews", "preview"), ...labelled, ...objects]);
  return report.changes.flatMap(({ action, object }) => (action === "sleep" ? object.namespace : []));
}
