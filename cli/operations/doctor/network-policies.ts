import type { V1ConfigMap } from "@kubernetes/client-node";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { CONFIG_MAPS } from "../../../shared/kubernetes/objects/resources.ts";
import { ok, warning, type CheckResult } from "./finding.ts";
import type { Configuration } from "../../../shared/reading/state.ts";

/** By API group: the network plugins that enforce NetworkPolicies wherever they run. */
const ENFORCERS = { "crd.projectcalico.org": "Calico", "cilium.io": "Cilium", "crd.antrea.io": "Antrea" };

/** A server accepts NetworkPolicies whether or not anything enforces them, and on EKS nothing does by default. */
export async function checkNetworkPolicies(
  client: Client,
  { features }: Configuration,
  isEks: boolean,
): Promise<CheckResult[]> {
  const fenced = features.filter(({ templates }) =>
    templates.some(({ manifest }) => manifest.kind === "NetworkPolicy"),
  );
  if (fenced.length === 0) return [];
  const [groups, cni] = await Promise.all([
    new Discovery(client).servedGroups(),
    client.get<V1ConfigMap>(CONFIG_MAPS, { namespace: "kube-system", name: "amazon-vpc-cni" }),
  ]);
  const isSwitchedOn = cni?.data?.["enable-network-policy-controller"] === "true";
  const enforcer = isSwitchedOn ? "the VPC CNI" : Object.entries(ENFORCERS).find(([group]) => groups.has(group))?.[1];
  if (enforcer) return [ok(`${enforcer} is there to enforce them`)];
  // Elsewhere there are too many plugins to tell.
  if (!isEks && !cni) return [];
  return [
    warning(
      `nothing seems to enforce them, so any pod can reach ${fenced.map(({ id }) => id).join(", ")}`,
      "set enableNetworkPolicy in the vpc-cni add-on's configuration",
    ),
  ];
}
