import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { loadAll } from "js-yaml";
import { asObject, getIn, objectsIn, textOf, withValue, type JsonObject } from "../../shared/util/json.ts";
import { InputError, messageOf } from "../../shared/util/errors.ts";
import { decodeText } from "../../shared/openapi/text.ts";
import { checkExpandedSize } from "../../shared/openapi/yaml.ts";

/** Finds and merges kubeconfigs as kubectl does. The client library refuses or drops much that kubectl takes. */

export interface KubeconfigChoice {
  kubeconfig?: string;
  context?: string;
}

/** The entries that one context names, with kubectl's own keys and with absolute paths. */
export interface ContextEntries {
  name?: string;
  cluster: JsonObject;
  user: JsonObject;
}

interface KubeconfigFile {
  folder: string;
  content: JsonObject;
}

const PATH_KEYS = ["certificate-authority", "client-certificate", "client-key", "tokenFile", "token-file"];
const POD_CREDENTIALS = "/var/run/secrets/kubernetes.io/serviceaccount";

export function readContext({ kubeconfig, context }: KubeconfigChoice): ContextEntries {
  const paths = kubeconfig ? [kubeconfig] : defaultPaths();
  const files = paths.filter((path) => existsSync(path)).map(readFile);
  const name = context ?? files.map(({ content }) => content["current-context"]).find(Boolean);
  const inPod = !kubeconfig && !name && podEntries();
  if (inPod) return inPod;
  if (files.length === 0) {
    throw new InputError(`no kubeconfig at ${paths.join(" or ")}: set KUBECONFIG, or use --kubeconfig or --eks`);
  }

  const chosen = entryNamed(files, "context", name);
  const cluster = entryNamed(files, "cluster", chosen.cluster);
  if (typeof cluster.server !== "string" || cluster.server === "") {
    const known = namesOfContexts(files).join(", ") || "none";
    const cause = name ? `has no usable context ${JSON.stringify(name)}` : "has no current context";
    throw new InputError(`the kubeconfig ${paths.join(delimiter)} ${cause}; its contexts: ${known}`);
  }
  return { name: String(name), cluster, user: entryNamed(files, "user", chosen.user) };
}

export function contextNames({ kubeconfig }: KubeconfigChoice): string[] {
  const paths = kubeconfig ? [kubeconfig] : defaultPaths();
  const names = namesOfContexts(paths.filter((path) => existsSync(path)).map(readFile));
  if (names.length === 0)
    throw new InputError(`there is no context in ${paths.join(" or ")}: set KUBECONFIG, or use --kubeconfig`);
  return names.toSorted();
}

function namesOfContexts(files: readonly KubeconfigFile[]): string[] {
  return [...new Set(files.flatMap(({ content }) => objectsIn(content.contexts).map(({ name }) => String(name))))];
}

function defaultPaths(): string[] {
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  return listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
}

function readFile(path: string): KubeconfigFile {
  try {
    // With `json`, a repeated key is no error, as in kubectl.
    const text = decodeText(readFileSync(path));
    const [content] = loadAll(text, { json: true });
    checkExpandedSize(content, text);
    return { folder: dirname(resolve(path)), content: asObject(content) };
  } catch (error) {
    // The lines after the first quote the file, which holds credentials.
    throw new InputError(`cannot read the kubeconfig ${path}: ${messageOf(error).split("\n")[0]}`);
  }
}

/** The first file that has the name wins. Paths in an entry are relative to its own file. */
function entryNamed(files: readonly KubeconfigFile[], sort: "context" | "cluster" | "user", name: unknown): JsonObject {
  for (const { folder, content } of files) {
    const found = objectsIn(content[`${sort}s`]).find((entry) => entry.name === name);
    if (!found) continue;
    const entry = { ...asObject(found[sort]) };
    for (const key of PATH_KEYS) entry[key] = textOf(entry[key]) ? resolve(folder, textOf(entry[key])) : undefined;
    const command = getIn(entry, ["exec", "command"]);
    // A bare name is looked for on the PATH.
    const isPath = typeof command === "string" && /[\\/]/.test(command);
    return isPath ? withValue(entry, ["exec", "command"], resolve(folder, command)) : entry;
  }
  return {};
}

/** In a pod with no kubeconfig, kubectl uses the pod's ServiceAccount. */
function podEntries(): ContextEntries | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  const tokenFile = join(POD_CREDENTIALS, "token");
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return { cluster: { server, "certificate-authority": join(POD_CREDENTIALS, "ca.crt") }, user: { tokenFile } };
}
