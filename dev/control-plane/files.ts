import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { FUNCTIONS_GROUP, FUNCTIONS_USER } from "../../shared/api/names.ts";
import { AUDIT_POLICY } from "./audit-policy.ts";

export interface Identity {
  user: string;
  token: string;
  /** The path of a kubeconfig that signs in as this user. */
  kubeconfig: string;
}

export type Files = ReturnType<typeof prepareFiles>;

/** Lays out a control plane's directory, and writes what the API server reads at start-up. */
export function prepareFiles(directory: string) {
  const tokenLines: string[] = [];
  const identity = (name: string, user: string, group: string): Identity => {
    const token = randomUUID();
    tokenLines.push(`${token},${user},${user},${group}\n`);
    return { user, token, kubeconfig: join(directory, `${name}.kubeconfig`) };
  };
  const write = (name: string, text: string | Buffer) => {
    writeFileSync(join(directory, name), text, { mode: 0o600 });
    return join(directory, name);
  };

  const identities = {
    admin: identity("admin", "admin", "system:masters"),
    functions: identity("functions", FUNCTIONS_USER, FUNCTIONS_GROUP),
    controllers: identity("controllers", "system:kube-controller-manager", "system:masters"),
  };
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    identities,
    tokens: write("tokens.csv", tokenLines.join("")),
    serviceAccountKey: write("service-accounts.key", privateKey.export({ type: "sec1", format: "pem" })),
    auditPolicy: write("audit-policy.json", JSON.stringify(AUDIT_POLICY)),
    auditLog: write("audit.log", ""),
    etcdData: join(directory, "etcd"),
    /** The API server signs its own certificate and writes it here, followed by its authority's. */
    certificate: join(directory, "certificates", "apiserver.crt"),
  };
}
