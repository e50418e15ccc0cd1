import { Client } from "../../../shared/kubernetes/client/client.ts";
import { RULES_COMMENT, UNKNOWN_COMMENT, type Draft } from "./draft.ts";
import { callersFor, ruleWriter } from "../scan/rules.ts";
import { findUsers, withProgress } from "../scan/users.ts";
import { ClusterReader } from "../../../shared/engine/observe/cluster-reader.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import { describeObject, keyOf, refOf } from "../../../shared/kubernetes/objects/object.ts";
import { UsageError } from "../../errors.ts";
import {
  addOnsAmong,
  addressOf,
  companionOf,
  findAddOns,
  isExposed,
  workloadEntryOf,
  type AddOn,
} from "../scan/add-ons.ts";
import { observeConfiguration } from "../../../shared/engine/observe/configuration.ts";
import { claimantOf } from "../scan/installed.ts";
import { isOurs } from "../../../shared/engine/features/ownership.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { cautionsOf } from "../scan/scan.ts";
import { otherManagerOf } from "../adoption/other-managers.ts";
import { describeNeed, describeNotice, type Warning } from "../../../shared/api/report.ts";
import type { Reader } from "../../../shared/engine/observe/reader.ts";
import { parseServiceName } from "../../../shared/openapi/address.ts";
import { didYouMean } from "../../../shared/util/did-you-mean.ts";
import { knownCompanions } from "../../../infra/catalog/companions.ts";
import { leadsTo } from "../../../shared/kubernetes/objects/reliance.ts";

const UNSEEN_USERS_GRACE_PERIOD = "24h";

/** A feature that puts the workloads behind these Services to sleep while nothing points at them. */
export async function draftFromServices(
  client: Client,
  name: string,
  addresses: readonly string[],
  { gateways, onProgress }: { gateways?: readonly string[]; onProgress: (message: string) => void },
): Promise<Draft> {
  const callers = await callersFor(gateways, client);
  const reader = withProgress(new ClusterReader(client), onProgress);
  const found = await Promise.all(addresses.map((address) => addOnBehind(reader, address)));
  const [first, ...others] = uniqueBy(
    found.flatMap(({ services }) => services),
    keyOf,
  );
  if (!first) throw new UsageError("--service needs a Service, as NAMESPACE/NAME");
  const addOn: AddOn = {
    services: [first, ...others],
    workloads: uniqueBy(
      found.flatMap(({ workloads }) => workloads),
      keyOf,
    ),
  };

  const installed = await observeConfiguration(reader);
  for (const workload of addOn.workloads) {
    const claimant = claimantOf(workload, installed.features);
    if (claimant && (claimant !== name || isOurs(workload)))
      throw new InputError(`${describeObject(workload)} already belongs to the feature ${claimant}`);
  }
  const namesake = installed.features.find(({ id }) => id === name);
  if (namesake && !addOn.workloads.some((workload) => claimantOf(workload, [namesake]))) {
    throw new InputError(
      `there is already a feature named ${name}, for other workloads; choose another name, such as ${first.metadata.namespace}-${first.metadata.name}`,
    );
  }
  const { users, problems } = await findUsers(reader, [addOn], callers, installed);
  const its = users.get(addOn) ?? { demand: "Unknown", usedBy: [], ownCallers: [] };
  const [user] = its.usedBy;
  const isDoubtful = !user || addOn.services.some(isExposed);
  const unseen = `nothing that can be read points at it. Secrets are never read, so a client that keeps the address in one would lose its service. Data that it holds only in memory is lost when it sleeps. The grace period is therefore a day`;
  const doubts = [
    ...(user ? [] : [unseen]),
    ...(its.unknownBecause ? [`it will be left as it is while this lasts: ${its.unknownBecause}`] : []),
    ...cautionsOf(addOn, its),
  ];
  const managers = [...new Set(addOn.workloads.flatMap((workload) => otherManagerOf(workload)?.name ?? []))];
  return {
    name,
    spec: {
      scaleToZero: addOn.workloads.map(workloadEntryOf),
      ...(isDoubtful && { gracePeriod: UNSEEN_USERS_GRACE_PERIOD }),
      ...ruleWriter(callers)(addOn),
    },
    comments: {
      scaleToZero: [
        "Scaled to zero while the feature is unused, and given back their count when it is needed.",
        `Nothing else is touched${managers.length > 0 ? `: ${managers.join(" and ")} goes on managing them` : ""}.`,
      ],
      gracePeriod: [
        "How long it must be unused before it sleeps. This is long because it may have users that cannot be seen,",
        "such as one whose address for it is in a Secret. What it holds only in memory is lost when it sleeps.",
      ],
      neededWhen: RULES_COMMENT,
      unknownWhen: UNKNOWN_COMMENT,
    },
    warnings: [
      ...doubts.map((message): Warning => ({ subject: refOf(first), reason: "MayBeInUse", message })),
      ...problems.map(({ subject, message }): Warning => ({ subject, reason: "MayBeInUse", message })),
    ],
    notes: user ? [`It stays awake for now: ${describeNeed(user)} points at it.`] : [],
  };
}

async function addOnBehind(reader: Reader, address: string): Promise<AddOn> {
  const { namespace, name } = parseServiceName(address);
  const { addOns, services, problems } = await findAddOns(reader, () => true, namespace);
  if (problems[0]) throw new InputError(describeNotice(problems[0]));
  const names = services.map(({ metadata }) => metadata.name);
  if (!names.includes(name)) throw new InputError(`there is no Service ${address}${didYouMean(name, names)}`);
  const addOn = addOns.find((one) => one.services.some((service) => addressOf(service) === address));
  if (!addOn)
    throw new InputError(`the Service ${address} selects no Deployment or StatefulSet, so there is nothing to scale`);

  // A Service with a wide selector can join an application to its Redis. Only a companion is taken in unasked.
  const companions = knownCompanions();
  const named = addOn.services.filter((service) => addressOf(service) === address);
  const workloads = addOn.workloads.filter(
    (workload) => named.some((service) => leadsTo(service, workload)) || companionOf(workload, companions),
  );
  return (
    addOnsAmong(addOn.services, workloads).find((one) => one.services.some((service) => named.includes(service))) ??
    addOn
  );
}
