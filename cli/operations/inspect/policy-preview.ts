import type { Report } from "../../../shared/api/report.ts";
import { SETTINGS_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { preview, type JudgedUnit, type PassOptions } from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import type { Contents } from "../files/contents.ts";
import { locate } from "../files/locate.ts";
import { proposalOf } from "../files/overlay-reader.ts";
import { isPolicy, isSettings } from "../catalog/choose-features.ts";
import { settingsManifest } from "../catalog/own-manifests.ts";
import { cleanupCommand, namespaceOfUnit } from "../../../shared/api/unit-id.ts";
import { crowdLimit, readPolicy } from "../../../shared/features/policy.ts";
import { narrowedTo } from "../../../shared/api/health.ts";
import { counted } from "../../../shared/util/text.ts";
import { advice } from "../../../shared/util/message.ts";

/** What these policies would do once their grace periods are over. Housekeeper need not be installed. */
export async function previewPolicies(
  client: Client,
  contents: Contents,
  { meter }: Pick<PassOptions, "meter">,
): Promise<Report> {
  const hasSettings =
    contents.objects.some(isSettings) ||
    (await client.get(CONFIG_MAPS, { namespace: SYSTEM_NAMESPACE, name: SETTINGS_NAME }).catch(() => true));
  const objects = [...contents.objects, ...(hasSettings ? [] : [settingsManifest()])];
  const { report, decision } = await preview(client, {
    meter,
    looksAhead: true,
    proposed: proposalOf({ objects, definitions: [] }),
  });

  const ids = contents.objects.filter(isPolicy).map((object) => readPolicy(object).id);
  const policies = report.policies?.filter(({ name }) => ids.includes(name)) ?? [];
  const sleeping = new Set(report.changes.flatMap(({ action, feature }) => (action === "sleep" ? feature : [])));
  const notes = policies.flatMap(({ name, waiting, applications }) => {
    const addOns = decision.units.filter(({ policy }) => policy === name);
    const namespacesOf = (units: readonly JudgedUnit[]): number =>
      new Set(units.map(({ id }) => namespaceOfUnit(id))).size;
    const limit = crowdLimit(decision.snapshot.settings.maxRemovals, namespacesOf(addOns));
    const due = namespacesOf(addOns.filter(({ key, followsRest }) => sleeping.has(key) && !followsRest));
    const { gracePeriod, followCallers } = decision.snapshot.policies.find(({ id }) => id === name)?.spec ?? {};
    const sooner = followCallers ? ", or at most 10m after its callers have come to rest" : "";
    return [
      ...(waiting > 0 ? [`Under ${name}, an add-on sleeps once it has been idle for ${gracePeriod}${sooner}.`] : []),
      ...(applications
        ? [
            `Applications first sleep ${gracePeriod} after the policy is applied. Those of ${counted(applications.used, "namespace")} are in use, or were changed too lately.`,
          ]
        : []),
      ...(due > limit
        ? [
            advice`The add-ons of more than ${limit} namespaces falling idle together are held. When their time is up, ${cleanupCommand(name)} lets them sleep.`,
          ]
        : []),
    ];
  });
  const isTheirs = (feature: string): boolean => ids.some((id) => feature === id || feature.startsWith(`${id}/`));
  const part = narrowedTo(report, isTheirs, ({ reason }) => reason !== "NotInstalled");
  return locate({ ...part, policies, notes }, contents);
}
