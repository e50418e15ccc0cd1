// A cluster of 3,000 workloads and 10,000 ConfigMaps, in which 100 add-ons each have callers.
import { mapInParallel } from "../../shared/util/collections.ts";
import { redis, served, withVariables } from "../harness/add-ons.ts";
import { configMap, namespaceOf } from "../harness/builders.ts";

export const ADD_ONS = 100;
const [WORKLOADS, CONFIG_MAPS] = [3000, 10_000];
export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);
export const teamOf = (index) => `team-${index % ADD_ONS}`;
export const addOnOf = (index) => redis(teamOf(index), `cache-${index}`);

/** Half a kilobyte of variables, or 2 KB of settings, with words and addresses that name no add-on. */
const settingsOf = (index, count) =>
  Object.fromEntries(
    range(0, count).map((line) => [`SETTING_${line}`, `https://service-${index}-${line}.example.test/v1`]),
  );

export async function fillCluster(cluster) {
  const applyAll = (objects) => mapInParallel(objects, (object) => cluster.apply(object).then(() => true));
  await applyAll(range(0, ADD_ONS).map((index) => namespaceOf(teamOf(index))));
  await applyAll(range(0, ADD_ONS).flatMap((index) => served(addOnOf(index), { clusterIP: "None" })));
  await applyAll(
    range(ADD_ONS, WORKLOADS).flatMap((index) =>
      served(
        withVariables(teamOf(index), `app-${index}`, {
          ...settingsOf(index, 8),
          STORE: `cache-${index % ADD_ONS}:6379`,
        }),
        { clusterIP: "None" },
      ),
    ),
  );
  await applyAll(
    range(0, CONFIG_MAPS).map((index) => {
      const text = Object.entries(settingsOf(index, 40))
        .map((pair) => pair.join(": "))
        .join("\n");
      return configMap(teamOf(index), `settings-${index}`, { "settings.yaml": text });
    }),
  );
  return { applyAll, addOns: range(0, ADD_ONS).map(addOnOf) };
}
