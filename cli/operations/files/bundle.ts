import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { bareObject, withMetadata, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { decodeText } from "../../../shared/openapi/text.ts";
import { bundleDefinition } from "./references.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { isTooLargeForYaml, LIMITS } from "../../../shared/openapi/yaml.ts";
import { readDefinitions } from "../../../shared/openapi/definition.ts";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import { LABEL } from "../../../shared/api/names.ts";
import { InputError, messageOf } from "../../../shared/util/errors.ts";
import type { JsonObject } from "../../../shared/util/json.ts";

/** A ConfigMap holds 1 MiB, with its keys. */
const MAX_DATA_BYTES = 2 ** 20 - 100;
/** `kubectl apply` keeps a copy of the object in an annotation, and all annotations together may have 256 KiB. */
const MAX_CLIENT_SIDE_BYTES = 250_000;

/** One labelled ConfigMap that holds the definition in `file`, with all the files that it refers to. */
export async function bundleAsConfigMap(
  file: string,
  name: string,
  namespace: string,
): Promise<{ configMap: KubeObject; notes: string[] }> {
  try {
    const given = decodeText(await readFile(file));
    const { definition, parts, unfollowed = [] } = (await bundleDefinition(file, given, file)) ?? {};
    const broken = unfollowed.find(({ isRemote }) => !isRemote);
    if (broken) throw new UnreadableError(broken.message);
    // JSON with no spaces fits the limits on an object where the file as it was saved may not.
    const isRewritten = Boolean(parts?.size) || isTooLargeForYaml(given);
    const text = isRewritten ? JSON.stringify(definition ?? onlyDefinitionIn(given)) : given;
    if (readDefinitions(text).length === 0)
      throw new UnreadableError("it goes with an OpenAPI definition, and is none itself");

    const key = isRewritten || /\.json$/i.test(file) ? "openapi.json" : "openapi.yaml";
    const labelled = withMetadata(bareObject(CONFIG_MAPS, name, namespace), { labels: { [LABEL.openapi]: "true" } });
    const configMap = { ...labelled, ...contentOf(key, text) };
    const isLarge = Buffer.byteLength(JSON.stringify(configMap)) > MAX_CLIENT_SIDE_BYTES;
    const advice = isLarge ? ["It is too large for a client-side apply. Use `kubectl apply --server-side`."] : [];
    return { configMap, notes: [...unfollowed.map(({ message }) => `Note: ${message}.`), ...advice] };
  } catch (error) {
    throw new InputError(`cannot bundle ${file}: ${messageOf(error)}`, { cause: error });
  }
}

function onlyDefinitionIn(text: string): unknown {
  const definitions = readDefinitions(text, { isFile: true });
  if (definitions.length > 1)
    throw new UnreadableError("it holds several definitions, and is too large for one object");
  return definitions[0]?.root;
}

function contentOf(key: string, text: string): JsonObject {
  const bytes = Buffer.from(text);
  if (bytes.length <= MAX_DATA_BYTES) return { data: { [key]: text } };
  if (bytes.length > LIMITS.characters)
    throw new UnreadableError(`it has ${bytes.length} bytes, and the limit is ${LIMITS.characters}`);
  const gzipped = gzipSync(bytes, { level: 9 });
  if (gzipped.length > MAX_DATA_BYTES)
    throw new UnreadableError(`even gzipped it has ${gzipped.length} bytes, and a ConfigMap holds 1 MiB`);
  return { binaryData: { [`${key}.gz`]: gzipped.toString("base64") } };
}
