import { mayKeepData, storageSettingsOf, whyHoldsData } from "../../add-ons/stored-data.ts";
import type { Survey } from "../../add-ons/survey.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import { CONFIG_MAPS } from "../../kubernetes/objects/resources.ts";
import { configMapsUsedBy } from "../../kubernetes/objects/workloads.ts";
import { textOf } from "../../util/json.ts";
import { getOrInsert, mapInParallel } from "../../util/collections.ts";
import type { Reader } from "../../reading/reader.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";

/** A warm pass is given the same objects again, for as long as they do not change. */
const byItself = new WeakMap<KubeObject, string | undefined>();

/** What a sleep of this workload would lose, going by the ConfigMaps that a search has seen. */
function whyHoldsDataIn(survey: Survey, workload: KubeObject): string | undefined {
  const profile = survey.get(keyOf(workload));
  const files = (profile ? survey.configMapsOf(profile) : []).flatMap(({ storage }) => (storage ? [storage] : []));
  return files.length > 0
    ? whyHoldsData(workload, files)
    : getOrInsert(byItself, workload, () => whyHoldsData(workload, []));
}

/** With no search to go by, each ConfigMap that matters is read. One that cannot be read shows no cache. */
export async function observeStoredData(
  reader: Reader,
  workloads: Snapshot["workloads"],
  survey: Survey | undefined,
): Promise<Snapshot["holdsData"]> {
  const causes = new Map<string, string>();
  const note = (key: string, cause: string | undefined): unknown => cause && causes.set(key, cause);
  const unsurveyed: KubeObject[] = [];
  for (const [key, live] of workloads) {
    if (live && survey?.get(key)) note(key, whyHoldsDataIn(survey, live));
    else if (live) unsurveyed.push(live);
  }
  await mapInParallel(unsurveyed, async (live) => {
    const names = mayKeepData(live) ? new Set(configMapsUsedBy(live).map(textOf)) : [];
    const query = { type: CONFIG_MAPS, namespace: live.metadata.namespace, listOnly: true };
    const listings = await mapInParallel(names, (name) => reader.list({ ...query, name }, storageSettingsOf));
    note(
      keyOf(live),
      whyHoldsData(
        live,
        listings.flatMap(({ items }) => items.flat()),
      ),
    );
  });
  return causes;
}
