import type { Cluster } from "@aws-sdk/client-eks";
import type { StackOptions } from "../../../infra/stack/options.ts";
import { NextStep, nextStep } from "../../../shared/util/shell.ts";
import { failed, ok, warning, type CheckResult } from "./finding.ts";
import { advice } from "../../../shared/util/message.ts";

/** What the stack needs of the cluster's own configuration. `deploy` checks it before, and `doctor` after. */

const IN_VPC = "deploy with --subnet and --security-group";

function update(name: string | undefined, flag: string, value: string): NextStep {
  return nextStep("aws", "eks", "update-cluster-config", "--name", name ?? "CLUSTER", flag, value);
}

export function checkAuthenticationMode({ name, accessConfig }: Cluster): CheckResult {
  const mode = accessConfig?.authenticationMode ?? "CONFIG_MAP";
  if (mode !== "CONFIG_MAP") return ok(`${mode} allows access entries`);
  return failed(
    "CONFIG_MAP allows no access entries",
    advice`${update(name, "--access-config", "authenticationMode=API_AND_CONFIG_MAP")} (this cannot be undone)`,
  );
}

export function checkAuditLogging(
  { name, logging }: Cluster,
  { scheduleOnly }: Pick<StackOptions, "scheduleOnly">,
): CheckResult {
  if (scheduleOnly) return ok("not needed by a schedule-only stack");
  if (logging?.clusterLogging?.some(({ enabled, types }) => enabled && types?.includes("audit"))) return ok("on");
  const setting = JSON.stringify({ clusterLogging: [{ types: ["audit"], enabled: true }] });
  return failed(
    "off, so no write would wake a pass",
    advice`${update(name, "--logging", setting)} (its ingestion is billed), or deploy with --schedule-only`,
  );
}

/** Whether the functions can reach the API server, as far as the configuration shows. */
export function checkEndpoint(
  { endpoint, status, resourcesVpcConfig: vpc }: Cluster,
  { subnet }: StackOptions,
): CheckResult {
  if (!endpoint) return failed(`the cluster is ${status} and has no endpoint`, "wait until it is ACTIVE");

  const ranges = vpc?.publicAccessCidrs ?? ["0.0.0.0/0"];
  const isPublic = vpc?.endpointPublicAccess ?? true;
  const openToAll = isPublic && ranges.includes("0.0.0.0/0");

  if (subnet.length === 0) {
    if (openToAll) return ok("public");
    if (!isPublic) return failed("private, and the functions are outside the VPC", IN_VPC);
    return failed(
      `public only to ${ranges.join(", ")}, and functions outside a VPC have no fixed address`,
      vpc?.endpointPrivateAccess ? IN_VPC : `turn on the cluster's private endpoint and ${IN_VPC}`,
    );
  }
  if (vpc?.endpointPrivateAccess) {
    return ok("private, and the functions are in the VPC (routes and security groups are not checked)");
  }
  return warning(
    `public only, so the functions' subnets need NAT${openToAll ? "" : ` with an address in ${ranges.join(", ")}`}`,
    "turn on the cluster's private endpoint",
  );
}
