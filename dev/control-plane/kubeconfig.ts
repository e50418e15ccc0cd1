import { writeFileSync } from "node:fs";

const NAME = "housekeeper-local";

/** Writes a kubeconfig with one context, readable only by its owner. `ca` is PEM text. */
export function writeKubeconfig(
  path: string,
  { server, ca, token }: { server: string; ca?: string; token: string },
): void {
  const cluster = { server, "certificate-authority-data": ca && Buffer.from(ca).toString("base64") };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: NAME, cluster }],
    users: [{ name: NAME, user: { token } }],
    contexts: [{ name: NAME, context: { cluster: NAME, user: NAME } }],
    "current-context": NAME,
  };
  writeFileSync(path, `${JSON.stringify(kubeconfig, null, 2)}\n`, { mode: 0o600 });
}
