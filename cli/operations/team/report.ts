import { REPORT_NAME, SERVICE_REPORTS } from "../../../shared/api/names.ts";
import { reportStatusSchema, type ReportStatus } from "../../../shared/api/service-report.ts";
import { describeIssues, validate } from "../../../shared/api/validation.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { hasStatus } from "../../../shared/kubernetes/client/errors.ts";
import { NAMESPACES } from "../../../shared/kubernetes/objects/resources.ts";
import { InputError } from "../../../shared/util/errors.ts";
import type { KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

/** What a namespace's ServiceReport says. Reading it takes only the built-in role `view` there. */
export interface TeamView extends Pick<ReportStatus, "askers" | "workloads" | "omitted"> {
  namespace: string;
  /** Why the command fails. */
  problems: { subject: string; message: Message }[];
  notes: string[];
}

/** Undefined if the namespace has none. */
export function readOwnReport(client: Client, namespace: string): Promise<KubeObject | undefined> {
  return client.get(SERVICE_REPORTS, { namespace, name: REPORT_NAME }).catch((error: unknown) => {
    if (hasStatus(error, 404))
      throw new InputError(
        advice`this cluster has no ServiceReports; ask an administrator to run ${nextStep("housekeeper", "install")}`,
      );
    if (hasStatus(error, 403))
      throw new InputError(
        advice`you may not read the ServiceReport of ${namespace}; that takes the role view there, and an administrator must have run ${nextStep("housekeeper", "install")}`,
      );
    throw error;
  });
}

export async function reportStatusOf(client: Client, namespace: string): Promise<ReportStatus | undefined> {
  const report = await readOwnReport(client, namespace);
  if (!report?.status) return undefined;
  const result = validate(reportStatusSchema, report.status);
  if ("value" in result) return result.value;
  throw new InputError(`the ServiceReport of ${namespace} cannot be read: ${describeIssues(result.issues)}`);
}

export async function teamStatus(client: Client, namespace: string): Promise<TeamView> {
  const { askers = [], workloads = [], omitted } = (await reportStatusOf(client, namespace)) ?? {};
  const isEmpty = askers.length + workloads.length === 0;
  // Not every team may read its own Namespace.
  if (isEmpty && !(await client.get(NAMESPACES, { name: namespace }).catch(() => true)))
    throw new InputError(`there is no namespace ${namespace}`);
  const notes = [
    ...(isEmpty
      ? [`By the last pass, nothing in ${namespace} asks for a feature, and nothing there is put to sleep.`]
      : []),
    ...(omitted ? [`The report is full, and leaves out ${omitted} more.`] : []),
  ];
  return { namespace, askers, workloads, omitted, problems: [], notes };
}
