// Each page's commands are run in order against a real API server.
import { describe, expect, it } from "vitest";
import { definitionMap, deployment, namespaceOf, service } from "../../support/builders.ts";
import { kuskCore, kuskOptionalParts } from "../../support/kusk-install.ts";
import { hasOutsideData, looseCrd, outsideObjects } from "../../support/outside-data.ts";
import { useWorld } from "../../support/world.ts";
import { commandsOf, PAGES } from "./pages.ts";

const world = useWorld({ controllers: false });
const SYSTEM = "housekeeper-system";
/** These need AWS, so their commands are only parsed. */
const ON_AWS = ["docs/deploying.md", "docs/functions.md"];
const everythingOn = () =>
  world.kubectl("apply -f -", [namespaceOf("kusk-system"), ...kuskCore(), ...kuskOptionalParts()]);
const portal = deployment("kusk-system", "kusk-devportal");

/** What each page takes as given, and what must hold once its commands have run. */
const SCENES = {
  "README.md": {
    before: () => world.install({ catalogs: ["kusk"] }),
    after: (output) => output.includes("cloudentity-auth"),
  },
  "docs/first-hour.md": {
    before: everythingOn,
    after: async (output) => /- deleted +Deployment kusk-system\/kusk-devportal/.test(output) && world.exists(portal),
  },
  "docs/adoption.md": { before: everythingOn, after: (output) => output.includes("port: 19000") },
  "docs/cli.md": {
    before: () => world.install({ catalogs: ["kusk"] }),
    after: (output) => output.includes("| create"),
  },
  "docs/overrides.md": { after: async () => (await world.get(portal)).spec.replicas === 2 },
  "docs/mocks.md": { after: (output) => /mock-stock-\w+\.housekeeper-mocks\.svc:80$/.test(output) },
  "docs/writing-a-feature.md": {
    before: () =>
      world.addCrds(
        looseCrd("source.toolkit.fluxcd.io", "HelmRepository", "helmrepositories"),
        looseCrd("helm.toolkit.fluxcd.io", "HelmRelease", "helmreleases", { version: "v2" }),
      ),
    async after(output) {
      const scheme = "openapi: 3.0.3\ncomponents: { securitySchemes: { sso: { type: openIdConnect } } }";
      await world.apply(definitionMap(world.ns, "sso", scheme));
      await world.rbacInForce();
      const { changes } = await world.pass();
      const hasRelease = changes.some(({ object, outcome }) => object.kind === "HelmRelease" && outcome === "done");
      return (
        hasRelease &&
        output.includes("GET /me") &&
        !output.includes("GET /health") &&
        world.exists(service("kong", "oidc-sessions"))
      );
    },
  },
  "docs/flags.md": {
    before: () =>
      world.addCrds(...(hasOutsideData ? outsideObjects("gateway-api/httproutes.yaml") : [looseHttpRoutes()])),
    after: (output) =>
      [
        "Deployment housekeeper-system/shop-flags",
        `Ingress ${SYSTEM}/partner-flags`,
        `HTTPRoute ${SYSTEM}/public-flags`,
      ].every((text) => output.includes(text)),
  },
};

function looseHttpRoutes() {
  const crd = looseCrd("gateway.networking.k8s.io", "HTTPRoute", "httproutes");
  return { ...crd, metadata: { ...crd.metadata, annotations: { "api-approved.kubernetes.io": "unapproved, a test" } } };
}

describe("the manual's commands", () => {
  it.each(PAGES.filter((page) => commandsOf(page).length > 0 && !ON_AWS.includes(page)))(
    "work as %s shows them",
    async (page) => {
      const scene = SCENES[page] ?? { before: () => world.install() };
      await world.apply(namespaceOf("shop"));
      await world.kubectl("-n shop delete configmaps,apis --all");
      await scene.before?.();
      let output = "";
      for (const line of commandsOf(page).filter((one) => !/ (--eks|deploy) /.test(one))) {
        const args = line.slice(line.indexOf(" ") + 1);
        const result = line.startsWith("kubectl")
          ? { status: 0, stdout: await world.kubectl(args) }
          : await world.cli(args);
        expect(result.status, `${line}\n${result.stdout}${result.stderr}`).toBe(0);
        output += result.stdout;
      }
      expect(await (scene.after?.(output) ?? true), output).toBe(true);
    },
  );

  it("accept the example of the settings", async () => {
    await world.install();
    await world.kubectl("apply --server-side --force-conflicts -f docs/examples/settings.yaml");
    await world.install();
    expect((await world.pass()).problems).toEqual([]);
  });
});
