// Rule 12: a sleep can be undone. Each workload that is held has a twin that sleeps.
import { describe, expect, it } from "vitest";
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { draftFromManifests } from "../../cli/operations/new/from-manifests.ts";
import { pricesFrom } from "../../cli/operations/scan/cost.ts";
import { scanWith } from "../../cli/operations/scan/scan.ts";
import { DATA_CLAIM, DATA_MOUNT, mounting, redis, served, sleeper, sleepPolicy } from "../../dev/harness/add-ons.ts";
import { changes, configMap, deployment, listed, namespaceOf, statefulSet } from "../../dev/harness/builders.ts";
import { preview } from "../../shared/engine/index.ts";
import { NOW, settingsOf } from "../support/snapshots.ts";
import { fateOf, previewOf } from "../support/verdicts.ts";

const running = (image, container = {}, pod = {}) =>
  deployment("shop", "store", { container: { image, ...container }, pod });
const valkey = (args, more = {}, pod = {}) => running("valkey/valkey:9", { args, ...more }, pod);
const envOf = (variables) => Object.entries(variables).map(([name, value]) => ({ name, value }));
const on = (volume, mountPath = "/data", args = ["--appendonly", "yes"]) =>
  valkey(args, { volumeMounts: [{ name: "data", mountPath }] }, { volumes: [{ name: "data", ...volume }] });
const CLAIM = { persistentVolumeClaim: { claimName: "data" } };
const EPHEMERAL = { ephemeral: { volumeClaimTemplate: { spec: DATA_CLAIM.spec } } };
const keycloak = (args, variables = {}) => running("quay.io/keycloak/keycloak:26", { args, env: envOf(variables) });
const bitnami = (variables) => running("bitnami/redis:7", { env: envOf(variables) });

describe("a sleep that would lose data", () => {
  it.for([
    ["an emptyDir", on({ emptyDir: {} }), on(CLAIM)],
    ["an ephemeral claim", on(EPHEMERAL), on({ nfs: { server: "files", path: "/" } })],
    ["a node's own disk", on({ hostPath: { path: "/d" } }), on(CLAIM, "/data/")],
    ["a claim that is mounted elsewhere", on(CLAIM, "/backup"), on(CLAIM, "/backup", ["--dir", "/backup/now"])],
    ["a directory that was moved off the claim", on(CLAIM, "/data", ["--dir=/tmp"]), on(CLAIM, "/data", ["--dir=."])],
    ["snapshots, which are on by default", valkey(["--appendonly", "no"]), valkey(["--save", ""])],
    ["a log", valkey(["--save", "", "--appendonly", "yes"]), valkey(["--save", "", "--appendonly", "no"])],
    [
      "keys that are never evicted",
      valkey(["--maxmemory-policy", "volatile-lru"]),
      valkey(["--maxmemory-policy", "allkeys-lru"]),
    ],
    [
      "a shell's command",
      valkey(["sh", "-c", "valkey-server --save 60 1"]),
      valkey(["sh", "-c", "valkey-server --save ''"]),
    ],
    [
      "settings in a Secret",
      valkey(["--save", ""], { envFrom: [{ secretRef: { name: "s" } }] }),
      valkey(["--save", "", "--appendonly", "no"], { envFrom: [{ secretRef: { name: "s" } }] }),
    ],
    [
      "Bitnami's defaults",
      bitnami({ REDIS_RDB_POLICY_DISABLED: "yes" }),
      bitnami({ REDIS_RDB_POLICY_DISABLED: "yes", REDIS_AOF_ENABLED: "no" }),
    ],
    [
      "Dragonfly's snapshot",
      running("dragonflydb/dragonfly"),
      running("dragonflydb/dragonfly", { args: ["--cache_mode"] }),
    ],
    ["Keycloak's memory", keycloak([], { KC_DB: "dev-mem" }), keycloak([], { KC_DB_URL: "jdbc:postgresql://db/kc" })],
    ["a setting that Keycloak ignores", keycloak([], { DB_VENDOR: "postgres" }), keycloak([], { KC_DB: "mariadb" })],
    [
      "a flag that goes on in the next line",
      valkey(['run --save \\\n "60 1"']),
      valkey(['run --save "" --appendonly no;']),
    ],
    [
      "a variable's policy",
      ...["noeviction", "allkeys-lru"].map((P) => valkey(["--maxmemory-policy", "$(P)"], { env: envOf({ P }) })),
    ],
    ["Keycloak's own database", keycloak(["start-dev"]), keycloak(["start-dev"], { KC_DB: "postgres" })],
    ["Keycloak's file", keycloak(["start", "--db=dev-file"]), keycloak(["start", "--db", "mysql"])],
    [
      "an unknown StatefulSet",
      statefulSet("shop", "store"),
      statefulSet("shop", "store", { spec: { volumeClaimTemplates: [DATA_CLAIM] } }),
    ],
    [
      "any ephemeral volume",
      running("axllent/mailpit", {}, { volumes: [{ name: "mail", ...EPHEMERAL }] }),
      running("axllent/mailpit", {}, { volumes: [{ name: "mail", emptyDir: {} }] }),
    ],
  ])("is held: %s", async ([, held, twin]) => {
    expect([await fateOf(held), await fateOf(twin)]).toEqual(["HoldsData", "sleeps"]);
    expect(await fateOf(held, [], { spec: { ephemeralData: "Discard" } })).toBe("sleeps");
  });

  it.for([true, false])("is told from a ConfigMap, with findCallers: %s", async (findCallers) => {
    const fateWith = (image, text) =>
      fateOf(running(image, {}, mounting("conf").pod), [configMap("shop", "conf", { "a.conf": text })], {
        spec: { findCallers },
      });
    expect(await fateWith("valkey", 'appendonly yes\r\nsave ""\r\n')).toBe("HoldsData");
    expect(await fateWith("valkey", '# save ""\nappendonly no\n')).toBe("HoldsData");
    expect(await fateWith("valkey", 'appendonly no\r\nsave ""\r\n')).toBe("sleeps");
    expect(await fateWith("dexidp/dex", "storage:\n  type: sqlite3\n  config:\n    file: /d.db\n")).toBe("HoldsData");
    expect(await fateWith("valkey", 'APPENDONLY yes\nsave ""\n# --maxmemory-policy allkeys-lru')).toBe("HoldsData");
    expect(await fateWith("dexidp/dex", '{"storage":{"config":{"file":"/d.db"},"type":"sqlite3"}}')).toBe("HoldsData");
    expect(await fateWith("dexidp/dex", "storage:\n  type: kubernetes\n")).toBe("sleeps");
  });

  it("is held from a cleanup, from Disabled and under a policy, with all of its add-on", async () => {
    const [store, replica] = [valkey([]), redis("shop", "replica")];
    const both = [sleeper(store, { scaleToZero: [store, replica].map(listed) }), ...served(store), replica];
    const cleanup = { skipGracePeriod: true, features: ["store"] };
    const { report } = await preview(overlayReader(emptyReader(NOW), [settingsOf(), ...both]), { cleanup });
    expect(changes(report)).toEqual(["store", "replica"].map((name) => `keep held HoldsData Deployment/${name}`));
    expect(report.changes[0].message).toMatch(/in \/data, which is on no persistent volume.*ephemeralData: Discard/);
    expect(await fateOf(store, [], { spec: { mode: "Disabled" } })).toBe("HoldsData");

    const under = async (spec) =>
      changes(
        (await previewOf([sleepPolicy("p", "e", spec), namespaceOf("shop", { env: "e" }), ...served(store)])).report,
      );
    expect(await under({})).toEqual(["keep held HoldsData Deployment/store"]);
    expect(await under({ ephemeralData: "Discard" })).toEqual(["sleep planned Unused Deployment/store"]);
  });
});

describe("beforehand", () => {
  const resources = { requests: { cpu: "1" } };
  const scanned = async (workload) => {
    const reader = overlayReader(emptyReader(NOW), served(workload));
    return (await scanWith(reader, { prices: pricesFrom(["cpu=10"]), onProgress() {} })).candidates[0];
  };

  it("scan calls it idle with a caution, and prices it apart, a native sidecar included", async () => {
    const initContainers = [{ name: "metrics", image: "redis_exporter", restartPolicy: "Always", resources }];
    expect(await scanned(valkey([], { resources }, { initContainers }))).toMatchObject({
      state: "idle",
      cautions: [expect.stringContaining("a sleep would lose data")],
      monthlySaving: 0,
      monthlySavingWithDataLoss: 20,
    });
    const safe = valkey([], { resources, volumeMounts: [DATA_MOUNT] }, { volumes: [{ name: "data", ...CLAIM }] });
    expect(await scanned(safe)).toMatchObject({ state: "idle", cautions: [], monthlySaving: 10 });
  });

  it("new -f says that a removal loses it", () => {
    const warned = (workload) =>
      draftFromManifests("store", { objects: served(workload), definitions: [], warnings: [] }).warnings.map(
        ({ reason }) => reason,
      );
    expect([warned(valkey([])), warned(on(CLAIM))]).toEqual([["HoldsData"], []]);
  });
});
