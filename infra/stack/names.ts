import { digest } from "../../shared/util/json.ts";
import { fleetStackName } from "../../shared/aws/fleet/names.ts";

/** The names that Housekeeper has in an AWS account. They are permanent: a new name is a second stack. */

export const FUNCTION_NAMES = ["audit", "tick", "cleanup"] as const;

export const FLEET_FUNCTIONS = ["dispatch", "worker"] as const;

export function functionNames({ watch }: { watch?: boolean }): string[] {
  return [...FUNCTION_NAMES, ...(watch ? ["watch"] : [])];
}

/** Leaves room for `housekeeper-` and `-cleanup` in a function name's 64 characters. */
const MAX_LABEL_LENGTH = 44;
const DIGEST_LENGTH = 8;

/** Also names the subscription filter, and begins the name of each function and alarm. */
export function stackName(cluster: string): string {
  if (cluster.length <= MAX_LABEL_LENGTH && !cluster.includes("_")) return `housekeeper-${cluster}`;
  // A stack's name allows no underscore. The digest keeps `a_b` apart from `a-b`.
  const readable = cluster.replaceAll("_", "-").slice(0, MAX_LABEL_LENGTH - DIGEST_LENGTH - 1);
  return `housekeeper-${readable}-${digest(cluster, DIGEST_LENGTH)}`;
}

export function auditLogGroup(cluster: string): string {
  return `/aws/eks/${cluster}/cluster`;
}

export function stackNameOf(target: { cluster: string } | { fleet: string }): string {
  return "fleet" in target ? fleetStackName(target.fleet) : stackName(target.cluster);
}

export function forwarderName(fleet: string): string {
  return `${fleetStackName(fleet)}-forwarder`;
}
