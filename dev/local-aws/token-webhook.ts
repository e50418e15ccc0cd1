import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FUNCTIONS_GROUP, FUNCTIONS_USER } from "../../shared/api/names.ts";
import { getIn } from "../../shared/util/json.ts";
import { serveOnLoopback } from "./loopback.ts";
import { tokenRefusal } from "./token-check.ts";
import { CLUSTER_NAME } from "./account.ts";

export interface TokenWebhook {
  /** Makes an API server ask this webhook about each token that it does not know. */
  apiServerFlags: string[];
  stop(): Promise<void>;
}

/** A token's user, or why it has none. */
export type Authentication = { username: string; groups: string[] } | string;

/** The stack's access entry: a good token is the functions' user. */
export function asTheFunctions(token: string): Authentication {
  return tokenRefusal(token, CLUSTER_NAME) ?? { username: FUNCTIONS_USER, groups: [FUNCTIONS_GROUP] };
}

/** Stands in for EKS's authenticator. */
export async function startTokenWebhook(authenticate: (token: string) => Authentication): Promise<TokenWebhook> {
  const server = await serveOnLoopback((_request, body) => {
    const user = authenticate(String(getIn(JSON.parse(body), ["spec", "token"])));
    const status = typeof user === "string" ? { authenticated: false, error: user } : { authenticated: true, user };
    return { body: { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", status } };
  });

  const folder = await mkdtemp(join(tmpdir(), "housekeeper-webhook-"));
  const file = join(folder, "kubeconfig.json");
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "webhook", cluster: { server: server.url } }],
    contexts: [{ name: "webhook", context: { cluster: "webhook" } }],
    "current-context": "webhook",
  };
  await writeFile(file, JSON.stringify(kubeconfig));

  return {
    apiServerFlags: [`--authentication-token-webhook-config-file=${file}`, "--authentication-token-webhook-version=v1"],
    async stop() {
      await Promise.all([server.stop(), rm(folder, { recursive: true, force: true })]);
    },
  };
}
