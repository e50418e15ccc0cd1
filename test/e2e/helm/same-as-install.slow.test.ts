// What `helm template` renders, beside what `install --print` writes.
import { loadAll } from "js-yaml";
import { expect, it } from "vitest";
import { housekeeper } from "../../../dev/harness/cli.ts";
import { thisRelease } from "../../../infra/catalog/index.ts";
import { keyOf } from "../../../shared/kubernetes/objects/object.ts";
import { helm } from "./helm.ts";
import { CHART } from "./pod.ts";

const NO_CLUSTER = { plane: { admin: { kubeconfig: process.env.KUBECONFIG } } };
const ALL = [...thisRelease().catalogs.keys()];

const rendered = async (values, flags = "--kube-version 1.33.0") =>
  loadAll(await helm(NO_CLUSTER, `template housekeeper ${CHART} --include-crds ${flags}`, values)).filter(Boolean);
const printed = async (flags) => loadAll((await housekeeper(`install --print ${flags}`)).stdout).filter(Boolean);
const specsOf = (objects, kind) =>
  Object.fromEntries(
    objects.filter((one) => one.kind === kind).map(({ metadata, spec }) => [metadata.name.replace("-pod-", "-"), spec]),
  );

/** Each right of the named roles, as `namespace verb group/resource name`. */
const rightsOf = (objects, name) =>
  objects
    .filter(({ metadata }) => metadata.name === name)
    .flatMap(({ metadata: { namespace = "" }, rules = [] }) =>
      rules.flatMap(({ apiGroups, resources, verbs, resourceNames = [""] }) =>
        apiGroups.flatMap((group) =>
          resources.flatMap((resource) =>
            verbs.flatMap((verb) => resourceNames.map((one) => `${namespace} ${verb} ${group}/${resource} ${one}`)),
          ),
        ),
      ),
    );

it.for([...ALL.map((one) => [one]), ["mocking", "envoy-gateway"], ALL])(
  "the catalogs %s are install's",
  async (catalogs) => {
    const [chart, install] = await Promise.all([
      rendered({ catalogs }),
      printed(catalogs.map((one) => `--catalog ${one}`).join(" ")),
    ]);
    expect(specsOf(chart, "FeatureService")).toEqual(specsOf(install, "FeatureService"));
    const aliases = (objects) => specsOf(objects, "ValidatingAdmissionPolicy")["housekeeper-aliases"];
    expect(aliases(chart)).toEqual(aliases(install));

    const [ofPod, ofFunctions] = [rightsOf(chart, "housekeeper-pod"), rightsOf(install, "housekeeper")];
    const ofAnyPod = rightsOf(await rendered({}), "housekeeper-pod");
    const isForFlags = (right) => right.startsWith("housekeeper-system");
    const isGiven = (right) => ofPod.includes(right) || ofPod.includes(right.replace(/^\S+/, ""));
    expect(ofFunctions.length).toBeGreaterThan(20);
    expect(ofFunctions.filter((right) => !isGiven(right) && !isForFlags(right))).toEqual([]);
    expect(ofPod.filter((right) => !ofFunctions.includes(right) && !ofAnyPod.includes(right))).toEqual([]);
  },
);

it("no object comes from both the chart and install --print --for-chart", async () => {
  const ofChart = (await rendered({ catalogs: ["mocking"] })).map(keyOf);
  const rest = await printed("--for-chart --catalog mocking -f docs/examples/own-gateway.yaml");
  expect(Object.keys(specsOf(rest, "FeatureService"))).toEqual(["counters"]);
  expect(rightsOf(rest, "housekeeper")).toContain("limits create apps/deployments ");
  expect(rest.map(keyOf).filter((key) => ofChart.includes(key))).toEqual([]);
});

it("grants a group that Argo CD does not pass on, and no unconfined right on an old server", async () => {
  const rights = rightsOf(
    await rendered({ apiGroups: ["packages.operators.coreos.com"], catalogs: ["mocking"] }, "--kube-version 1.29.0"),
    "housekeeper-pod",
  );
  expect(rights).toContain(" list packages.operators.coreos.com/* ");
  expect(rights.filter((right) => /^ (create|patch|delete) (\/services|batch\/cronjobs)/.test(right))).toEqual([]);
});

it.for([
  [{ policies: { bad: { gracePeriod: "1h" } } }, "namespaceSelector"],
  [{ replica: 1 }, "replica"],
  [{ catalogs: ["mocks"] }, "catalogs"],
  [{ features: { mocks: { gracePeriod: "1h" } } }, "features.mocks: no catalog has that feature"],
  [{ features: { mocking: { resources: [] } } }, "resources"],
])("refuses the values %j", ([values, cause]) => expect(rendered(values)).rejects.toThrow(cause));
