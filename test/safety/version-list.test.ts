// An object that is missing from a list of versions is taken for deleted, and one with its old version for unchanged.
import { beforeEach, expect, it } from "vitest";
import { configMap, feature } from "../../dev/harness/builders.ts";
import { listAll, pickFromList } from "../../shared/kubernetes/client/list.ts";
import { decodeVersionList } from "../../shared/kubernetes/client/version-list.ts";
import { CONFIG_MAPS, CRDS } from "../../shared/kubernetes/objects/resources.ts";
import { FEATURE_SERVICES } from "../../shared/api/names.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster({ audit: false, kusk: false });
const proxied = () => cluster.clientFor(cluster.proxiedKubeconfig);
const versionsOf = (objects) =>
  objects.map(({ metadata: { name, namespace, uid, resourceVersion } }) => ({ name, namespace, uid, resourceVersion }));
const listVersions = (resource, options = {}) => listAll(proxied(), resource, { ...options, metadataOnly: "versions" });

/** Has each answer go through `change`, and gives the answers as the server sent them. */
function changingAnswers(change = (answer) => answer) {
  const answers = [];
  cluster.proxy.intercept = async (_request, forward) => {
    answers.push(await forward());
    return change(answers.at(-1));
  };
  return answers;
}

beforeEach(async () => {
  await cluster.install({ features: [feature("a", { neededWhen: [{ operation: { path: "x-a" } }] })] });
  const metadata = (name) => ({ name, namespace: cluster.ns, annotations: { note: "naïve ✓".repeat(30) } });
  await cluster.apply(...["a", "b", "c"].map((name) => ({ ...configMap(cluster.ns, name), metadata: metadata(name) })));
});

it.for([CONFIG_MAPS, CRDS, FEATURE_SERVICES])("gives the versions that JSON gives: $plural", async (kind) => {
  const answers = changingAnswers();
  const expected = versionsOf(await listAll(cluster.admin, kind));
  expect(expected.length).toBeGreaterThan(0);
  expect((await listVersions(kind)).map(({ metadata }) => metadata)).toEqual(expected);
  expect(answers.map(({ headers }) => headers["content-type"])).toEqual(["application/vnd.kubernetes.protobuf"]);
});

it("follows the pages of a long list, and reads an empty one", async () => {
  const options = { namespace: cluster.ns, large: true };
  await cluster.apply(...Array.from({ length: 60 }, (_, index) => configMap(cluster.ns, `more-${index}`)));
  const answers = changingAnswers();
  expect(versionsOf(await listVersions(CONFIG_MAPS, options))).toEqual(
    versionsOf(await listAll(cluster.admin, CONFIG_MAPS, options)),
  );
  expect(answers).toHaveLength(2);
  expect(await listVersions(CONFIG_MAPS, { labelSelector: "no-such-label" })).toEqual([]);
});

it("takes JSON from a server that speaks nothing else", async () => {
  const options = { namespace: cluster.ns };
  const items = await listAll(cluster.admin, CONFIG_MAPS, options);
  const body = JSON.stringify({ kind: "PartialObjectMetadataList", metadata: {}, items });
  cluster.proxy.intercept = () => ({ status: 200, headers: { "content-type": "application/json" }, body });
  expect(versionsOf(await listVersions(CONFIG_MAPS, options))).toEqual(versionsOf(items));
});

it("fails on an answer that a proxy has shortened, wherever the cut is", async () => {
  const options = { namespace: cluster.ns, metadataOnly: "versions" };
  const answers = changingAnswers((answer) => ({ ...answer, body: answer.body.subarray(0, answer.body.length >> 1) }));
  const { error } = await pickFromList(proxied(), CONFIG_MAPS, options, (object) => object);
  expect(error.message).toContain("is not whole Protobuf");

  const [{ body }] = answers;
  const whole = decodeVersionList(body);
  expect(whole.items).toHaveLength(3);
  const readings = Array.from({ length: body.length }, (_, end) => body.subarray(0, end)).flatMap((cut) => {
    try {
      return decodeVersionList(cut);
    } catch {
      return [];
    }
  });
  // Two empty fields come after the list, and a cut before either loses nothing.
  expect(readings).toEqual([whole, whole]);
});
