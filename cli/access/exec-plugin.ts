import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { text } from "node:stream/consumers";
import { asArray, asObject, getIn, objectsIn, type JsonObject } from "../../shared/util/json.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { parseDocuments } from "../../shared/openapi/yaml.ts";

export interface PluginCredential {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt: number;
}

const CLUSTER_EXTENSION = "client.authentication.k8s.io/exec";

/** Runs a kubeconfig's `exec` plugin under kubectl's protocol. It has our stderr, and our terminal if there is one. */
export async function runExecPlugin(
  exec: JsonObject,
  cluster: JsonObject,
  ca: Buffer | undefined,
): Promise<PluginCredential> {
  const command = String(exec.command);
  const interactive = exec.interactiveMode !== "Never" && isatty(0);
  if (exec.interactiveMode === "Always" && !interactive)
    throw new Error(`the credential plugin ${command} needs a terminal`);
  const info = {
    apiVersion: exec.apiVersion,
    kind: "ExecCredential",
    spec: { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster, ca) : undefined },
  };
  const variables = Object.fromEntries(
    objectsIn(exec.env).map(({ name, value = "" }) => [String(name), String(value)]),
  );
  const child = spawn(command, asArray(exec.args).map(String), {
    env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(info) },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  // A plugin that hangs must not outlive the command that has given up on it.
  const stop = (): void => void child.kill();
  process.once("exit", stop);
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, "close")])
    .catch((error: unknown) => {
      const hint = typeof exec.installHint === "string" ? `\n${exec.installHint}` : "";
      throw new Error(`cannot run the credential plugin ${command}: ${messageOf(error)}${hint}`);
    })
    .finally(() => process.off("exit", stop));
  if (status !== 0) throw new Error(`the credential plugin ${command} failed; its own message is above`);
  return credentialIn(output, command);
}

function clusterInfo(cluster: JsonObject, ca: Buffer | undefined): JsonObject {
  const copied = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"];
  return {
    ...Object.fromEntries(copied.map((key) => [key, cluster[key]])),
    "certificate-authority-data": ca?.toString("base64"),
    config: objectsIn(cluster.extensions).find(({ name }) => name === CLUSTER_EXTENSION)?.extension,
  };
}

function credentialIn(output: string, command: string): PluginCredential {
  let status: JsonObject = {};
  try {
    // kubectl reads it as YAML, of which JSON is a part.
    status = asObject(getIn(parseDocuments(output)[0], ["status"]));
  } catch {
    // The error below does not quote the output, which may hold a token.
  }
  const [token, cert, key, expiry] = ["token", "clientCertificateData", "clientKeyData", "expirationTimestamp"].map(
    (field) => (typeof status[field] === "string" ? status[field] : undefined),
  );
  if (!token && !cert) throw new Error(`the credential plugin ${command} printed no token and no certificate`);
  return { token, cert, key, expiresAt: expiry ? Date.parse(expiry) : Infinity };
}
