import { isInClear, parseTarget } from "../../shared/traffic/target.ts";
import { allow } from "./iam.ts";
import { StackOptionsError } from "./options-error.ts";
import type { CommonOptions } from "./options.ts";
import { substituted } from "./template.ts";

/** The counterpart of `prometheusFromEnvironment`. The functions read the token themselves, so they see a new one. */
export function prometheusEnvironment(options: CommonOptions): Record<string, string> {
  const { prometheus, prometheusLabel, prometheusTenant, prometheusTokenSecret, prometheusAllowHttp } = options;
  checkTokenTransport(options);
  return {
    ...(prometheus && { PROMETHEUS: prometheus }),
    ...(prometheusLabel && { PROMETHEUS_LABELS: JSON.stringify(prometheusLabel) }),
    ...(prometheusTenant && { HOUSEKEEPER_PROMETHEUS_TENANT: prometheusTenant }),
    ...(prometheusTokenSecret && { PROMETHEUS_TOKEN_SECRET: prometheusTokenSecret }),
    ...(prometheusAllowHttp && { HOUSEKEEPER_PROMETHEUS_ALLOW_HTTP: "true" }),
  };
}

/** This is no part of parsing, since options that an earlier release stored must still open. */
export function checkTokenTransport({ prometheus, prometheusTokenSecret, prometheusAllowHttp }: CommonOptions): void {
  const target = prometheus ? parseTarget(prometheus) : undefined;
  if (prometheusTokenSecret && !prometheusAllowHttp && target && "url" in target && isInClear(target.url))
    throw new StackOptionsError(
      "the token would cross the network in clear, so give an https:// address; --prometheus-allow-http accepts the risk",
    );
}

export function prometheusStatements(options: CommonOptions): object[] {
  return [...workspaceStatements(options), ...tokenStatements(options)];
}

/** The right to read one secret. It may be under a key of the customer's own, which then decrypts nothing else. */
function tokenStatements({ prometheus, prometheusTokenSecret: arn }: CommonOptions): object[] {
  if (!prometheus || !arn) return [];
  const [, partition, , region, account] = arn.split(":");
  // A secret's ARN ends in six random characters, which Secrets Manager lets one leave out.
  const secret = [arn, `${arn}-??????`];
  return [
    allow(["secretsmanager:GetSecretValue"], secret),
    {
      ...allow(["kms:Decrypt"], `arn:${partition}:kms:${region}:${account}:key/*`),
      Condition: {
        StringLike: { "kms:ViaService": `secretsmanager.${region}.*`, "kms:EncryptionContext:SecretARN": secret },
      },
    },
  ];
}

/** The right to query one workspace of Amazon Managed Prometheus, in the stack's own account. */
function workspaceStatements({ prometheus }: CommonOptions): object[] {
  const target = prometheus ? parseTarget(prometheus) : undefined;
  if (!target || !("url" in target) || !target.workspace) return [];
  const { region, id } = target.workspace;
  return [
    allow(["aps:QueryMetrics"], substituted(`arn:\${AWS::Partition}:aps:${region}:\${AWS::AccountId}:workspace/${id}`)),
  ];
}
