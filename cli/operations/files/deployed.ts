import { gzipSync } from "node:zlib";
import type { Contents } from "./contents.ts";
import { isOurs } from "../../../shared/features/ownership.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeObject, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { readDefinitions } from "../../../shared/openapi/definition.ts";
import { UnreadableError } from "../../../shared/openapi/document/unreadable.ts";
import { isTooLargeForYaml } from "../../../shared/openapi/yaml.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { definitionSources, type BareDefinition } from "../../../shared/reading/definition-sources.ts";
import { getOrInsert, mapInParallel } from "../../../shared/util/collections.ts";
import { digest, getIn, isObject, withValue } from "../../../shared/util/json.ts";

/** A plain file names no object. Laid over the cluster as a new definition, it would ask for everything a second time. */

interface Outline {
  title: unknown;
  operations: ReadonlySet<string>;
  /** Of what it says, however it is written. */
  content: string;
}

/** A definition as an object in the cluster holds it. */
interface Deployed extends Outline {
  object: KubeObject;
  path: string[];
}

/** Puts each plain definition in place of the deployed one that it is a version of. `namespace` narrows the search. */
export async function overDeployed(
  client: Client,
  contents: Contents,
  namespace?: string,
): Promise<{ contents: Contents; notes: string[] }> {
  const files = contents.definitions.flatMap((file) => {
    const outline = "text" in file ? outlineOf(file.text, true) : undefined;
    return outline && "text" in file ? { file, text: file.text, ...outline } : [];
  });
  if (files.length === 0) return { contents, notes: [] };
  const given = new Set(contents.objects.map(keyOf));
  const deployed = (await deployedLike(client, files, namespace)).filter(({ object }) => !given.has(keyOf(object)));
  const pairs = files.flatMap((file) => deployed.map((one) => ({ file, one, likeness: likenessOf(file, one) })));

  // Each deployed definition goes to the file most like it. A file goes to all that are equally like it, as copies are.
  const [best, taken] = [new Map<BareDefinition, number>(), new Set<Deployed>()];
  const [objects, notes] = [new Map<string, KubeObject>(), new Array<string>()];
  for (const { file, one, likeness } of pairs
    .filter((pair) => pair.likeness > 0)
    .toSorted((a, b) => b.likeness - a.likeness)) {
    if (taken.has(one) || likeness < getOrInsert(best, file.file, () => likeness)) continue;
    taken.add(one);
    if (file.content === one.content) continue;
    objects.set(keyOf(one.object), withDefinition(objects.get(keyOf(one.object)) ?? one.object, one.path, file.text));
    notes.push(`${file.file.file} is taken for a new version of the definition in ${describeObject(one.object)}.`);
  }
  const definitions = contents.definitions.filter((file) => !best.has(file));
  return { contents: { ...contents, definitions, objects: [...contents.objects, ...objects.values()] }, notes };
}

function outlineOf(text: string, isFile: boolean): Outline | undefined {
  try {
    const definitions = readDefinitions(text, { isFile });
    const operations = new Set(definitions.flatMap((one) => one.operations.map(({ name }) => name)));
    const content = digest(definitions.map(({ root }) => root));
    return definitions[0] && { title: getIn(definitions[0].root, ["info", "title"]), operations, content };
  } catch (error) {
    if (error instanceof UnreadableError) return undefined;
    throw error;
  }
}

/** 0 for two different APIs. Many share a title such as "API", and many have `GET /health`, so neither alone is enough. */
function likenessOf(a: Outline, b: Outline): number {
  if (a.content === b.content) return 3;
  const shared = [...a.operations].filter((name) => b.operations.has(name)).length;
  const overlap = shared / (a.operations.size + b.operations.size - shared || 1);
  if (a.title !== undefined && a.title === b.title)
    return shared > 0 || a.operations.size * b.operations.size <= 1 ? 1 + overlap : 0;
  return shared > 1 && overlap > 0.5 ? overlap : 0;
}

/** A list that fails is reported by the pass that follows. */
async function deployedLike(
  client: Client,
  files: readonly Outline[],
  namespace: string | undefined,
): Promise<Deployed[]> {
  const reader = new ClusterReader(client);
  const { settings } = await observeConfiguration(reader);
  const listings = await mapInParallel(definitionSources(settings), (source) =>
    reader.list({ type: source.type, labels: source.labels, namespace, large: true }, (object) =>
      (isOurs(object) ? [] : source.definitionsIn(object)).flatMap((raw): Deployed | [] => {
        const outline = "text" in raw ? outlineOf(raw.text, false) : undefined;
        return outline && raw.path && files.some((file) => likenessOf(file, outline) > 0)
          ? { ...outline, object, path: raw.path }
          : [];
      }),
    ),
  );
  return listings.flatMap(({ items }) => items.flat());
}

/** In the form in which the object holds it. */
function withDefinition(object: KubeObject, path: string[], given: string): KubeObject {
  const text = isTooLargeForYaml(given) ? JSON.stringify(readDefinitions(given, { isFile: true })[0]?.root) : given;
  if (isObject(getIn(object, path))) return withValue(object, path, readDefinitions(given, { isFile: true })[0]?.root);
  if (path[0] !== "binaryData") return withValue(object, path, text);
  return withValue(
    object,
    path,
    (/\.gz$/i.test(path[1] ?? "") ? gzipSync(text) : Buffer.from(text)).toString("base64"),
  );
}
