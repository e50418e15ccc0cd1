// Where the client library differs from kubectl, which is what cli/access/ has code of its own for. When one of these
// fails after an upgrade of the library, that code can go. kubeconfig.slow.test.ts runs the real kubectl.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { afterEach, describe, expect, it, vi } from "vitest";
import { kubeconfigConnection } from "../../../cli/access/kubeconfig.ts";
import { folderWith } from "../../../dev/harness/cli.ts";

afterEach(() => vi.unstubAllEnvs());

// No request is sent to it.
const SERVER = "https://cluster.invalid";
const base64 = (text) => Buffer.from(text).toString("base64");

function kubeconfig({ name = "main", user = { token: name }, cluster = {}, context = { user: name } } = {}) {
  return {
    "current-context": name,
    clusters: [{ name, cluster: { server: SERVER, ...cluster } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, ...context } }],
  };
}

/** `token` is a shell word, and the plugin prints its value as the token. */
const withPlugin = (token) => ({
  config: kubeconfig({ user: { exec: { command: "sh", args: ["-c", printing(token)] } } }),
});
const printing = (token) => `printf '{"status":{"token":"%s"}}' "${token}"`;

async function libraryAccess() {
  const config = new KubeConfig();
  config.loadFromDefault();
  const options = {};
  await config.applyToHTTPSOptions(options);
  return { server: config.getCurrentCluster().server, options };
}

/** What `pick` finds in the library's access and in ours, or "throws". Files named config* are the KUBECONFIG. */
async function compare(files, pick) {
  const folder = folderWith(files);
  if (files.plugin) chmodSync(join(folder, "plugin"), 0o755);
  const paths = Object.keys(files).filter((name) => name.startsWith("config"));
  vi.stubEnv("KUBECONFIG", paths.map((name) => join(folder, name)).join(":"));
  return [await libraryAccess().then(pick, () => "throws"), pick(await kubeconfigConnection({}).access())];
}

const tokenOf = ({ options }) => options.headers?.Authorization?.replace("Bearer ", "");

describe("the client library", () => {
  // Each row has the files, the library's token, and ours.
  it.each([
    ["refuses an empty file", { config1: "", config2: kubeconfig() }, "throws", "main"],
    ["refuses a name that two files have", { config1: kubeconfig(), config2: kubeconfig() }, "throws", "main"],
    [
      "refuses a repeated key",
      { config: JSON.stringify(kubeconfig()).replace("{", '{"a":1,"a":1,') },
      "throws",
      "main",
    ],
    [
      "refuses an unused context with no cluster",
      { config1: kubeconfig(), config2: { contexts: [{ name: "blank", context: {} }] } },
      "throws",
      "main",
    ],
    ["takes the last file's context", { config1: kubeconfig(), config2: kubeconfig({ name: "last" }) }, "last", "main"],
    ["drops tokenFile", { config: kubeconfig({ user: { tokenFile: "token" } }), token: "t\n" }, undefined, "t"],
    [
      "refuses plain HTTP",
      { config: kubeconfig({ cluster: { server: "http://cluster.invalid" } }) },
      "throws",
      undefined,
    ],
    [
      "sends a token in the clear",
      { config: kubeconfig({ cluster: { server: "http://cluster.invalid", "insecure-skip-tls-verify": true } }) },
      "main",
      undefined,
    ],
    [
      "does not look for a plugin beside the file",
      { config: kubeconfig({ user: { exec: { command: "./plugin" } } }), plugin: `#!/bin/sh\n${printing("t")}` },
      "throws",
      "t",
    ],
    ["gives a plugin no KUBERNETES_EXEC_INFO", withPlugin("${KUBERNETES_EXEC_INFO:+given}"), undefined, "given"],
    [
      "runs a plugin that a token makes needless",
      { config: kubeconfig({ user: { token: "t", exec: { command: "false" } } }) },
      "throws",
      "t",
    ],
  ])("%s", async (_, files, ...tokens) => {
    expect(await compare(files, tokenOf)).toEqual(tokens);
  });

  it("impersonates a user without their groups", async () => {
    const config = kubeconfig({ user: { as: "ada", "as-groups": ["a"] } });
    expect(await compare({ config }, ({ options }) => options.headers)).toEqual([
      { "Impersonate-User": "ada" },
      { "Impersonate-User": "ada", "Impersonate-Group": ["a"] },
    ]);
  });

  it("makes up a password where there is none", async () => {
    const config = kubeconfig({ user: { username: "ada" } });
    expect(await compare({ config }, ({ options }) => options.auth)).toEqual(["ada:undefined", "ada:"]);
  });

  it("gives a server no scheme", async () => {
    const config = kubeconfig({ cluster: { server: "cluster.invalid", "certificate-authority-data": base64("CA") } });
    expect(await compare({ config }, ({ server }) => server)).toEqual(["cluster.invalid", SERVER]);
  });

  it("drops the authority of a context that has no user", async () => {
    const config = kubeconfig({ cluster: { "certificate-authority-data": base64("CA") }, context: {} });
    expect(await compare({ config }, ({ options }) => options.ca?.toString())).toEqual([undefined, "CA"]);
  });

  it("ignores SSL_CERT_FILE", async () => {
    vi.stubEnv("SSL_CERT_FILE", join(folderWith({ ca: "CA" }), "ca"));
    expect(await compare({ config: kubeconfig() }, ({ options }) => options.ca?.includes("CA"))).toEqual([
      undefined,
      true,
    ]);
  });

  it("ignores HTTPS_PROXY", async () => {
    vi.stubEnv("HTTPS_PROXY", "http://127.0.0.1:3128");
    const portOf = ({ options }) => options.agent.proxy?.port;
    expect(await compare({ config: kubeconfig() }, portOf)).toEqual([undefined, "3128"]);
  });

  it("keeps no connection alive, so ours are left to the transport", async () => {
    expect(await compare({ config: kubeconfig() }, ({ options }) => options.agent?.keepAlive)).toEqual([
      false,
      undefined,
    ]);
  });

  it("takes a pod's API server on port 8080 for plain HTTP", () => {
    vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    vi.stubEnv("KUBERNETES_SERVICE_PORT", "8080");
    const config = new KubeConfig();
    config.loadFromCluster(folderWith({}));
    expect(config.getCurrentCluster().server).toBe("http://127.0.0.1:8080");
  });
});

it("takes certificates, the server's name and an auth-provider from the library", async () => {
  const idToken = `${base64("{}")}.${base64('{"exp":99999999999}')}.signature`;
  const config = kubeconfig({
    cluster: { "tls-server-name": "inner.invalid" },
    user: {
      "client-certificate": "cert",
      "client-key-data": base64("KEY"),
      "auth-provider": { name: "oidc", config: { "id-token": idToken } },
    },
  });
  const pick = ({ options }) => [options.servername, String(options.cert), String(options.key), tokenOf({ options })];
  const expected = ["inner.invalid", "CERT", "KEY", idToken];
  expect(await compare({ config, cert: "CERT" }, pick)).toEqual([expected, expected]);
});
