// A real control plane for one test file, put back to a bare installation before each test.
import { join } from "node:path";
import { dump } from "js-yaml";
import { guessResource } from "../../cli/operations/files/known-kinds.ts";
import { startControlPlane } from "../control-plane/index.ts";
import { startProxy } from "./proxy.ts";
import { writeKubeconfig } from "../control-plane/kubeconfig.ts";
import { Transport } from "../../shared/kubernetes/client/transport.ts";
import { Client, pathOf } from "../../shared/kubernetes/client/client.ts";
import { kubeconfigConnection } from "../../cli/access/kubeconfig.ts";
import { kuskCrds } from "./outside-data.ts";
import { configMap, namespaceOf } from "./builders.ts";
import { until } from "./until.ts";
import { listAll } from "../../shared/kubernetes/client/list.ts";
import { thisRelease } from "../../infra/catalog/index.ts";
import { install } from "../../cli/operations/install/install.ts";
import { functionsMay, untilRbacIsInForce } from "./rbac.ts";
import { runPass } from "../../shared/engine/index.ts";
import { housekeeper, housekeeperJson, run } from "./cli.ts";
import { ignoring404, sweep } from "./sweep.ts";
import { auditedDuring } from "./audit-log.ts";
import { SERVICE_REPORTS } from "../../shared/api/names.ts";
import { bareObject } from "../../shared/kubernetes/objects/object.ts";
import { ClusterReader } from "../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../shared/reading/configuration.ts";
import { jsonClone } from "../../shared/util/json.ts";

const SYSTEM = "housekeeper-system";

const resourceOf = (object) => guessResource(object, object.metadata?.namespace ?? "");

export class TestCluster {
  /** A namespace of the current test's own. */
  ns = "";
  /** More namespaces that are emptied after the current test. */
  leftovers = [];
  #count = 0;
  #aheadMs = 0;

  async start({ kusk = true, ...options }) {
    this.plane = await startControlPlane(options);
    this.proxy = await startProxy(this.plane);
    this.admin = this.clientFor(this.plane.admin.kubeconfig);
    /** The functions' user, through the proxy. */
    this.proxiedKubeconfig = join(this.plane.directory, "proxied.kubeconfig");
    writeKubeconfig(this.proxiedKubeconfig, {
      server: this.proxy.url,
      ca: this.plane.ca,
      token: this.plane.functions.token,
    });
    this.proxiedAdminKubeconfig = join(this.plane.directory, "proxied-admin.kubeconfig");
    writeKubeconfig(this.proxiedAdminKubeconfig, {
      server: this.proxy.url,
      ca: this.plane.ca,
      token: this.plane.admin.token,
    });
    this.functions = this.clientFor(this.proxiedKubeconfig);
    this.kusk = kusk;
  }

  async stop() {
    await this.proxy?.stop();
    await this.plane?.stop();
  }

  /** A client whose clock `advance` moves. */
  clientFor(kubeconfig, timeoutMs) {
    const ahead = () => this.#aheadMs;
    class Warped extends Transport {
      now() {
        return super.now() + ahead();
      }
    }
    return new Client(new Warped(kubeconfigConnection({ kubeconfig }), timeoutMs));
  }

  advance(ms) {
    this.#aheadMs += ms;
  }

  async reset() {
    this.#aheadMs = 0;
    this.proxy.intercept = undefined;
    await sweep(this.admin, [this.ns, ...this.leftovers.splice(0)]);
    this.ns = await this.freshNamespace();
    if (this.kusk) await this.addCrds(...kuskCrds());
    this.proxy.requests.length = 0;
  }

  async freshNamespace(labels = {}) {
    const name = `test-${++this.#count}`;
    await this.apply(namespaceOf(name, labels));
    return name;
  }

  async addCrds(...crds) {
    for (const crd of crds) {
      const { group, names, versions } = crd.spec;
      const version = versions.find(({ served }) => served).name;
      const isServed = () =>
        this.admin.request({ method: "GET", path: `/apis/${group}/${version}` }).then(
          ({ resources }) => resources.some(({ name }) => name === names.plural),
          () => false,
        );
      if (await isServed()) continue;
      await this.apply(crd);
      await until(isServed);
    }
  }

  async removeCrd(name) {
    const crd = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name } };
    const { spec } = await this.get(crd);
    await this.remove(crd);
    await until(async () => !(await this.exists(crd)));
    const discovered = () =>
      this.admin.request({ method: "GET", path: `/apis/${spec.group}/${spec.versions[0].name}` });
    await until(() =>
      discovered().then(
        ({ resources }) => !resources.some((one) => one.name === spec.names.plural),
        () => true,
      ),
    );
  }

  /** Server-side apply as a person. */
  async apply(...objects) {
    const applied = [];
    for (const object of objects)
      applied.push(await this.admin.apply(resourceOf(object), object, { manager: "a-person" }));
    return applied[0];
  }

  /** A merge patch as a person, or a JSON patch if it is a list. */
  patch(object, body, subresource = "") {
    const contentType = `application/${Array.isArray(body) ? "json" : "merge"}-patch+json`;
    const path = pathOf(resourceOf(object), object.metadata) + subresource;
    return this.admin.request({ method: "PATCH", path, body, contentType, query: { fieldManager: "kubectl-edit" } });
  }

  get(object) {
    return this.admin.get(resourceOf(object), object.metadata).catch(ignoring404);
  }

  async exists(object) {
    return (await this.get(object)) !== undefined;
  }

  async uid(object) {
    return (await this.get(object))?.metadata.uid;
  }

  /** What must be the same of objects that were left untouched. */
  async essences(objects) {
    const live = await Promise.all(objects.map((object) => this.get(object)));
    return live.map(({ metadata: { uid }, spec, rules }) => ({ uid, spec, rules }));
  }

  list(apiVersion, kind, inNamespace, labelSelector) {
    return listAll(this.admin, guessResource({ apiVersion, kind }), { namespace: inNamespace, labelSelector });
  }

  async remove(...objects) {
    for (const object of objects) {
      await this.admin
        .request({ method: "DELETE", path: pathOf(resourceOf(object), object.metadata) })
        .catch(ignoring404);
    }
  }

  /** `install` as an administrator. It returns once the rights that it gave are in force. */
  async install({ catalogs = [], features = [], settings, release = thisRelease(), ...options } = {}) {
    const files = settings ? [...features, settingsMap(settings)] : features;
    const report = await install(this.admin, release, { choices: { catalogs, images: {} }, files, ...options });
    if (report.problems.length > 0) throw new Error(`install failed: ${JSON.stringify(report.problems)}`);
    await this.rbacInForce();
    return jsonClone(report);
  }

  rbacInForce() {
    return untilRbacIsInForce(this, `sync-${++this.#count}`);
  }

  functionsMay(resourceAttributes) {
    return functionsMay(this, resourceAttributes);
  }

  /** Settings as an object, or as the text itself. */
  setSettings(settings) {
    return this.apply(settingsMap(settings));
  }

  /** The record and the memory as passes see them, with what is in the ServiceReports. */
  async stored() {
    return jsonClone((await observeConfiguration(new ClusterReader(this.admin))).stored);
  }

  async record() {
    const { configMap: stored, record } = await this.stored();
    return stored && record;
  }

  async memory() {
    return (await this.stored()).memory;
  }

  report(namespace = this.ns) {
    return this.get(bareObject(SERVICE_REPORTS, "housekeeper", namespace));
  }

  /** Says in a Deployment's status that its pods run. With controllers, that would be overwritten. */
  async makeReady(deployment) {
    const { metadata, spec } = await this.get(deployment);
    const counts = ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"].map((field) => [
      field,
      spec.replicas,
    ]);
    await this.patch(
      deployment,
      { status: { ...Object.fromEntries(counts), observedGeneration: metadata.generation } },
      "/status",
    );
  }

  /** One pass as the functions' user, under the RBAC that `install` made. Its report is as a function returns it. */
  async pass(options = {}, client = this.functions) {
    return jsonClone((await this.runPass(options, client)).report);
  }

  /** The same, with the pass's whole result. */
  runPass(options = {}, client = this.functions) {
    return runPass(client, { holder: "a test", whenBusy: "requeue", ...options });
  }

  cleanup(cleanup = {}, options = {}) {
    return this.pass({ cleanup, whenBusy: "wait", ...options });
  }

  /** A pass to mark, the default grace period, and a pass to sweep, whose report is returned. */
  async markAndSweep() {
    await this.pass();
    this.advance(16 * 60_000);
    return this.pass();
  }

  /** The built command, as an administrator unless `env.KUBECONFIG` says otherwise. */
  cli(args, options = {}) {
    return housekeeper(args, { ...options, env: { KUBECONFIG: this.plane.admin.kubeconfig, ...options.env } });
  }

  json(args, options = {}) {
    return housekeeperJson(args, { ...options, env: { KUBECONFIG: this.plane.admin.kubeconfig, ...options.env } });
  }

  async kubectl(args, input = "") {
    const text = typeof input === "string" ? input : input.map((object) => dump(object)).join("---\n");
    const result = await run(this.plane.kubectl, ["--kubeconfig", this.plane.admin.kubeconfig, ...args.split(" ")], {
      input: text,
    });
    if (result.status !== 0) throw new Error(`kubectl ${args}: ${result.stderr}`);
    return result.stdout;
  }

  /** The entries that the server's audit log shows for `user` while `act` runs. */
  requestsDuring(act, user = this.plane.functions.user) {
    return auditedDuring(this.plane.auditLog, (marker) => this.get(configMap("default", marker)), act, user);
  }

  /** The writes among them, as `verb resource/name`. */
  async writesDuring(act, user) {
    return (await this.requestsDuring(act, user))
      .filter(({ verb }) => !["get", "list", "watch"].includes(verb))
      .map(({ verb, objectRef }) => `${verb} ${objectRef.resource}/${objectRef.name}`);
  }
}

function settingsMap(settings) {
  return configMap(SYSTEM, "housekeeper", {
    "settings.yaml": typeof settings === "string" ? settings : dump(settings),
  });
}
