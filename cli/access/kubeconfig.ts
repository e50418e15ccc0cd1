import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";
import { newClusters, newUsers } from "@kubernetes/client-node/dist/config_types.js";
import { readContext, type ContextEntries, type KubeconfigChoice } from "./kubeconfig-files.ts";
import type { Access, Connection } from "../../shared/kubernetes/client/connection.ts";
import { throughProxy } from "./proxy.ts";
import { asObject, isObject, textOf, type JsonObject } from "../../shared/util/json.ts";
import { runExecPlugin } from "./exec-plugin.ts";

/** Files are read again after this long, since tokens and certificates in them are renewed. */
const REREAD_MS = 60_000;
/** A credential plugin may open a browser, or be rate-limited. */
const PLUGIN_REST_MS = 10_000;
/** With one of these keys, kubectl takes a server that has no scheme for HTTPS. */
const IMPLIES_TLS = /^(certificate-authority|client-certificate|insecure-skip-tls-verify)/;

/**
 * Reaches the cluster of a kubeconfig's context, with the credentials that kubectl would use. The client library makes
 * the request options. The rest is where it differs from kubectl, as kubeconfig-library.test.ts shows.
 */
export function kubeconfigConnection(choice: KubeconfigChoice): Connection & { context?: string } {
  const entries = readContext(choice);
  let access: Promise<Access> | undefined;
  let renewAt = 0;
  /** Until then a refusal renews nothing, since it is of a request that left before the last renewal, or would only recur. */
  let settledAt = 0;
  async function renew(): Promise<Access> {
    const isForced = access !== undefined && renewAt === 0 && isObject(entries.user.exec);
    [renewAt, settledAt] = [Infinity, Infinity];
    const { expiresAt, ...renewed } = await accessBy(entries).finally(() => {
      settledAt = isForced ? Date.now() + PLUGIN_REST_MS : 0;
    });
    renewAt = expiresAt;
    return renewed;
  }
  const connection: Connection = {
    access() {
      if (!access || Date.now() >= renewAt) access = renew();
      return access;
    },
    invalidate() {
      if (Date.now() >= settledAt) renewAt = 0;
    },
  };
  return { ...throughProxy(connection, textOf(entries.cluster["proxy-url"]) || undefined), context: entries.name };
}

async function accessBy({ cluster, user }: ContextEntries): Promise<Access & { expiresAt: number }> {
  const written = String(cluster.server);
  const usesTls = Object.entries({ ...cluster, ...user }).some(([key, value]) => value && IMPLIES_TLS.test(key));
  const server = written.includes("://") ? written : `${usesTls ? "https" : "http"}://${written}`;
  // Like kubectl, it sends no credentials in the clear.
  if (!/^https:/i.test(server))
    return { server, options: { headers: impersonationHeaders(user) }, expiresAt: Infinity };

  const tokenFile = textOf(user.tokenFile ?? user["token-file"]);
  const ownToken = tokenFile ? readFileSync(tokenFile, "utf8").trim() : user.token;
  const options = await libraryOptions(
    { ...cluster, server, "proxy-url": undefined },
    { ...user, token: ownToken, "token-file": undefined, password: user.password ?? "", exec: undefined },
  );
  const headers: OutgoingHttpHeaders = { ...(options.headers as OutgoingHttpHeaders), ...impersonationHeaders(user) };
  const access = { server, options: { ...options, headers, ca: options.ca ?? systemAuthorities() } };
  if (!isObject(user.exec) || headers.Authorization || options.cert || options.auth)
    return { ...access, expiresAt: Date.now() + REREAD_MS };

  const { token, cert, key, expiresAt } = await runExecPlugin(user.exec, cluster, options.ca as Buffer | undefined);
  if (token) headers.Authorization = `Bearer ${token}`;
  return { server, options: { ...access.options, cert, key }, expiresAt };
}

/** The TLS settings and credentials of one cluster and user. A command that reaches no cluster never loads the library. */
async function libraryOptions(cluster: JsonObject, user: JsonObject): Promise<RequestOptions> {
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  const name = "chosen";
  config.loadFromOptions({
    clusters: newClusters([{ name, cluster }]),
    users: newUsers([{ name, user }]),
    contexts: [{ name, cluster: name, user: name }],
    currentContext: name,
  });
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  // Its agent keeps no connection alive.
  return { ...options, agent: undefined };
}

/** Go also trusts what these two variables name, and passes over what it cannot read. Undefined leaves it to Node. */
function systemAuthorities(): string[] | undefined {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  if (!SSL_CERT_FILE && !SSL_CERT_DIR) return undefined;
  const folders = (SSL_CERT_DIR ?? "").split(delimiter).filter((folder) => existsSync(folder));
  const files = [
    SSL_CERT_FILE,
    NODE_EXTRA_CA_CERTS,
    ...folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))),
  ];
  const readable = files.flatMap((file) => (file && statSync(file, { throwIfNoEntry: false })?.isFile() ? file : []));
  return [...rootCertificates, ...readable.map((file) => readFileSync(file, "utf8"))];
}

function impersonationHeaders(user: JsonObject): OutgoingHttpHeaders {
  const extras = Object.entries(asObject(user["as-user-extra"]));
  const headers = [
    ["Impersonate-User", user.as],
    ["Impersonate-Uid", user["as-uid"]],
    ["Impersonate-Group", user["as-groups"]],
    ...extras.map(([name, values]) => [`Impersonate-Extra-${encodeURIComponent(name)}`, values]),
  ];
  return Object.fromEntries(headers.filter(([, value]) => value));
}
