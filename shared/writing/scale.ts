import { isCronJob, resourceOfWorkload } from "../api/sleep.ts";
import { FIELD_MANAGER } from "../kubernetes/apply/managed-fields.ts";
import { Client, type WriteOptions } from "../kubernetes/client/client.ts";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { CRON_JOBS } from "../kubernetes/objects/resources.ts";

/** Sets the count of the version of a workload that was read. */
export async function setCount(client: Client, live: KubeObject, count: number, options?: WriteOptions): Promise<void> {
  if (!isCronJob(live)) return client.scale(resourceOfWorkload(live), live, count, options);
  const patched = await client.patch(CRON_JOBS, live, { spec: { suspend: count === 0 } }, options);
  const managedFields = patched.metadata.managedFields?.filter(({ manager }) => manager !== FIELD_MANAGER) ?? [];
  if (options?.dryRun || managedFields.length === 0) return;
  // While the field is ours, a server-side apply that sets it fails, as Helm 4's upgrade would. The sleep stands either way.
  await client.patch(CRON_JOBS, patched, { metadata: { managedFields } }).catch(() => {});
}
