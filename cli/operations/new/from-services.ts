import { addOnsAmong, isAddOn, type AddOn } from "../../../shared/add-ons/add-on.ts";
import type { Profile } from "../../../shared/add-ons/profile.ts";
import { leadsTo } from "../../../shared/add-ons/services.ts";
import { parseServiceName } from "../../../shared/addresses/service-name.ts";
import { type Warning } from "../../../shared/api/report.ts";
import { workloadOfKey } from "../../../shared/api/sleep.ts";
import { survey, type CallerSearch, type JudgedAddOn } from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeObject, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { indexBy } from "../../../shared/util/collections.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { UsageError } from "../../process/exit.ts";
import { otherManagerOf } from "../adoption/other-managers.ts";
import { cautionsOf } from "../scan/advice.ts";
import { fallingBackTo, withProgress } from "../scan/readers.ts";
import { FIND_CALLERS_COMMENT, TRAFFIC_COMMENT, type Draft } from "./draft.ts";
import { type TrafficOptions } from "../scan/traffic.ts";
import { featureOf, isOurs } from "../../../shared/features/ownership.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import type { Configuration } from "../../../shared/reading/state.ts";
import { lossOf, openSuspicionOf, trafficOf } from "../scan/state.ts";
import { declaredBy } from "../../../shared/features/feature.ts";
import { describeNeed, describeNotice, describePossibleCallers } from "../../../shared/api/describe.ts";
import { advice, type Message } from "../../../shared/util/message.ts";

const UNSEEN_CALLERS_GRACE_PERIOD = "24h";

/** A feature that puts the workloads behind these Services to sleep while nothing calls them. */
export async function draftFromServices(
  client: Client,
  name: string,
  addresses: readonly string[],
  options: TrafficOptions & { onProgress: (message: string) => void },
): Promise<Draft> {
  const namespaces = new Set(addresses.map((address) => parseServiceName(address).namespace));
  const reader = [...namespaces].reduce(
    (base, namespace) => fallingBackTo(namespace, base),
    withProgress(new ClusterReader(client), options.onProgress),
  );
  const choose = (search: CallerSearch): AddOn[] => {
    const found = addresses.map((address) => addOnBehind(search, address));
    const services = [...new Set(found.flatMap((one) => one.services))];
    const workloads = [...new Set(found.flatMap((one) => one.workloads))];
    return found[0] ? [{ name: found[0].name, services, workloads }] : [];
  };
  const keeps = (_: KubeObject, one: Profile): boolean => namespaces.has(one.ref.namespace) && isScalable(one);
  const { addOns, search, snapshot } = await survey(reader, { ...options, keeps, choose });
  const [finding] = addOns;
  if (!finding) throw new UsageError("--service needs a Service, as NAMESPACE/NAME");
  refuseClaimed(name, finding, snapshot);

  const [[user], traffic, loss] = [finding.needs, trafficOf(finding), lossOf(finding)];
  const managers = [...new Set(finding.workloads.flatMap((one) => otherManagerOf(one)?.name ?? []))];
  const subject = { group: "", kind: "Service", ...finding.addOn.name };
  return {
    name,
    spec: {
      scaleToZero: finding.workloads.flatMap((one) => workloadOfKey(keyOf(one)) ?? []),
      findCallers: true,
      ...(traffic && { traffic: { quietFor: traffic.window } }),
      ...(!user && { gracePeriod: UNSEEN_CALLERS_GRACE_PERIOD }),
    },
    comments: {
      scaleToZero: [
        `Scaled to zero while unused, and given back their count when needed${managers.length > 0 ? `; ${managers.join(" and ")} goes on managing them` : ""}.`,
      ],
      findCallers: FIND_CALLERS_COMMENT,
      traffic: TRAFFIC_COMMENT,
      gracePeriod: ["How long it must be unused before it sleeps. What it holds only in memory is lost when it does."],
    },
    warnings: [
      ...doubtsAbout(finding).map((message): Warning => ({ subject, reason: "MayBeInUse", message })),
      ...(loss ? [{ subject, reason: "HoldsData" as const, message: advice`it will stay awake, since ${loss}` }] : []),
      ...search.problems.map((problem): Warning => ({ ...problem, reason: "MayBeInUse" })),
    ],
    notes: user ? [`It stays awake for now: ${describeNeed(user)} needs it.`] : [],
  };
}

function isScalable({ key }: Profile): boolean {
  return workloadOfKey(key) !== undefined;
}

function doubtsAbout(finding: JudgedAddOn): Message[] {
  const { demand, unknownBecause } = finding;
  const [traffic, possibleCallers] = [trafficOf(finding), openSuspicionOf(finding).listed];
  const unseen = `nothing that can be read holds its address. Secrets are never read, so a client that keeps the address in one under an unrelated name would lose its service. Data that it holds only in memory is lost when it sleeps. The grace period is therefore a day`;
  return [
    ...(demand === "Unused" && possibleCallers.length === 0 && !traffic ? [unseen] : []),
    ...(traffic && traffic.state !== "quiet"
      ? [`it will stay awake while its traffic is ${traffic.state}: ${traffic.reason}`]
      : []),
    ...(unknownBecause ? [advice`it will be left as it is while this lasts: ${unknownBecause}`] : []),
    ...(possibleCallers.length > 0
      ? [
          `it will stay awake, since ${describePossibleCallers(possibleCallers)}; if that is not so, add possibleCallers: Ignore`,
        ]
      : []),
    ...cautionsOf({ ...finding, findings: finding.findings.filter(({ hold }) => hold?.reason !== "HoldsData") }),
  ];
}

function refuseClaimed(name: string, { addOn, workloads }: JudgedAddOn, { features }: Configuration): void {
  const scalers = indexBy(features, (feature) => declaredBy(feature).workloads);
  const claimantOf = (one: KubeObject): string | undefined =>
    isOurs(one) ? featureOf(one) : scalers.get(keyOf(one))?.[0]?.id;
  for (const workload of workloads) {
    const claimant = claimantOf(workload);
    if (claimant && (claimant !== name || isOurs(workload)))
      throw new InputError(`${describeObject(workload)} already belongs to the feature ${claimant}`);
  }
  if (features.some(({ id }) => id === name) && !workloads.some((workload) => claimantOf(workload) === name)) {
    throw new InputError(
      `there is already a feature named ${name}, for other workloads; choose another name, such as ${addOn.name.namespace}-${addOn.name.name}`,
    );
  }
}

function addOnBehind({ survey: found, services, problems }: CallerSearch, address: string): AddOn {
  const { namespace, name } = parseServiceName(address);
  const nearby = services.filter((one) => one.namespace === namespace);
  const named = nearby.find((one) => one.name === name);
  const behind = found.workloadsIn(namespace).filter((one) => named && leadsTo(named, one));
  if (!named || !behind.some(isScalable)) {
    const unread = problems.find(
      ({ subject }) => "kind" in subject && ["Service", "Deployment", "StatefulSet"].includes(subject.kind),
    );
    if (unread) throw new InputError(describeNotice(unread));
    const names = nearby.map((one) => one.name);
    if (!named) throw new InputError(`there is no Service ${address}${didYouMean(name, names)}`);
    const other = behind[0] ? `, only the ${behind[0].ref.kind} ${behind[0].ref.name}` : "";
    throw new InputError(
      `the Service ${address} selects no Deployment or StatefulSet${other}, so there is nothing to scale`,
    );
  }
  // A Service with a wide selector can join an application to its Redis. Only an add-on is taken in unasked.
  const candidates = found
    .workloadsIn(namespace)
    .filter((one) => isScalable(one) && (behind.includes(one) || isAddOn(one)));
  const joined = addOnsAmong(found, candidates).find((one) => one.services.includes(named));
  return { name: { namespace, name }, services: joined?.services ?? [named], workloads: joined?.workloads ?? [] };
}
