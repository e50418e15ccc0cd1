import { groupKindOf, withoutServerFields, type KubeObject } from "../kubernetes/objects/object.ts";
import { asObject, isObject, nestedObjects, objectsIn, type JsonObject } from "../util/json.ts";
import { containersOf } from "../kubernetes/objects/workloads.ts";

/** Charts render manifests for one run of Helm or kubectl. This changes what would go wrong if applied again and again. */
export function normalised(resource: KubeObject): KubeObject {
  const manifest = structuredClone(withoutServerFields(resource));
  // Its controller would delete the finished Job, and the next pass would run it again.
  if (groupKindOf(manifest) === "batch/Job") Reflect.deleteProperty(asObject(manifest.spec), "ttlSecondsAfterFinished");
  for (const container of containersOf(manifest)) {
    if (Array.isArray(container.env)) container.env = withoutRepeats(objectsIn(container.env), container.env);
  }
  const clients = nestedObjects(manifest).map(({ clientConfig }) => asObject(clientConfig));
  for (const client of manifest.kind === "APIService" ? [asObject(manifest.spec)] : clients) {
    // An injector fills this in, and we would put the placeholder back.
    if (isPlaceholderBundle(client.caBundle)) Reflect.deleteProperty(client, "caBundle");
  }
  return manifest;
}

function isPlaceholderBundle(value: unknown): boolean {
  return typeof value === "string" && !Buffer.from(value, "base64").includes("-----BEGIN");
}

/**
 * Server-side apply refuses a variable that is named twice. The last one wins in the container, so the others can go,
 * unless some value refers to the name as `$(NAME)`.
 */
function withoutRepeats(variables: JsonObject[], original: unknown[]): unknown[] {
  const isReferredTo = (name: unknown): boolean =>
    variables.some(({ value }) => String(value).includes(`$(${String(name)})`));
  const isOverridden = (variable: JsonObject): boolean =>
    variables.findLast(({ name }) => name === variable.name) !== variable && !isReferredTo(variable.name);
  return original.filter((item) => !isObject(item) || !isOverridden(item));
}
