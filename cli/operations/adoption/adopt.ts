import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { exclusively, type CommandOptions } from "../../access/exclusively.ts";
import { planAdoption, type AdoptOptions, type Takeover } from "./adoption-plan.ts";
import type { Report } from "../../../shared/api/report.ts";
import { findFeatureService } from "../inspect/find-feature.ts";
import { ChangeSet } from "../../access/change-set.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { preview } from "../../../shared/engine/index.ts";
import { patchSpec } from "../override/switch-mode.ts";
import { isRecorded } from "../../../shared/api/record.ts";
import { isRbac } from "../../../shared/kubernetes/objects/resources.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { getIn, sameJson } from "../../../shared/util/json.ts";
import { retryOnConflict } from "../../access/retry-on-conflict.ts";
import { authoredFields, comparable } from "./authorship.ts";
import { withFieldsTakenOver } from "../../../shared/kubernetes/apply/takeover.ts";
import { applyIfUnchanged, conditionalOn } from "../../../shared/kubernetes/client/apply.ts";
import { LABEL } from "../../../shared/api/names.ts";
import { manifestToUpdate } from "../../../shared/features/desired.ts";
import type { Feature } from "../../../shared/features/feature.ts";
import { LAST_APPLIED } from "../../../shared/addresses/fields.ts";
import type { StoredRecord } from "../../../shared/api/stored.ts";
import { writeStored } from "../../access/write-stored.ts";

const ADOPT_MANAGER = "housekeeper-adopt";

/**
 * Takes over existing objects. Overrides and the record are written first, so an interrupted adoption leaves nothing
 * that a pass would change or remove.
 */
export function adopt(base: Client, names: readonly string[], options: CommandOptions & AdoptOptions): Promise<Report> {
  return exclusively(base, options, async (client) => {
    const { decision } = await preview(client);
    const { snapshot } = decision;
    const features = new Set(names.map((name) => findFeatureService(snapshot, name)));
    const changeSet = new ChangeSet(options.dryRun === true);
    const context = { client, discovery: new Discovery(client), decision, changeSet };
    const diffMeans = options.reset ? "changes, live -> feature's:" : "stays as it is, feature's -> live:";

    let { stored } = snapshot;

    for (const feature of features) {
      const { update, takeovers = [] } = (await planAdoption(context, feature, options)) ?? {};
      if (update) {
        const { patch, ...details } = update;
        const write = (): Promise<void> => patchSpec(client, feature, patch);
        if (!(await changeSet.write("update", feature.object, write, { feature: feature.id, ...details }))) continue;
      }
      for (const takeover of takeovers) {
        const { live, diff } = takeover;
        const write = async (): Promise<void> => {
          stored = await recordScope(client, stored, feature, takeover);
          await takeOver(client, takeover, options);
        };
        await changeSet.write("adopt", live, write, {
          feature: feature.id,
          ...(diff.length > 0 && { diff, message: diffMeans }),
        });
      }
    }
    return changeSet.report;
  });
}

async function recordScope(
  client: Client,
  stored: StoredRecord,
  feature: Feature,
  { resource, live }: Takeover,
): Promise<StoredRecord> {
  const { record } = stored;
  if (isRbac(live) || isRecorded(record, live)) return stored;
  const { apiVersion, kind, plural } = resource;
  const scope = { apiVersion, kind, plural, namespace: live.metadata.namespace ?? "", features: [feature.id] };
  return writeStored(client, stored, { ...stored, record: { ...record, places: [...record.places, scope] } });
}

async function takeOver(
  client: Client,
  { resource, live: compared, desired }: Takeover,
  { reset }: AdoptOptions,
): Promise<void> {
  const { manifest } = desired;
  const podsOf = (object: KubeObject): unknown => getIn(object, ["spec", "template"]);
  const taken = await retryOnConflict(client, resource, compared, async (live) => {
    if (
      live.metadata.uid !== compared.metadata.uid ||
      !sameJson(comparable(live, manifest), comparable(compared, manifest))
    ) {
      throw new Error("it has changed since it was compared; run adopt again");
    }
    const managedFields = withFieldsTakenOver(live, authoredFields(comparable(manifest, manifest)));
    const owned = managedFields ? await client.patch(resource, live, { metadata: { managedFields } }) : live;
    if (!reset && podsOf(live)) {
      const tried = await client.apply(resource, conditionalOn(owned, manifestToUpdate(desired, owned)), {
        dryRun: true,
      });
      if (!sameJson(podsOf(tried), podsOf(live))) throw new Error("its pods would restart, which only --reset allows");
    }
    const metadata = { labels: { [LABEL.adopted]: "true" }, annotations: { [LAST_APPLIED]: null } };
    const labelled = await client.patch(resource, owned, { metadata: metadata }, { manager: ADOPT_MANAGER });
    return applyIfUnchanged(client, resource, manifestToUpdate(desired, labelled), labelled);
  });
  if (!taken) throw new Error("it has been deleted meanwhile");
}
