import { serviceFactsOf } from "../../../shared/add-ons/services.ts";
import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import { isDnsLabel, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import {
  apiResource,
  CRON_JOBS,
  DEPLOYMENTS,
  SERVICES,
  STATEFUL_SETS,
} from "../../../shared/kubernetes/objects/resources.ts";
import { podTemplatesOf, selects } from "../../../shared/kubernetes/objects/workloads.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { failureOf, whole, type Reader } from "../../../shared/reading/reader.ts";

const KINDS = [DEPLOYMENTS, STATEFUL_SETS, apiResource("apps/v1", "DaemonSet", "daemonsets", "Namespaced")];

/** Undefined unless the text is `NAMESPACE/NAME`. No feature's or policy's name has that form. */
export function parseWorkloadName(text: string): ServiceName | undefined {
  const [namespace = "", name = "", ...rest] = text.split("/");
  return isDnsLabel(namespace) && /^[a-z0-9][-a-z0-9.]*$/.test(name) && rest.length === 0
    ? { namespace, name }
    : undefined;
}

/** The workloads of that name, or else those behind the Service of that name, which is what `scan` prints. */
export async function findWorkloads(reader: Reader, { namespace, name }: ServiceName): Promise<KubeObject[]> {
  const named = await Promise.all(KINDS.map((type) => reader.list({ type, namespace, name }, whole)));
  if (named.some(({ items }) => items.length > 0)) return named.flatMap(({ items }) => items);

  const scheduled = await reader.list({ type: CRON_JOBS, namespace, name }, whole);
  if (scheduled.items.length > 0) return scheduled.items;
  const [services, ...listings] = await Promise.all([
    reader.list({ type: SERVICES, namespace, name, listOnly: true }, whole),
    ...KINDS.map((type) => reader.list({ type, namespace }, whole)),
  ]);
  const all = listings.flatMap(({ items }) => items);
  const matchLabels = services.items.map(serviceFactsOf)[0]?.selector ?? {};
  const isFound = (workload: KubeObject): boolean =>
    workload.metadata.name === name ||
    (Object.keys(matchLabels).length > 0 &&
      podTemplatesOf(workload).some(({ labels }) => selects({ matchLabels }, labels)));
  if (all.some(isFound)) return all.filter(isFound);
  const failure = listings.map((listing) => failureOf(listing, DEPLOYMENTS)).find(Boolean);
  if (failure) throw new InputError(`cannot read the workloads of ${namespace}: ${failure}`);
  const names = all.map(({ metadata }) => metadata.name);
  throw new InputError(
    `there is no workload ${namespace}/${name}, and no Service of that name leads to one${didYouMean(name, names)}`,
  );
}
