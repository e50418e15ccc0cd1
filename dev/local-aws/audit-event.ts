import { gzipSync } from "node:zlib";
import type { CloudWatchLogsDecodedData, CloudWatchLogsEvent } from "aws-lambda";
import { auditLogGroup, stackName } from "../../infra/stack/names.ts";
import { ACCOUNT, CLUSTER_NAME } from "./account.ts";

/** Packs audit log entries, as lines or parsed, the way a CloudWatch Logs subscription delivers them. */
export function auditEvent(
  entries: readonly (string | object)[],
  envelope: Partial<CloudWatchLogsDecodedData> = {},
): CloudWatchLogsEvent {
  const batch: CloudWatchLogsDecodedData = {
    messageType: "DATA_MESSAGE",
    owner: ACCOUNT,
    logGroup: auditLogGroup(CLUSTER_NAME),
    logStream: "kube-apiserver-audit-0123456789abcdef0123456789abcdef",
    subscriptionFilters: [stackName(CLUSTER_NAME)],
    logEvents: entries.map((entry, index) => ({
      id: String(index),
      timestamp: Date.now(),
      message: typeof entry === "string" ? entry : JSON.stringify(entry),
    })),
    ...envelope,
  };
  return { awslogs: { data: gzipSync(JSON.stringify(batch)).toString("base64") } };
}
