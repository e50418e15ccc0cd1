import { addOnsAmong, isAddOn, type AddOn } from "../../../shared/add-ons/add-on.ts";
import type { Profile } from "../../../shared/add-ons/profile.ts";
import { leadsTo } from "../../../shared/add-ons/services.ts";
import { parseServiceName } from "../../../shared/addresses/service-name.ts";
import {
  describeLoss,
  describeNeed,
  describeNotice,
  describePossibleCallers,
  type Warning,
} from "../../../shared/api/report.ts";
import type { Workload } from "../../../shared/api/sleep.ts";
import {
  ClusterReader,
  isOurs,
  observeConfiguration,
  type CallerSearch,
  type Configuration,
} from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { describeObject, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { uniqueBy } from "../../../shared/util/collections.ts";
import { didYouMean } from "../../../shared/util/did-you-mean.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { UsageError } from "../../errors.ts";
import { otherManagerOf } from "../adoption/other-managers.ts";
import { cautionsOf } from "../scan/advice.ts";
import { claimantsAmong, findingsOn, type Finding } from "../scan/findings.ts";
import { fallingBackTo, withProgress } from "../scan/readers.ts";
import { searchOf } from "../scan/scan.ts";
import { FIND_CALLERS_COMMENT, TRAFFIC_COMMENT, type Draft } from "./draft.ts";
import { withTraffic, type TrafficOptions } from "../scan/traffic.ts";

const UNSEEN_CALLERS_GRACE_PERIOD = "24h";
const SCALABLE = ["Deployment", "StatefulSet"];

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
  const installed = await observeConfiguration(reader);
  const search = searchOf(reader, installed, (one) => namespaces.has(one.ref.namespace) && isScalable(one));
  await search.readEveryKind();

  const found = addresses.map((address) => addOnBehind(search, address));
  if (!found[0]) throw new UsageError("--service needs a Service, as NAMESPACE/NAME");
  const addOn: AddOn = {
    name: found[0].name,
    services: [...new Set(found.flatMap(({ services }) => services))],
    workloads: [...new Set(found.flatMap(({ workloads }) => workloads))],
  };
  const findings = await findingsOn([addOn], reader, search, installed);
  const [finding] = await withTraffic(findings, { search, installed, now: reader.now() }, options);
  if (!finding) throw new Error("the add-on was not examined");
  refuseClaimed(name, finding, installed);

  const [user] = finding.usedBy;
  const managers = uniqueBy(
    finding.workloads.flatMap((one) => otherManagerOf(one)?.name ?? []),
    String,
  );
  const subject = { group: "", kind: "Service", ...addOn.name };
  return {
    name,
    spec: {
      scaleToZero: finding.workloads.map(workloadEntryOf),
      findCallers: true,
      ...(finding.traffic && { traffic: { quietFor: finding.traffic.window } }),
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
      ...(finding.loss
        ? [
            {
              subject,
              reason: "HoldsData" as const,
              message: `it will stay awake, since ${describeLoss(finding.loss)}`,
            },
          ]
        : []),
      ...search.problems.map((problem): Warning => ({ ...problem, reason: "MayBeInUse" })),
    ],
    notes: user ? [`It stays awake for now: ${describeNeed(user)} needs it.`] : [],
  };
}

function isScalable({ ref }: Profile): boolean {
  return ref.group === "apps" && SCALABLE.includes(ref.kind);
}

function workloadEntryOf({ kind, metadata: { namespace = "", name } }: KubeObject): Workload {
  return { apiVersion: "apps/v1", kind: kind === "StatefulSet" ? kind : "Deployment", namespace, name };
}

function doubtsAbout(finding: Finding): string[] {
  const { demand, unknownBecause, suspicion, traffic } = finding;
  const possibleCallers = suspicion.listed;
  const unseen = `nothing that can be read holds its address. Secrets are never read, so a client that keeps the address in one under an unrelated name would lose its service. Data that it holds only in memory is lost when it sleeps. The grace period is therefore a day`;
  return [
    ...(demand === "Unused" && possibleCallers.length === 0 && !traffic ? [unseen] : []),
    ...(traffic && traffic.state !== "quiet"
      ? [`it will stay awake while its traffic is ${traffic.state}: ${traffic.reason}`]
      : []),
    ...(unknownBecause ? [`it will be left as it is while this lasts: ${unknownBecause}`] : []),
    ...(possibleCallers.length > 0
      ? [
          `it will stay awake, since ${describePossibleCallers(possibleCallers)}; if that is not so, add possibleCallers: Ignore`,
        ]
      : []),
    ...cautionsOf({ ...finding, loss: undefined }),
  ];
}

function refuseClaimed(name: string, { addOn, workloads }: Finding, { features }: Configuration): void {
  const claimantOf = claimantsAmong(features);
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

function addOnBehind({ survey, services, problems }: CallerSearch, address: string): AddOn {
  const { namespace, name } = parseServiceName(address);
  const nearby = services.filter((one) => one.namespace === namespace);
  const named = nearby.find((one) => one.name === name);
  const behind = survey.workloadsIn(namespace).filter((one) => named && leadsTo(named, one));
  if (!named || !behind.some(isScalable)) {
    const unread = problems.find(({ subject }) => "kind" in subject && ["Service", ...SCALABLE].includes(subject.kind));
    if (unread) throw new InputError(describeNotice(unread));
    if (!named)
      throw new InputError(
        `there is no Service ${address}${didYouMean(
          name,
          nearby.map((one) => one.name),
        )}`,
      );
    const other = behind[0] ? `, only the ${behind[0].ref.kind} ${behind[0].ref.name}` : "";
    throw new InputError(
      `the Service ${address} selects no Deployment or StatefulSet${other}, so there is nothing to scale`,
    );
  }
  // A Service with a wide selector can join an application to its Redis. Only an add-on is taken in unasked.
  const candidates = survey
    .workloadsIn(namespace)
    .filter((one) => isScalable(one) && (behind.includes(one) || isAddOn(one)));
  const joined = addOnsAmong(survey, candidates).find((one) => one.services.includes(named));
  return { name: { namespace, name }, services: joined?.services ?? [named], workloads: joined?.workloads ?? [] };
}
