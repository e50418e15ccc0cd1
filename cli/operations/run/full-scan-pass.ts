import { scopeKeyOf, scopeNamespaceOf, type RecordedScope } from "../../../shared/api/record.ts";
import { CLUSTER_REF, emptyReport, type Report } from "../../../shared/api/report.ts";
import { runPass, type PassOptions } from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { isRbac } from "../../../shared/kubernetes/objects/resources.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { explainToPerson } from "../../process/exit.ts";
import { findOwnedObjects, type Search } from "../../access/full-scan.ts";
import { featureOf } from "../../../shared/features/ownership.ts";
import { advice } from "../../../shared/util/message.ts";

/** A pass that first searches every kind for our objects. What it finds goes through the same plan and guards. */
export async function runFullScanPass(client: Client, options: PassOptions): Promise<Report> {
  options.onProgress?.("Searching every kind");
  let search: Search;
  try {
    search = await findOwnedObjects(client.with({ signal: options.signal }));
  } catch (error) {
    const dryRun = options.dryRun === true;
    if (options.signal?.aborted) return { ...emptyReport(dryRun), deferred: "OutOfTime" };

    return emptyReport(dryRun, [
      {
        subject: CLUSTER_REF,
        reason: "ReadFailed",
        message: advice`its kinds could not be listed: ${explainToPerson(error)}`,
      },
    ]);
  }
  const { found, problems } = search;
  const ownedObjects = found.filter(({ resource }) => !isRbac(resource));
  const extraScopes = [...groupBy(ownedObjects, ({ object }) => scopeKeyOf(object)).values()].flatMap(
    (group): RecordedScope[] => {
      const features = [...new Set(group.map(({ object }) => featureOf(object)))];
      return group.slice(0, 1).map(({ resource: { apiVersion, kind, plural }, object }) => {
        return { apiVersion, kind, plural, namespace: scopeNamespaceOf(object), features };
      });
    },
  );
  const { report } = await runPass(client, { ...options, extraScopes });
  return { ...report, problems: [...problems, ...report.problems] };
}
