import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { install } from "../../cli/operations/install/install.ts";
import { manifestsYaml } from "../../cli/output/manifests.ts";
import { coloursFor } from "../../cli/output/terminal.ts";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { thisRelease } from "../../infra/catalog/index.ts";
import { ownConfigMap, SETTINGS_KEY, SETTINGS_NAME } from "../../shared/api/names.ts";
import type { Report } from "../../shared/api/report.ts";
import { bareObject, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { NAMESPACES, SERVICES } from "../../shared/kubernetes/objects/resources.ts";
import { looseKuskCrds } from "../control-plane/loose-crds.ts";
import type { Stage } from "./stage.ts";
import { asText } from "../../cli/output/formats/text.ts";
import { reportView } from "../../cli/output/views/report.ts";
import { widthOf } from "../../cli/output/wrap.ts";

const GRACE_SECONDS = 3;
const AUTH_SERVICE = "kusk-gateway-auth-service";
const CORE_PORTS = { xds: 18000, validator: 17000, webhooks: 443 };
const colours = coloursFor(process.stdout);

export function say(heading: string): void {
  console.log(`\n${colours.bold(heading)}`);
}

export function show(text: string): void {
  console.log(text.trimEnd().replace(/^(?=.)/gm, "   "));
}

export function showReport(report: Report): void {
  show(asText(reportView(report, Date.now()).blocks, { colours, width: widthOf(process.stdout) - 4 }));
}

function coreServices(): KubeObject[] {
  return Object.entries(CORE_PORTS).map(([name, port]) => ({
    ...bareObject(SERVICES, `kusk-gateway-${name}-service`, "kusk-system"),
    spec: {
      selector: { "app.kubernetes.io/component": "kusk-gateway-manager" },
      ports: [{ name, port, targetPort: name }],
    },
  }));
}

/** Each step is checked against the cluster, so a story that ends has happened. */
export async function playStory({ admin, kubectl, audit, tick }: Stage): Promise<void> {
  const apply = (text: string): string => kubectl(["apply", "-f", "-"], text);
  const hasAuthService = async (): Promise<boolean> =>
    Boolean(await admin.get(SERVICES, { namespace: "kusk-system", name: AUTH_SERVICE }));
  const readCore = (): Promise<unknown[]> =>
    Promise.all(coreServices().map(({ metadata }) => admin.get(SERVICES, metadata)));
  const showServices = (): void => show(kubectl(["get", "services", "-n", "kusk-system"]));

  say("1. A cluster with Kusk's kinds and core Services, and `housekeeper install --catalog kusk`");
  apply(
    manifestsYaml([
      ...looseKuskCrds(),
      ...["kusk-system", "shop"].map((name) => bareObject(NAMESPACES, name)),
      ...coreServices(),
    ]),
  );
  kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  const core = await readCore();
  const settings = ownConfigMap(SETTINGS_NAME, { [SETTINGS_KEY]: `gracePeriod: ${GRACE_SECONDS}s\n` });
  const installed = await install(admin, thisRelease(), {
    choices: { catalogs: ["kusk"], images: {} },
    files: [settings],
  });
  assert.deepEqual(installed.problems, []);
  await audit();
  showServices();

  say("2. Someone applies an API that uses Cloudentity on POST /orders");
  const api = readFileSync(join(PACKAGE_ROOT, "docs/examples/orders-api.yaml"), "utf8");
  show(apply(api));
  const { lines, report } = await untilWoken(audit);
  say(`3. The audit function is given the ${lines} new lines of the API server's audit log`);
  showReport(report);
  assert.ok(await hasAuthService(), "the auth Service did not appear");
  console.log();
  showServices();

  say("4. The policy is removed, and a tick marks the Service");
  show(apply(api.replace(/^.*cloudentity.*\n/m, "")));
  showReport(await tick());
  assert.ok(await hasAuthService(), "the auth Service went before its grace period was over");

  say(`5. After the grace period (${GRACE_SECONDS} s here, 15 minutes by default), a tick removes it`);
  await sleep(GRACE_SECONDS * 1000);
  showReport(await tick());
  assert.ok(!(await hasAuthService()), "the auth Service is still there");

  assert.deepEqual(await readCore(), core);
  say("6. The core Services are untouched, down to their resourceVersions");
  showServices();
}

/** The server logs a request a moment after it has answered it. */
async function untilWoken(audit: Stage["audit"]): ReturnType<Stage["audit"]> {
  for (let attempt = 1; ; attempt++) {
    const result = await audit();
    if (result.report.features.length > 0 || attempt === 50) return result;
    await sleep(100);
  }
}
