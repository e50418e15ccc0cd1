// Five public applications as previews of three sorts, beside a production application that hides its addresses.
import { fromSecret, withVariables } from "../../dev/harness/add-ons.ts";
import { namespaceOf } from "../../dev/harness/builders.ts";
import { outsideText } from "../../dev/harness/outside-data.ts";
import { countOf, withCount } from "../../shared/api/sleep.ts";
import { parseDocuments } from "../../shared/openapi/yaml.ts";
import { mapInParallel } from "../../shared/util/collections.ts";

const APPLICATIONS = {
  "podinfo-redis": "podinfo",
  "retail-store": "retail-store",
  netbox: "netbox",
  superset: "superset",
  "robot-shop": "robot-shop",
};
export const SORTS = ["used", "resting", "abandoned"];
const IS_A_STORE = /redis|valkey|postgres|mysql|mongo|rabbitmq|dynamodb/;
const KINDS = [
  ["apps/v1", "Deployment"],
  ["apps/v1", "StatefulSet"],
  ["batch/v1", "CronJob"],
];

function copyOf(application, namespace) {
  const home = APPLICATIONS[application];
  const text = outsideText(`apps/${application}.yaml`)
    .replaceAll(`.${home}.svc`, `.${namespace}.svc`)
    .replace(new RegExp(`(namespace: "?)${home}\\b`, "g"), `$1${namespace}`);
  return parseDocuments(text).filter((object) => object && object.kind !== "Namespace");
}

export function realPreviewsIn(cluster) {
  async function deploy(copies) {
    const previews = Object.keys(APPLICATIONS).flatMap((application) =>
      SORTS.flatMap((sort) =>
        Array.from({ length: copies }, (_, copy) => ({
          application,
          sort,
          namespace: `${sort}-${application}-${copy}`,
        })),
      ),
    );
    await cluster.apply(
      namespaceOf("production"),
      withVariables("production", "api", {
        REDIS_URL: fromSecret("api", "redis"),
        DATABASE_URL: fromSecret("api", "database"),
      }),
    );
    await mapInParallel(previews, async ({ application, sort, namespace }) => {
      const objects = copyOf(application, namespace).map((object) =>
        sort === "resting" && object.kind === "Deployment" && !IS_A_STORE.test(object.metadata.name)
          ? withCount(object, 0)
          : object,
      );
      await cluster.apply(namespaceOf(namespace, { env: "preview" }));
      await cluster.kubectl(`apply --server-side -n ${namespace} -f -`, objects);
      for (const job of objects.filter(({ kind }) => kind === "Job")) await finish(job);
    });
  }

  function finish(job) {
    const now = new Date().toISOString();
    const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" }));
    return cluster.patch(job, { status: { startTime: now, completionTime: now, succeeded: 1, conditions } }, "/status");
  }

  async function workloadsOf(sort) {
    const all = await Promise.all(KINDS.map(([apiVersion, kind]) => cluster.list(apiVersion, kind)));
    return all.flat().filter(({ metadata }) => metadata.namespace.startsWith(sort));
  }

  return {
    deploy,
    workloadsOf,
    /** By `namespace/name`. */
    async counts(sort = "") {
      const workloads = await workloadsOf(sort);
      return Object.fromEntries(
        workloads.map((one) => [`${one.metadata.namespace}/${one.metadata.name}`, countOf(one)]),
      );
    },
  };
}
