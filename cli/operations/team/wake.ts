import { ChangeSet } from "../../access/change-set.ts";
import { readOwnReport } from "./report.ts";
import { LEASE_NAME, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import type { Report } from "../../../shared/api/report.ts";
import { countToWakeWith, describeWake, isCronJob, resourceOfWorkload } from "../../../shared/api/sleep.ts";
import { readReport } from "../../../shared/api/stored.ts";
import { parseUnitKey } from "../../../shared/api/unit-id.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { groupOf } from "../../../shared/kubernetes/objects/object.ts";
import { LEASES } from "../../../shared/kubernetes/objects/resources.ts";
import { getIn } from "../../../shared/util/json.ts";
import { setCount } from "../../../shared/writing/scale.ts";

/** A team has no right of ours. But scaling one workload up wakes a whole namespace, and its report has the counts. */

export const FOLLOWS =
  "The applications follow once their stores are ready, or after 2 minutes. That takes another pass, which a watcher starts by itself.";

export async function mayRunPasses(client: Client): Promise<boolean> {
  const resourceAttributes = {
    namespace: SYSTEM_NAMESPACE,
    group: groupOf(LEASES.apiVersion),
    resource: LEASES.plural,
    verb: "update",
    name: LEASE_NAME,
  };
  const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  const review = await client.request({ method: "POST", path, body: { spec: { resourceAttributes } } });
  return getIn(review, ["status", "allowed"]) === true;
}

export async function wakeAsTeam(
  client: Client,
  namespace: string,
  { dryRun = false }: { dryRun?: boolean },
): Promise<Report> {
  const changeSet = new ChangeSet(dryRun);
  const report = await readOwnReport(client, namespace);
  const sleeps = [...new Map(report && readReport(report).memory?.sleeping).values()].filter(
    ({ replicas }) => replicas,
  );
  const [addOns = [], applications = []] = [false, true].map((wanted) =>
    sleeps.filter(({ feature }) => (parseUnitKey(feature).application !== undefined) === wanted),
  );
  // An application that is scaled up always wakes the rest. A store may be up for a reason of ours.
  const first = applications.find(({ workload }) => !isCronJob(workload)) ?? applications[0];
  for (const sleep of [...addOns, ...(first ? [first] : [])]) {
    const live = await client.get(resourceOfWorkload(sleep.workload), sleep.workload);
    const count = live && countToWakeWith(sleep, live);
    if (!live || !count) continue;
    const details = { feature: sleep.feature, message: describeWake(live, count) };
    await changeSet.write("wake", live, () => setCount(client, live, count), details);
  }
  if (sleeps.length === 0) changeSet.note(`By the last pass, nothing sleeps in ${namespace}.`);
  if (applications.length > 1) changeSet.note(FOLLOWS);
  return changeSet.report;
}
