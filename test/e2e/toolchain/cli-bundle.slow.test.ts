import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundleCli } from "../../../infra/build/cli-bundle.js";
import { PACKAGE_ROOT } from "../../../infra/build/package-root.js";
import { folder } from "./support.ts";

const SOURCE = {
  "main.ts": `console.log(process.argv[2] ? await (await import("./access.ts")).access(process.argv[2]) : "idle");`,
  "access.ts": `
    import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
    console.log("loaded");
    export async function access(text: string) {
      const config = new KubeConfig();
      config.loadFromString(text);
      const options: any = {};
      await config.applyToHTTPSOptions(options);
      const { headers, cert, key } = options;
      return JSON.stringify({ ...headers, cert: String(cert), key: String(key) });
    }`,
};

/** Bundles into a package that has no node_modules to fall back on. */
async function bundled(existing = {}) {
  const source = folder(SOURCE);
  symlinkSync(join(PACKAGE_ROOT, "node_modules"), join(source, "node_modules"));
  const output = join(folder({ "package.json": '{"type":"module"}', ...existing }), "dist");
  await bundleCli(join(source, "main.ts"), output);
  const run = (...args) => execFileSync(join(output, "housekeeper.js"), args, { encoding: "utf8" });
  return { output, run };
}

test("the command is executable, loads only what it reaches, and replaces an earlier build", async () => {
  const { output, run } = await bundled({ "dist/chunk-OLD.js": "" });
  expect(run()).toBe("idle\n");
  expect(existsSync(join(output, "chunk-OLD.js"))).toBe(false);
});

test("the generated client, undici and the library's proxy agents are left out", async () => {
  const { output } = await bundled();
  const text = readdirSync(output).map((name) => readFileSync(join(output, name), "utf8"));
  expect(
    ["applyToHTTPSOptions", "UND_ERR", "V1Deployment", "SocksClientError"].filter((word) => text.join().includes(word)),
  ).toEqual(["applyToHTTPSOptions"]);
});

const encoded = (text) => Buffer.from(text).toString("base64url");
const idToken = `${encoded("{}")}.${encoded('{"exp":99999999999}')}.signature`;
const execPlugin = {
  apiVersion: "client.authentication.k8s.io/v1",
  command: "echo",
  args: [JSON.stringify({ status: { token: "from-plugin" } })],
};

test.for([
  { way: "an exec plugin", user: { exec: execPlugin }, expected: { Authorization: "Bearer from-plugin" } },
  {
    way: "a client certificate",
    user: { "client-certificate-data": encoded("CERT"), "client-key-data": encoded("KEY") },
    expected: { cert: "CERT", key: "KEY" },
  },
  {
    way: "OIDC",
    user: { "auth-provider": { name: "oidc", config: { "id-token": idToken } } },
    expected: { Authorization: `Bearer ${idToken}` },
  },
])("a kubeconfig with $way gives its request options in the bundle", async ({ user, expected }) => {
  const kubeconfig = {
    apiVersion: "v1",
    clusters: [{ name: "one", cluster: { server: "https://cluster.invalid" } }],
    users: [{ name: "one", user }],
    contexts: [{ name: "one", context: { cluster: "one", user: "one" } }],
    "current-context": "one",
  };
  const [first, options] = (await bundled()).run(JSON.stringify(kubeconfig)).split("\n");
  expect(first).toBe("loaded");
  expect(JSON.parse(options)).toMatchObject(expected);
});
