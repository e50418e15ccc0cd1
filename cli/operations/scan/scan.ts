import type { ServiceName } from "../../../shared/openapi/address.ts";
import {
  describeObject,
  kindRef,
  refOf,
  type KubeObject,
  type ObjectRef,
} from "../../../shared/kubernetes/objects/object.ts";
import { describeNeed, NEEDS_LISTED, type Cost, type Need, type Problem } from "../../../shared/api/report.ts";
import { knownCompanions, type Prices } from "../../../infra/catalog/companions.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { callersFor } from "./rules.ts";
import { findUsers, withProgress, type Users } from "./users.ts";
import { ClusterReader } from "../../../shared/engine/observe/cluster-reader.ts";
import { companionOf, findAddOns, isExposed, serviceNameOf, type AddOn } from "./add-ons.ts";
import { observeConfiguration } from "../../../shared/engine/observe/configuration.ts";
import { claimsOn, withClaim } from "./installed.ts";
import { VOLUME_CLAIMS } from "../../../shared/kubernetes/objects/resources.ts";
import { costOfAddOn, monthlyCost } from "./cost.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import { isOurs } from "../../../shared/engine/features/ownership.ts";
import { otherManagerOf } from "../adoption/other-managers.ts";
import { keepDirectiveOn } from "../../../shared/engine/plan/keep.ts";
import { whyNeverSleeps } from "../../../shared/engine/plan/sleep/sleeps.ts";

/** A companion service that runs in the cluster. */
export interface ScanCandidate {
  service: ServiceName;
  /** Every Service in front of its workloads, `service` included. */
  services: ServiceName[];
  runs: string;
  workloads: ObjectRef[];
  managedBy?: string;
  /** The feature that already owns or lists it. */
  feature?: string;
  /** True only if all could be read, and none of it points at the service. */
  idle: boolean;
  state: "idle" | "used" | "unknown";
  unknownBecause?: string;
  usedBy: Need[];
  usedByCount: number;
  /** Reasons to think twice before putting it to sleep. */
  cautions: string[];
  cost: Cost & { monthly: number };
}

export interface Scan {
  candidates: ScanCandidate[];
  prices: Prices;
  problems: Problem[];
}

const STATES = { Needed: "used", Unused: "idle", Unknown: "unknown" } as const;

/** Finds the companion services, and who points at each. It only reads, and needs no installation. */
export async function scan(client: Client, prices: Prices, onProgress: (message: string) => void): Promise<Scan> {
  const companions = knownCompanions();
  const callers = await callersFor(undefined, client);
  const reader = withProgress(new ClusterReader(client), onProgress);
  const found = await findAddOns(reader, (workload) => companionOf(workload, companions) !== undefined);
  if (found.addOns.length === 0) return { candidates: [], prices, problems: found.problems };

  const namespaces = new Set(found.addOns.map(({ services: [first] }) => first.metadata.namespace));
  const installed = await observeConfiguration(reader);
  const [{ users, problems }, features, claims] = await Promise.all([
    findUsers(reader, found.addOns, callers, installed),
    claimsOn(reader, found.addOns, installed),
    reader.list({ type: VOLUME_CLAIMS }, (claim) => (namespaces.has(claim.metadata.namespace) ? claim : undefined)),
  ]);
  if (claims.state === "failed") {
    problems.push({
      subject: kindRef(VOLUME_CLAIMS),
      reason: "ReadFailed",
      message: `it could not be listed, so storage may be missing from the costs: ${claims.message}`,
    });
  }
  const candidates = [...users].map(([addOn, pointing]): ScanCandidate => {
    const its = withClaim(pointing, features.get(addOn));
    const { services, workloads } = addOn;
    const cost = costOfAddOn(addOn, claims.items);
    return {
      service: serviceNameOf(services[0]),
      services: services.map(serviceNameOf),
      runs: [...new Set(workloads.map((workload) => companionOf(workload, companions)))].join(", "),
      workloads: workloads.map(refOf),
      managedBy: workloads.map(managerOf).find(Boolean),
      feature: features.get(addOn)?.feature,
      idle: its.demand === "Unused",
      state: STATES[its.demand],
      unknownBecause: its.unknownBecause,
      usedBy: its.usedBy.slice(0, NEEDS_LISTED),
      usedByCount: its.usedBy.length,
      cautions: cautionsOf(addOn, its),
      cost: { ...cost, monthly: monthlyCost(cost, prices) },
    };
  });
  return {
    candidates,
    prices,
    problems: uniqueBy([...found.problems, ...problems], (problem) => JSON.stringify(problem)),
  };
}

function managerOf(workload: KubeObject): string | undefined {
  return isOurs(workload) ? "Housekeeper" : otherManagerOf(workload)?.name;
}

export function cautionsOf({ services, workloads }: AddOn, { ownCallers }: Users): string[] {
  return [
    ...services
      .filter(isExposed)
      .map(
        (service) =>
          `${describeObject(service)} can be reached from outside the cluster, and its callers there cannot be seen`,
      ),
    ...ownCallers
      .slice(0, NEEDS_LISTED)
      .map((need) => `${describeNeed(need)} points at it, but is part of its own release and so does not count`),
    ...workloads.flatMap((workload) => {
      const directive = keepDirectiveOn(workload);
      const cause = whyNeverSleeps(workload) ?? (directive && `it is marked ${directive}`);
      return cause ? `${describeObject(workload)} is never put to sleep: ${cause}` : [];
    }),
  ];
}
