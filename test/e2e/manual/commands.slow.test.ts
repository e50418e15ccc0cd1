// Each page's commands are run in order against a real API server.
import { describe, expect, it } from "vitest";
import { eventually, useCluster } from "../../support/cluster.ts";
import { definitionMap, deployment, namespaceOf, service } from "../../../dev/harness/builders.ts";
import { kuskCore, kuskOptionalParts } from "../../support/kusk-install.ts";
import { blocksOf, commandsOf, PAGES } from "./pages.ts";
import { looseCrd } from "../../../dev/control-plane/loose-crds.ts";
import { folderWith } from "../../../dev/harness/cli.ts";
import { gatewayApiCrd, teamsIn } from "../../support/teams.ts";

const cluster = useCluster();
const { mockOf, servicesOf } = teamsIn(cluster);
const SYSTEM = "housekeeper-system";
/** These need AWS, so their commands are only parsed. */
const ON_AWS = ["docs/deploying.md", "docs/fleets.md", "docs/functions.md"];
/** The tests of the demo and of Argo CD run these. */
const RUN_ELSEWHERE = ["README.md", "docs/gitops.md"];
const everythingOn = () =>
  cluster.kubectl("apply -f -", [namespaceOf("kusk-system"), ...kuskCore(), ...kuskOptionalParts()]);
const SLEEP_AND_WAKE = /asleep +Deployment ratelimit\/valkey.*valkey is asleep.*woken +Deployment ratelimit\/valkey/s;
const portal = deployment("kusk-system", "kusk-devportal");

/** What each page takes as given, and what must hold once its commands have run. */
const SCENES = {
  "docs/previews.md": {
    before: () => cluster.kubectl("apply -f docs/examples/gitops/apps/preview.yaml"),
    after: (output) => /SleepPolicy\/previews\/pr-42.*sleeps at/s.test(output),
  },
  "docs/idle-add-ons.md": { before: idleValkey, after: (output) => /Valkey +idle.*sleeps in (24h|1d)/s.test(output) },
  "docs/policies.md": {
    after: async (output) =>
      SLEEP_AND_WAKE.test(output) &&
      /previews +1 +1 +0/.test(output) &&
      (await cluster.get(deployment("ratelimit", "valkey"))).spec.replicas === 1,
  },
  "docs/watching.md": {
    before: () => cluster.install({ catalogs: ["kusk"] }),
    after: () => cluster.exists(service("kusk-system", "kusk-gateway-auth-service")),
  },
  "docs/first-hour.md": {
    before: everythingOn,
    after: async (output) => /- deleted +Deployment kusk-system\/kusk-devportal/.test(output) && cluster.exists(portal),
  },
  "docs/adoption.md": { before: everythingOn, after: (output) => output.includes("port: 19000") },
  "docs/cli.md": {
    before: () => cluster.install({ catalogs: ["kusk"] }),
    after: (output) => output.includes("| create"),
  },
  "docs/overrides.md": { after: async () => (await cluster.get(portal)).spec.replicas === 2 },
  "docs/mocks.md": {
    async after(output) {
      await cluster.rbacInForce();
      await cluster.pass();
      const [{ hosts }] = await servicesOf("stock", "shop");
      return /mock-stock-\w+\.housekeeper-mocks\.svc:80/.test(output) && hosts[0] === "stock.shop.mocks.example.com";
    },
  },
  "docs/teams.md": {
    async before() {
      await cluster.install({ catalogs: ["mocking"] });
      await cluster.kubectl("apply -f docs/examples/mocked-api.yaml");
      await cluster.pass();
      await cluster.makeReady(await mockOf("stock", "shop"));
      await cluster.pass();
    },
    after: (output) => output.includes(blocksOf("docs/teams.md", "text")[0]),
  },
  "docs/writing-a-feature.md": {
    before: () =>
      cluster.addCrds(
        looseCrd("gateway.example.com", "RateLimit", "ratelimits"),
        looseCrd("source.toolkit.fluxcd.io", "HelmRepository", "helmrepositories"),
        looseCrd("helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases", { version: "v2" }),
      ),
    async after(output) {
      const scheme = "openapi: 3.0.3\ncomponents: { securitySchemes: { sso: { type: openIdConnect } } }";
      await cluster.apply(definitionMap(cluster.ns, "sso", scheme));
      await cluster.rbacInForce();
      const { changes } = await cluster.pass();
      const hasRelease = changes.some(({ object, outcome }) => object.kind === "HelmRelease" && outcome === "done");
      return (
        hasRelease &&
        output.includes("GET /me") &&
        !output.includes("GET /health") &&
        cluster.exists(service("kong", "oidc-sessions"))
      );
    },
  },
  "docs/flags.md": {
    before: () => cluster.addCrds(gatewayApiCrd("HTTPRoute")),
    after: (output) =>
      [
        "Deployment housekeeper-system/shop-flags",
        `Ingress ${SYSTEM}/partner-flags`,
        `HTTPRoute ${SYSTEM}/public-flags`,
      ].every((text) => output.includes(text)),
  },
};

function idleValkey() {
  return cluster.kubectl("apply -f docs/examples/idle-valkey.yaml");
}

/** `watch` runs until it is stopped, so this presses Ctrl-C once it has printed a pass. */
async function watchOnePass() {
  const watch = cluster.cli("watch");
  try {
    await eventually(() => watch.output.stdout).not.toBe("");
  } finally {
    watch.child.kill("SIGINT");
  }
  return watch;
}

describe("the manual's commands", () => {
  it.each(PAGES.filter((page) => commandsOf(page).length > 0 && ![...ON_AWS, ...RUN_ELSEWHERE].includes(page)))(
    "work as %s shows them",
    async (page) => {
      const scene = SCENES[page] ?? { before: () => cluster.install() };
      await cluster.apply(namespaceOf("shop"));
      await cluster.kubectl("-n shop delete configmaps,apis --all");
      for (const namespace of ["limits", "ratelimit", "pr-42"])
        await cluster.kubectl(`-n ${namespace} delete deployments,statefulsets,cronjobs,services --all`);
      await scene.before?.();
      let output = "";
      const written = new Map();
      for (const line of commandsOf(page).filter((one) => !/ (--eks|deploy) /.test(one))) {
        const [typed, target] = line.slice(line.indexOf(" ") + 1).split(" > ");
        const args = typed.replace(/\S+$/, (word) => written.get(word) ?? word);
        const result = line.startsWith("kubectl")
          ? { status: 0, stdout: await cluster.kubectl(args) }
          : await (args === "watch" ? watchOnePass() : cluster.cli(args));
        expect(result.status, `${line}\n${result.stdout}${result.stderr}`).toBe(0);
        if (target) written.set(target, `${folderWith({ [target]: result.stdout })}/${target}`);
        else output += result.stdout;
      }
      expect(await (scene.after?.(output) ?? true), output).toBe(true);
    },
  );

  it("accept the example of the settings", async () => {
    await cluster.install();
    await cluster.kubectl("apply --server-side --force-conflicts -f docs/examples/settings.yaml");
    await cluster.install();
    expect((await cluster.pass()).problems).toEqual([]);
  });
});
