// Each step is checked against the cluster, so a story that ends has happened.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { manifestsYaml } from "../../cli/output/manifests.ts";
import type { Report } from "../../shared/api/report.ts";
import { bareObject } from "../../shared/kubernetes/objects/object.ts";
import { NAMESPACES } from "../../shared/kubernetes/objects/resources.ts";
import { writeKubeconfig } from "../control-plane/kubeconfig.ts";
import { looseKuskCrds } from "../control-plane/loose-crds.ts";
import { makeWorkloadsReady } from "../control-plane/stand-in-nodes.ts";
import { example, say, show, showChanges, tell } from "./narrate.ts";
import type { Stage } from "./stage.ts";

const AUTH_SERVICE = "Service/kusk-gateway-auth-service";

export async function comesAndGoes({ kubectl, housekeeper, audit, tick }: Stage): Promise<void> {
  tell("1. A service comes and goes with a definition");
  kubectl(
    "apply -f -",
    manifestsYaml([...looseKuskCrds(), ...["kusk-system", "store"].map((name) => bareObject(NAMESPACES, name))]),
  );
  kubectl("wait --for=condition=Established crd --all");
  await housekeeper("install --catalog kusk");
  kubectl(`patch featureservice cloudentity-auth --type merge -p {"spec":{"gracePeriod":"2s"}}`);
  await audit();

  say("A team applies an OpenAPI definition that protects POST /orders with an auth service.");
  const api = example("orders-api.yaml");
  kubectl("apply -f -", api);
  say("The API server's audit log starts the Lambda function `audit`.");
  assert.deepEqual(showChanges(await untilItWrites(audit)), [`create ${AUTH_SERVICE}`]);

  say("The team takes that line out again. The service is marked, and gets a grace period: here 2 seconds.");
  kubectl("apply -f -", api.replace(/^.*cloudentity.*\n/m, ""));
  assert.deepEqual(showChanges(await tick()), [`mark ${AUTH_SERVICE}`]);
  say("Nothing has asked for it since.");
  assert.deepEqual(showChanges(await untilItWrites(tick)), [`delete ${AUTH_SERVICE}`]);
}

export async function waitsForItsMock({ plane, admin, kubectl, housekeeper, tick }: Stage): Promise<void> {
  tell("2. A team waits for its mock");
  await housekeeper("install --catalog mocking");
  kubectl("create serviceaccount team -n store");
  // With no controllers, nothing joins these into the role `view`.
  for (const role of ["system:aggregate-to-view", "housekeeper-view-reports"])
    kubectl(`create rolebinding ${role} --clusterrole ${role} --serviceaccount store:team -n store`);
  const asTeam = join(plane.directory, "team.kubeconfig");
  writeKubeconfig(asTeam, { ...plane, token: kubectl("create token team -n store").trim() });

  say("The team's definition says `x-housekeeper: { features: [mocking] }`.");
  kubectl("apply -f -", example("mocked-api.yaml"));
  assert.ok(showChanges(await untilItWrites(tick)).includes("create Service/stock-mock"));
  const wait = "wait configmap/store/stock";
  say("With only the right to view its own namespace, it runs `housekeeper wait configmap/store/stock`.");
  const [answer] = await Promise.all([housekeeper(wait, { kubeconfig: asTeam }), makeWorkloadsReady(admin).then(tick)]);
  show(answer);
  assert.match(answer, /Ready +stock-mock\.store\.svc/);
}

export async function sleepsAndWakes({ admin, kubectl, housekeeper, tick }: Stage): Promise<void> {
  const scalings = async (count: number, action: string): Promise<string[]> => {
    const done: string[] = [];
    while (done.length < count) {
      await makeWorkloadsReady(admin);
      done.push(...showChanges(await untilItWrites(tick, action), [action]));
    }
    return done.map((one) => one.replace(/.*\//, ""));
  };
  tell("3. A preview sleeps and wakes in order");
  kubectl("apply -f -", example("gitops/apps/preview.yaml"));
  const policy = example("previews-trial.yaml").replace("10s", "0s").replace("30s", "5s");
  await housekeeper("install -f -", { input: policy });

  say(
    "The preview pr-7 has a web server, a CronJob and a database. Nobody changes it for 5 seconds; in earnest, 3 days.",
  );
  assert.equal((await scalings(3, "sleep")).at(-1), "db");
  say("Someone deploys a new version. The database comes first, and the CronJob last.");
  kubectl("set image deployment/web web=registry.example.com/web:2 -n pr-7");
  assert.deepEqual(await scalings(3, "wake"), ["db", "web", "report"]);
  kubectl("delete -f -", policy);
}

/** The server logs a request a moment after it has answered it, and a grace period takes its time. */
async function untilItWrites(pass: () => Promise<Report>, wanted?: string): Promise<Report> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const report = await pass();
    if (report.changes.some(({ outcome, action }) => outcome === "done" && action === (wanted ?? action)))
      return report;
    await sleep(300);
  }
  throw new Error("no pass has changed anything");
}
