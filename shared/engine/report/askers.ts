import { SYSTEM_NAMESPACE } from "../../api/names.ts";
import { isAlias } from "../../api/record.ts";
import { type Problem } from "../../api/report.ts";
import {
  isFailed,
  reportStatusSchema,
  type AskerEntry,
  type ReportStatus,
  type ServiceEntry,
} from "../../api/service-report.ts";
import { unitKeyOf } from "../../api/unit-id.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import type { Asking } from "../judge/graph.ts";
import type { Decision } from "../plan/decide.ts";
import { unknownNamesAmong } from "../plan/notices.ts";
import { readinessOf, withLacks, type Readiness } from "./readiness.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { instanceName, instanceSourceOf } from "../../features/instance-name.ts";
import { addressOf, publishedHostsOf } from "../../features/routes.ts";
import { groupOf, isService, keyOf, refKey, type KubeObject, type ObjectRef } from "../../kubernetes/objects/object.ts";
import { describeTextProblem } from "../../openapi/document/unreadable.ts";
import { getOrInsert, groupBy, memoised } from "../../util/collections.ts";
import { toSeconds } from "../../util/duration.ts";
import { clip } from "../../util/text.ts";
import { describeNotice } from "../../api/describe.ts";
import { isReported } from "../units/unit.ts";
import { advice, bare, clipMessage } from "../../util/message.ts";
import { storedMessage } from "../../api/stored-message.ts";

/** What each object that asks for a feature gets, and whether that works for it. */

export interface AskerStanding {
  source: ObjectRef;
  uid?: string;
  entry: AskerEntry;
}

/** A rollout has this long, where no controller gives it a deadline. It is a Deployment's default. */
const DEADLINE_MS = 600_000;
const ADDRESSES_LISTED = 5;

/** An object with no namespace is told in ours. */
export function reportNamespaceOf({ namespace }: ObjectRef): string {
  return namespace || SYSTEM_NAMESPACE;
}

export function statusIn({ stored }: Snapshot, namespace: string): ReportStatus | undefined {
  const report = stored.reports.get(namespace)?.object;
  return report && getOrInsert(statuses, report, () => reportStatusSchema.safeParse(report.status).data);
}

const statuses = new WeakMap<KubeObject, ReportStatus | undefined>();

/** By the key of each. An add-on under a policy is its own team's to make ready, so its callers are no askers. */
export function askerStandings(decision: Decision, problems: readonly Problem[]): Map<string, AskerStanding> {
  const { snapshot, units } = decision;
  const askers = new Map<string, AskerStanding>();
  const earlierIn = memoised((namespace: string) =>
    groupBy(statusIn(snapshot, namespace)?.askers ?? [], ({ name }) => name),
  );
  const add = (
    { source, uid, origin }: Pick<Asking, "source" | "uid" | "origin">,
    service: ServiceEntry & Partial<Readiness>,
  ): void => {
    if (!origin || !("kind" in source)) return;
    const identity = {
      apiVersion: origin.resource.apiVersion,
      kind: source.kind,
      name: source.name,
      version: origin.digest,
    };
    const { entry } = getOrInsert(askers, refKey(source), () => ({
      source,
      uid,
      entry: { ...identity, services: [] },
    }));
    const isSame = ({ feature, key }: ServiceEntry): boolean => feature === service.feature && key === service.key;
    const before = earlierIn(reportNamespaceOf(source))
      .get(source.name)
      ?.find(({ apiVersion, kind }) => kind === source.kind && groupOf(apiVersion) === source.group);
    const earlier = before?.services.find(isSame);
    // An edit that starts no rollout mends nothing.
    const stands = before?.version === entry.version || (earlier?.state === "Degraded" && !service.hasDeadline);
    if (!entry.services.some(isSame)) entry.services.push(inTime(service, stands ? earlier : undefined, snapshot.now));
  };

  const serviceFor = serviceFinder(decision, problems);
  for (const unit of units.filter((one) => isReported(one) && !one.policy))
    for (const asking of unit.askings) add(asking, serviceFor(unit, asking));
  // If the features could not all be read, every name would look misspelt.
  const whyUnknown = snapshot.pruneBlockedReason ? () => [] : unknownNamesAmong(snapshot.features);
  for (const match of snapshot.sourceMatches) {
    const { key, result } = match;
    for (const name of whyUnknown(result.requested)) add(match, { ...name, state: "NoSuchFeature" });
    const cause = result.problem ? describeTextProblem(result.problem) : result.undecided[0]?.[1];
    const message = `${key ?? "it"} cannot be read, so what it had keeps running, and nothing is installed for it: ${cause}`;
    if (cause) add(match, { key, state: "UnreadableDefinition", message: clip(message, 600) });
  }
  return askers;
}

/** What the last report said of the same version tells a service that is starting from one that has stopped. */
function inTime(
  service: ServiceEntry & Partial<Readiness>,
  earlier: ServiceEntry | undefined,
  now: number,
): ServiceEntry {
  const { ready: _ready, stillServes, hasDeadline, ...entry } = service;
  // A list of its objects failed.
  if (entry.state === "Unknown") return earlier ?? { ...entry, state: "Progressing" };
  if (entry.state === "Ready") return { ...entry, message: undefined };
  if (entry.state !== "Progressing") return entry;
  if (earlier?.state === "Ready" || earlier?.state === "Degraded")
    return stillServes
      ? { ...entry, state: "Ready", message: undefined }
      : { ...entry, state: "Degraded", message: `it has stopped being ready: ${entry.message}` };
  if (hasDeadline) return entry;
  const since = earlier?.since ?? toSeconds(new Date(now).toISOString());
  return { ...entry, since, state: now - Date.parse(since) < DEADLINE_MS ? entry.state : "RolloutFailed" };
}

function serviceFinder(
  { snapshot, units, steps }: Decision,
  problems: readonly Problem[],
): (unit: JudgedUnit, asking: Asking) => ServiceEntry & Readiness {
  const byKey = new Map(units.map((unit) => [unit.key, unit]));
  const stepsOf = groupBy(steps, ({ unit }) => unit);
  // A problem with an instance's object is that instance's alone.
  const instanceWith = new Map(
    problems.length > 0
      ? units.flatMap((unit) => (unit.id.instance ? keysOf(unit).map((key) => [key, unit.key] as const) : []))
      : [],
  );
  const problemsOf = groupBy(
    problems,
    ({ subject, feature }) => ("kind" in subject && instanceWith.get(refKey(subject))) || feature,
  );
  const standingOf = memoised((unit: JudgedUnit) =>
    readinessOf([unit], stepsOf.get(unit) ?? [], problemsOf.get(unit.key) ?? [], snapshot),
  );
  const lacksOf = memoised((key: string) =>
    groupBy(snapshot.lacking.get(key) ?? [], ({ only, instance }) => (only ? refKey({ ...only, name: "" }) : instance)),
  );
  const dependencyOf = memoised((key: string): Readiness[] => {
    const unit = byKey.get(key);
    const standing = unit && withLacks(standingOf(unit), lacksOf(key).get(undefined));
    return standing ? [{ ...standing, message: advice`it depends on ${key}: ${standing.message}` }] : [];
  });

  return (main, asking) => {
    const { key: feature, spec, id } = main;
    if (spec.mode === "Disabled")
      return { feature, ready: false, state: "Disabled", message: "an operator has set its mode to Disabled" };
    const source = instanceSourceOf(spec, asking);
    const unit = source ? byKey.get(unitKeyOf({ ...id, instance: instanceName(feature, source) })) : main;
    const key = spec.perDefinition ? asking.key : undefined;
    if (!unit)
      return {
        feature,
        key,
        ready: false,
        state: "TooManyInstances",
        message: "it has as many instances as its operator allows",
      };
    const own = "kind" in asking.source ? refKey({ ...asking.source, name: "" }) : "";
    const lacks = [undefined, unit.id.instance ?? "", own].flatMap((whose) => lacksOf(feature).get(whose) ?? []);
    const parts = [standingOf(main), standingOf(unit), ...main.dependsOn.flatMap(dependencyOf)].filter(
      ({ ready }) => !ready,
    );
    const worst =
      parts.find(isFailed) ?? (parts[0] && { ...parts[0], stillServes: parts.every(({ stillServes }) => stillServes) });
    const { message, ...standing } = withLacks(worst ?? standingOf(unit), lacks);
    const unnamed = [...new Set([...(unit.unnamed ?? []), ...(problemsOf.get(unit.key) ?? [])])];
    const warnings = unnamed.flatMap((one) =>
      one.reason === "AliasFailed" || one.reason === "RouteFailed" ? clip(bare(describeNotice(one)), 600) : [],
    );
    return {
      feature,
      key,
      ...standing,
      ...storedMessage(clipMessage(message, 600)),
      ...placesOf(unit, snapshot),
      warnings: warnings[0] ? warnings : undefined,
    };
  };
}

function keysOf({ desired, objects, unnamed = [] }: JudgedUnit): string[] {
  return [
    ...desired.map(({ key }) => key),
    ...objects.map(keyOf),
    ...unnamed.flatMap(({ subject }) => ("kind" in subject ? refKey(subject) : [])),
  ];
}

/** Only what exists is named. */
function placesOf({ desired }: JudgedUnit, { inventory }: Snapshot): Pick<ServiceEntry, "addresses" | "hosts"> {
  const made = desired.flatMap(({ key, manifest }) => (inventory.objects.has(key) ? manifest : []));
  const services = made.filter((one) => isService(one) && !isAlias(one));
  const addresses = [...made.filter(isAlias), ...services].flatMap((one) => addressOf(one, services[0]) ?? []);
  const hosts = [...new Set(made.flatMap(publishedHostsOf))];
  return {
    addresses: addresses[0] ? addresses.slice(0, ADDRESSES_LISTED) : undefined,
    hosts: hosts[0] ? hosts.slice(0, ADDRESSES_LISTED) : undefined,
  };
}
