// Prometheus's credentials are never printed, do not travel in clear, and are read anew once they are rotated.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { redis } from "../../dev/harness/add-ons.ts";
import { folderWith, housekeeper } from "../../dev/harness/cli.ts";
import { serveOnLoopback } from "../../dev/local-aws/loopback.ts";
import { describeStack } from "../../infra/stack/description.ts";
import { describeFleetStack } from "../../infra/stack/fleet/description.ts";
import { parseAnyOptions } from "../../infra/stack/options.ts";
import { isInClear } from "../../shared/traffic/target.ts";
import { asIfRemote, guardedStore, TOKEN_ARN } from "../support/guarded-store.ts";
import { now, redisWith } from "../support/traffic-twins.ts";
import { labelled, trafficOf, usePrometheus } from "../support/traffic.ts";

const prometheus = usePrometheus(() => labelled(redisWith(), { namespace: "shop" }));
const ask = async (url, flags?) => (await trafficOf([redis("shop")], { url, now, window: "1h", ...flags }))[0];
const fileWith = (value) => join(folderWith({ value }), "value");
const set = (name, value) => vi.stubEnv(`HOUSEKEEPER_PROMETHEUS_${name}`, value);
const useSecretsOf = ({ env }) => Object.entries(env).forEach(([name, value]) => vi.stubEnv(name, value));

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

describe("a server that repeats a credential", () => {
  const SECRET = 'zq7x"w9<k v4&jm2%41p';
  const SOURCES = {
    "a token": () => set("TOKEN", SECRET),
    "a token's file": () => set("TOKEN_FILE", fileWith(`${SECRET}\n`)),
    "a password": () => [set("USERNAME", "me"), set("PASSWORD", SECRET)],
    "a password's file": () => [set("USERNAME", "me"), set("PASSWORD_FILE", fileWith(SECRET))],
    "a key as the user's name": () => set("USERNAME", SECRET),
    async "Secrets Manager"() {
      useSecretsOf(Object.assign(await guardedStore(prometheus), { token: SECRET }));
      return { prometheusTokenSecret: `${TOKEN_ARN}-repeated` };
    },
  };
  const refusing = (body) => ({ status: 400, body });
  const REPLIES = [
    () => refusing(`bad ${SECRET}`),
    () => refusing(`bad ${encodeURIComponent(SECRET)}`),
    () => refusing(`bad ${SECRET.replace("&", "&amp;").replace('"', "&#34;").replace("<", "\\u003c")}`),
    () => refusing(`bad ${btoa(SECRET)}`),
    () => refusing(`${"no ".repeat(38)}${SECRET}`),
    ({ headers }) => refusing(`bad ${headers.authorization.replace(/^\w+ /, "")}`),
    () => ({ headers: { "content-type": `text/${SECRET}` }, body: "<html>" }),
    () => ({ body: { status: "success", data: { result: [] }, warnings: [`bad ${SECRET}`] } }),
  ];

  async function reasonFrom(reply, flags?) {
    const server = await serveOnLoopback(reply);
    onTestFinished(server.stop);
    return (await ask(server.url, flags)).reason;
  }

  it.for(Object.keys(SOURCES))("from %s is not quoted, though its other words are", async (source) => {
    const { prometheusTokenSecret } = await SOURCES[source]();
    const flags = { prometheusTokenSecret };
    for (const reply of REPLIES) {
      const reason = await reasonFrom(reply, flags);
      expect(reason).toMatch(/hidden|…/);
      expect(reason).not.toMatch(/zq7|jm2|enE3|bWU6/);
    }
    expect(await reasonFrom(() => refusing("too many samples"), flags)).toContain("too many samples");
  });

  it("is not quoted once the file holds another", async () => {
    const file = fileWith(SECRET);
    set("TOKEN_FILE", file);
    expect(await reasonFrom(() => (writeFileSync(file, "renewed"), refusing(SECRET)))).toContain("hidden");
  });
});

describe("a credential in the wrong place", () => {
  it("is not printed as a file's name", async () => {
    set("TOKEN_FILE", "hunter2");
    const { reason } = await ask(prometheus.url);
    expect(reason).toContain("HOUSEKEEPER_PROMETHEUS_TOKEN_FILE");
    expect(reason).not.toContain("hunter2");
  });

  it.for([
    "deploy --package --cluster prod --prometheus-token-secret hunter2",
    "scan --prometheus http://127.0.0.1/?key=hunter2 --prometheus http://me:hunter2@127.0.0.1",
  ])("is not printed by %s", async (line) => {
    const { status, stderr } = await housekeeper(line);
    expect([status, stderr]).toEqual([2, expect.stringContaining("--prometheus")]);
    expect(stderr).not.toContain("hunter2");
  });
});

describe("plain HTTP", () => {
  it.for(["TOKEN", "USERNAME"])("to another machine carries no %s, unless that is allowed", async (name) => {
    const store = Object.assign(await guardedStore(prometheus), { accepts: () => true });
    const remote = asIfRemote(store.url);
    set(name, "hunter2");
    set("ALLOW_HTTP", "false");
    expect(await ask(remote)).toMatchObject({
      state: "unknown",
      reason: expect.stringContaining("--prometheus-allow-http"),
    });
    expect(store.sent).toEqual([]);

    expect((await ask(store.url)).state).toBe("quiet");
    expect((await ask(remote, { prometheusAllowHttp: true })).state).toBe("quiet");
    set("ALLOW_HTTP", "true");
    expect((await ask(remote)).state).toBe("quiet");
  });

  it("needs no consent where there is no credential", async () => {
    expect((await ask(asIfRemote(prometheus.url))).state).toBe("quiet");
  });

  it("is in clear to every address but loopback", () => {
    const hosts = ["localhost", "127.1", "[::1]", "127.0.0.1.example", "localhost.example", "10.127.0.1"];
    expect(hosts.filter((host) => isInClear(new URL(`http://${host}:9090`)))).toEqual(hosts.slice(3));
    expect(isInClear(new URL("https://store.example"))).toBe(false);
  });

  it.for([
    ["cluster", describeStack],
    ["fleet", describeFleetStack],
  ])("opens in a %s's stored options, but is deployed only if it is allowed", ([target, describeIt]) => {
    const flags = {
      prometheus: "http://store.example",
      prometheusLabel: ["c={cluster}"],
      prometheusTokenSecret: TOKEN_ARN,
    };
    const stored = parseAnyOptions({ [String(target)]: "main", ...flags });
    expect(() => describeIt(stored)).toThrow("--prometheus-allow-http");
    const { environment, resources } = describeIt(parseAnyOptions({ ...stored, prometheusAllowHttp: true }));
    expect(environment).toMatchObject({
      PROMETHEUS_TOKEN_SECRET: TOKEN_ARN,
      HOUSEKEEPER_PROMETHEUS_ALLOW_HTTP: "true",
    });
    const readers = Object.entries(resources.Resources).filter(([, one]) =>
      JSON.stringify(one).includes("GetSecretValue"),
    );
    expect(readers.map(([name]) => name)).toEqual(["FunctionsRole"]);
    expect(() => describeIt(parseAnyOptions({ ...stored, prometheusAllowHttp: false }))).toThrow("in clear");
  });
});

describe("a token in Secrets Manager", () => {
  /** Tokens are kept by their ARN, so each test has its own. */
  async function storeFor(name, options?) {
    const store = await guardedStore(prometheus, options);
    useSecretsOf(store);
    return [store, () => ask(store.url, { prometheusTokenSecret: TOKEN_ARN + name })];
  }

  it("is read again as soon as it is refused", async () => {
    const [store, measure] = await storeFor("refused", { rotateAfter: 3 });
    expect((await measure()).state).toBe("quiet");
    const read = { action: "secretsmanager.GetSecretValue", region: "eu-west-1", SecretId: `${TOKEN_ARN}refused` };
    expect(store.reads).toEqual([read, read]);
  });

  it("is kept for a minute, even if the old one still works", async () => {
    const [store, measure] = await storeFor("kept");
    await measure();
    Object.assign(store, { token: "next", accepts: () => true });
    await measure();
    expect(store.sent.at(-1)).toBe("first-t0ken");
    vi.setSystemTime(Date.now() + 61_000);
    await measure();
    expect([store.sent.at(-1), store.reads.length]).toEqual(["next", 2]);
  });

  it.for([
    ["secretsmanager:GetSecretValue", { status: 400, body: { __type: "AccessDeniedException", Message: "no" } }],
    ["holds no text", { body: { SecretBinary: "AA==" } }],
  ])("leaves traffic unknown until it can be read: %s", async ([words, refusal]) => {
    const [store, measure] = await storeFor(words.length);
    store.refusal = refusal;
    expect(await measure()).toMatchObject({ state: "unknown", reason: expect.stringContaining(words) });
    expect(store.sent).toEqual([]);
    store.refusal = undefined;
    expect((await measure()).state).toBe("quiet");
  });
});
