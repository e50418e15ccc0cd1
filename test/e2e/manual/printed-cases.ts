// For each next step: how to make a command print it, and what running it must do. `?` stands for one word, `...` for any.
import { loadAll } from "js-yaml";
import { countOf, withCount } from "../../../shared/api/sleep.ts";
import {
  asCronJob,
  callerIn,
  calling,
  fromSecret,
  redis,
  resource,
  served,
  sleeper,
  sleepPolicy,
  withVariables,
} from "../../../dev/harness/add-ons.ts";
import {
  configMap,
  custom,
  definitionMap,
  demandFor,
  deployment,
  feature,
  featureOf,
  service,
  UNREADABLE,
} from "../../../dev/harness/builders.ts";
import { withMetadata } from "../../../shared/kubernetes/objects/object.ts";
import { LABEL } from "../../../shared/api/names.ts";

const SETTINGS = configMap("housekeeper-system", "housekeeper");
const saying = (pattern) => (text) => pattern.test(text);

/** Each case begins with a Redis `cache` and its Service. */
export function casesIn(cluster) {
  const count = async () => countOf(await cluster.get(redis(cluster.ns)));
  const isAwake = async () => (await count()) === 1;
  const isAsleep = async () => (await count()) === 0;
  const installed = (spec?) => cluster.install({ features: [sleeper(redis(cluster.ns), spec)] });
  const asleep = () => installed().then(() => cluster.cleanup({ features: ["cache"], skipGracePeriod: true }));
  const own = (name = "cache") => service(cluster.ns, name);
  const owning = (spec?, name = "cache") => featureOf(name, [own(name)], spec);
  const enabled = (...names) => cluster.install({ features: names.map((name) => owning({ mode: "Enabled" }, name)) });
  const isOurs = async () => "housekeeper.dev/feature" in (await cluster.get(own())).metadata.labels;
  const modeIs = (mode) => async () => ((await cluster.get(feature("cache"))).spec.mode ?? "Auto") === mode;
  const isGone = (name) => async () => !(await cluster.exists(own(name)));
  const withApplication = () => cluster.apply(deployment(cluster.ns, "app"));
  const withTwin = () =>
    cluster.apply(service(cluster.ns, "twin", { selector: { app: "cache" }, ports: [{ name: "other", port: 81 }] }));
  const ofHelm = (one) => withMetadata(one, { annotations: { "meta.helm.sh/release-name": "shop" } });
  const nightly = () => asCronJob(calling(cluster.ns, "nightly", "cache"));
  const helmSecret = () =>
    withMetadata(resource("v1", "Secret", cluster.ns, "release", {}), { labels: { owner: "helm", name: "shop" } });

  async function orphaned() {
    await enabled("left");
    await cluster.pass();
    await cluster.remove(feature("left"));
  }

  async function wholePreviewAsleep() {
    await cluster.apply(nightly());
    await cluster.kubectl(`label namespace ${cluster.ns} env=${cluster.ns}`);
    await cluster.install({
      features: [sleepPolicy("all", cluster.ns, { gracePeriod: "0s", applications: { unchangedFor: "1d" } })],
    });
    await cluster.pass();
    cluster.advance(86_400_000);
    await cluster.pass();
  }

  const NEW = "housekeeper new ? --service ?";
  const CLEANUP = "housekeeper cleanup --feature ? --yes";
  const SCALE = "kubectl scale ? ? --namespace ? ?";
  return [
    {
      from: "scan",
      step: NEW,
      works: async (_, shell) => (await shell(`housekeeper validate ${cluster.ns}-cache.yaml`)).status === 0,
    },
    { given: withApplication, from: "scan", step: NEW, works: saying(/findCallers: true/) },
    {
      given: () => cluster.apply(...served({ ...redis(cluster.ns, "agent"), kind: "DaemonSet" })).then(withApplication),
      from: "scan",
      step: NEW,
      works: saying(/name: cache/),
    },
    {
      given: withApplication,
      from: "scan --prometheus http://127.0.0.1:1 --window 1d",
      step: NEW,
      works: saying(/quietFor: 1d/),
    },
    {
      given: () =>
        cluster.apply(
          withVariables("default", "app", { REDIS_URL: fromSecret("app", "url") }),
          resource("v1", "Secret", "default", "app", { stringData: { url: "redis://redis.example.test" } }),
        ),
      from: "scan",
      step: "housekeeper scan --read-secrets -n ?",
      works: (text) => cluster.remove(deployment("default", "app")).then(() => /Redis +idle/.test(text)),
    },
    {
      // The Service has no endpoints, so the server dials nothing.
      given: () => cluster.apply(service(cluster.ns, "prometheus")).then(withApplication),
      from: "scan",
      step: "housekeeper scan -n ? --prometheus ?",
      status: 1,
      works: saying(/Prometheus could not be asked: services "prometheus"/),
    },
    {
      given: () => cluster.apply(withCount(calling(cluster.ns, "app", "cache"), 0)).then(() => cluster.install()),
      from: "scan",
      step: "housekeeper plan -f policy.yaml",
      works: saying(/sleep +Deployment \S+cache/),
    },
    { given: () => cluster.install(), from: "why NS/cache", step: "housekeeper scan", works: saying(/Redis +idle/) },
    { given: () => cluster.install(), from: "why NS", step: "housekeeper scan -n ?", works: saying(/Redis +idle/) },
    { given: asleep, from: "why NS/cache", step: "housekeeper wake ?", works: isAwake },
    { given: asleep, from: "why NS", step: "housekeeper wake ?", works: isAwake },
    { given: asleep, from: "why NS/cache", step: SCALE, works: isAwake },
    { given: asleep, from: "status -n NS", step: SCALE, works: isAwake },
    {
      given: wholePreviewAsleep,
      from: "why NS/nightly",
      step: "kubectl patch cronjob ? --namespace ? -p ?",
      works: async () => countOf(await cluster.get(nightly())) === 1,
    },
    {
      async given() {
        await cluster.apply(callerIn(cluster.ns));
        await cluster.patch(redis(cluster.ns), { spec: { replicas: 0 } });
        await installed();
      },
      from: "reconcile",
      step: SCALE,
      works: isAwake,
    },
    {
      async given() {
        await installed({ gracePeriod: "0s" });
        // A cleanup does not retry a sleep of the last minute.
        cluster.advance(-120_000);
        for (let returns = 0; returns < 3; returns++) {
          await cluster.pass();
          await cluster.patch(redis(cluster.ns), { spec: { replicas: 1 } });
        }
        await cluster.pass();
      },
      from: "status -n NS",
      step: CLEANUP,
      works: isAsleep,
    },
    { given: orphaned, from: "reconcile", step: CLEANUP, works: isGone("left") },
    {
      given: () =>
        orphaned().then(() =>
          cluster.patch(configMap("housekeeper-system", "housekeeper-record"), { data: { "record.json": "{" } }),
        ),
      from: "reconcile",
      step: "housekeeper cleanup --deep --yes",
      works: isGone("left"),
    },
    {
      async given() {
        await cluster.apply(...served(redis(cluster.ns, "other")));
        const features = ["cache", "other"].map((name) => sleeper(redis(cluster.ns, name), { gracePeriod: "0s" }));
        await cluster.install({ features, settings: { maxRemovals: 1 } });
      },
      from: "reconcile",
      step: "housekeeper cleanup --yes",
      works: isAsleep,
    },
    {
      async given() {
        await cluster.apply(
          ...served(redis(cluster.ns, "front", { container: { env: [{ name: "PEER", value: "cache:6379" }] } })),
        );
        await withApplication();
        await cluster.install({
          features: [sleeper(redis(cluster.ns), { possibleCallers: "Ignore" }), sleeper(redis(cluster.ns, "front"))],
        });
      },
      from: "cleanup --skip-grace-period",
      step: "housekeeper why ?",
      works: saying(/front[^]*Deployment \S+app/),
    },
    { given: asleep, from: "restore cache", step: "housekeeper enable ?", works: isAwake },
    { given: () => enabled("cache"), from: "plan", step: "housekeeper adopt ? --yes", works: isOurs },
    {
      given: () => cluster.install({ features: [owning()] }),
      from: "adopt cache --yes",
      step: "housekeeper auto ?",
      works: modeIs("Auto"),
    },
    {
      given: () => cluster.apply(ofHelm(own()), helmSecret()).then(() => enabled("cache")),
      from: "adopt cache",
      step: "kubectl delete secret --namespace ? --selector ?",
      works: async () => !(await cluster.exists(helmSecret())),
    },
    {
      async given() {
        await cluster.apply(own("front"));
        await cluster.install({ features: [owning(), owning({ dependsOn: ["cache"] }, "front")] });
        for (const line of ["adopt cache front --yes", "auto cache", "auto front", "cleanup --skip-grace-period --yes"])
          await cluster.json(line);
      },
      from: "restore front",
      step: "housekeeper restore ?",
      works: () => cluster.exists(own()),
    },
    { given: withTwin, from: "consolidate -n NS", step: "kubectl -n ? delete service ...", works: isGone("twin") },
    {
      async given() {
        const twin = service(cluster.ns, "twin", { selector: { app: "cache" }, ports: [{ name: "other", port: 81 }] });
        await cluster.install({ features: [featureOf("cache", [twin], { mode: "Enabled" })] });
        await cluster.pass();
      },
      from: "consolidate -n NS",
      step: "housekeeper disable ?",
      works: modeIs("Disabled"),
    },
    {
      given: () => installed().then(() => cluster.remove(SETTINGS)),
      from: "status",
      step: "housekeeper install",
      works: () => cluster.exists(SETTINGS),
    },
    {
      given: () => cluster.install({ settings: { suspend: true } }),
      from: "doctor",
      step: "kubectl edit configmap ? --namespace ?",
      works: async () => (await cluster.get(SETTINGS)).data["settings.yaml"].includes("suspend: false"),
    },
    {
      given: () =>
        cluster
          .install()
          .then(() => cluster.apply(owning({ suspend: true, neededWhen: [{ operation: { path: "a..b" } }] }))),
      from: "doctor",
      step: "kubectl edit ? ? ...",
      works: async () => (await cluster.get(feature("cache"))).spec.suspend === false,
    },
    {
      given: () =>
        cluster.install().then(() => cluster.apply(featureOf("cache", [custom("Unserved", cluster.ns, "one")]))),
      from: "install",
      step: "housekeeper doctor",
      works: saying(/0 failures/),
    },
    {
      given: () =>
        installed()
          .then(() => cluster.apply(definitionMap(cluster.ns, "broken", UNREADABLE)))
          .then(() => cluster.pass()),
      from: "doctor",
      step: "housekeeper status -n ?",
      works: saying(/ConfigMap broken/),
    },
    {
      given: () =>
        installed().then(() =>
          cluster.apply(definitionMap(cluster.ns, "broken", UNREADABLE), demandFor(cluster.ns, "other")),
        ),
      from: "reconcile --for configmap/NS/wants-other",
      step: "housekeeper status",
      status: 1,
      works: saying(/ConfigMap \S+broken/),
    },
    {
      files: () => ({ "app.yaml": deployment(undefined, "app") }),
      from: "install -f app.yaml",
      step: "housekeeper new NAME -f PATH -n NAMESPACE",
      placeholders: () => ({ NAME: "app", PATH: "app.yaml", NAMESPACE: cluster.ns }),
      works: saying(/kind: FeatureService[^]*kind: Deployment/),
    },
    {
      async given() {
        await cluster.install();
        await cluster.apply(owning({}, "own"));
        await cluster.remove(configMap("housekeeper-system", "housekeeper-install"));
        await cluster.apply(withMetadata(deployment("housekeeper-system", "pod"), { labels: { [LABEL.chart]: "a" } }));
      },
      from: "doctor",
      files: () => ({ "own.yaml": owning({}, "own") }),
      step: "housekeeper install --print --for-chart -f FILE",
      placeholders: () => ({ FILE: "own.yaml" }),
      works: (_text, _shell, stdout) =>
        loadAll(stdout).some(
          ({ metadata, rules }) =>
            metadata.namespace === cluster.ns && rules?.some(({ resources }) => resources.includes("services")),
        ),
    },
  ];
}
