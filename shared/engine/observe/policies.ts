import { SLEEP_POLICIES } from "../../api/names.ts";
import { type Problem, type Warning } from "../../api/report.ts";
import { kindRef, versionOf, withoutManagedFields, type KubeObject } from "../../kubernetes/objects/object.ts";
import { CRON_JOBS, DEPLOYMENTS, NAMESPACES, SERVICES, STATEFUL_SETS } from "../../kubernetes/objects/resources.ts";
import { cover, matches, rememberedUnder, type Coverage } from "../../features/coverage.ts";
import { faultProblem, type Declared } from "../../features/feature.ts";
import { unreadPolicy, type Policy } from "../../features/policy.ts";
import { searchFor, type CallerOptions } from "../callers/observe-callers.ts";
import type { CallerSearch } from "../callers/search.ts";
import { failureOf, type Listing, type Reader } from "../../reading/reader.ts";
import { type Snapshot } from "../snapshot/snapshot.ts";
import { mergeIssues, type Configuration, type ReadIssues } from "../../reading/state.ts";
import { namespaceOfUnit, parseUnitKey } from "../../api/unit-id.ts";
import { describeNotice } from "../../api/describe.ts";
import { charactersIn, SourceCache, type Evaluated } from "../../reading/source-cache.ts";
import { advice, type Message } from "../../util/message.ts";

export interface WithPolicies extends Configuration, ReadIssues, Pick<Snapshot, "coverage" | "goneNamespaces"> {
  units: readonly Declared[];
  /** The search that found the add-ons. It serves to find their callers too. */
  search?: CallerSearch;
}

/**
 * Finds the add-ons that the policies cover. If that cannot be told, a policy keeps those that it had, and they are
 * `Unknown`. So none falls asleep.
 */
export async function withPolicies(
  reader: Reader,
  installed: Configuration & ReadIssues,
  options: CallerOptions,
): Promise<WithPolicies> {
  const { stored, policiesUnread } = installed;
  const policies = policiesUnread ? rememberedPolicies(installed) : installed.policies;
  if (policies.length === 0) {
    // No policy has put anything to sleep, so nothing is at stake.
    const subject = kindRef(SLEEP_POLICIES);
    const warnings: Warning[] = policiesUnread ? [{ subject, reason: "PoliciesUnread", message: policiesUnread }] : [];
    const nothing = { units: [], coverage: new Map(), goneNamespaces: new Set<string>(), search: options.search };
    return { ...installed, ...mergeIssues(installed, { warnings }), ...nothing };
  }
  // The search asks for the server's kinds next.
  const [listing] = await Promise.all([listNamespaces(reader, options.cache), reader.kinds()]);
  const matched = listing.items.filter((namespace) => policies.some((policy) => matches(policy, namespace)));
  const had = rememberedUnits(installed);
  const remembered = [...new Set(had.flatMap((id) => namespaceOfUnit(id) ?? []))];
  const covered = [...matched.map(({ metadata }) => metadata.name), ...remembered];
  const hasApplications = (namespace: KubeObject): boolean =>
    policies.some((policy) => policy.covers?.applications && matches(policy, namespace));
  const whole = new Set(
    [
      ...matched.filter(hasApplications).map(({ metadata }) => metadata.name),
      ...had.flatMap(({ application }) => application?.namespace ?? []),
    ].toSorted(),
  );
  const search = options.search ?? searchFor(reader, installed, options, covered, whole);
  await (options.expectsEveryKind ? search.readEveryKind() : search.readWellKnownKinds());

  const problem = problemOf(policiesUnread, failureOf(listing, NAMESPACES), search, whole.size > 0);
  const whyUnknown = ({ id, fault }: Policy): Message | undefined =>
    fault ? advice`${id} is invalid: ${fault.message}` : problem && describeNotice(problem);
  const unknown = policies.flatMap((policy) => {
    const message = whyUnknown(policy);
    return message ? { policy, message, units: rememberedUnder(policy, stored.memory, installed.features) } : [];
  });
  const kept = unknown.flatMap((one) => one.units);
  const { features } = installed;
  const { units, coverage } = cover(
    policies.filter((policy) => !whyUnknown(policy)),
    { namespaces: matched, survey: search.survey, objects: search.objects, features, kept, memory: stored.memory },
  );

  const alive = new Set(listing.items.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name)));
  const unknownCoverage = unknown.map(({ policy, message }): [string, Coverage] => [
    policy.id,
    { namespaces: 0, exemptions: [], unknownBecause: message },
  ]);
  return {
    ...installed,
    ...mergeIssues(installed, {
      problems: [...policies.flatMap((policy) => faultProblem(policy) ?? []), ...(problem ? [problem] : [])],
      unknownCauses: unknown.map(({ units: its, message }) => ({ features: its.map(({ key }) => key), message })),
    }),
    units: [...kept, ...units],
    coverage: new Map([...coverage, ...unknownCoverage]),
    goneNamespaces: new Set(listing.state === "complete" ? remembered.filter((name) => !alive.has(name)) : []),
    search,
  };
}

/** Through the cache, one list tells both this and the search for callers which of them have changed. */
async function listNamespaces(reader: Reader, cache = new SourceCache(Infinity)): Promise<Listing<KubeObject>> {
  const evaluate = (object: KubeObject): Evaluated & { object: KubeObject } => ({
    version: versionOf(object),
    characters: charactersIn(object),
    object: withoutManagedFields(object),
  });
  const query = { type: NAMESPACES, metadataOnly: true };
  const listing = await cache.list(reader, query, { purpose: "policies", fingerprint: "", evaluate });
  return { ...listing, items: listing.items.map(({ object }) => object) };
}

/** The add-ons and applications that policies have had. */
function rememberedUnits({ stored: { memory } }: Configuration): ReturnType<typeof parseUnitKey>[] {
  const sleepers = Object.values(memory?.sleeping ?? {}).map(({ feature }) => feature);
  return [...new Set([...Object.keys(memory?.instances ?? {}), ...sleepers])].map(parseUnitKey).filter(namespaceOfUnit);
}

function rememberedPolicies(installed: Configuration): Policy[] {
  return [...new Set(rememberedUnits(installed).map(({ owner }) => owner.name))].map(unreadPolicy);
}

/** What keeps every policy from knowing its add-ons. */
function problemOf(
  policies: string | undefined,
  namespaces: string | undefined,
  search: CallerSearch,
  hasApplications: boolean,
): Problem | undefined {
  const reason = "ReadFailed";
  if (policies) return { subject: kindRef(SLEEP_POLICIES), reason, message: policies };
  if (namespaces) return { subject: kindRef(NAMESPACES), reason, message: `it could not be listed: ${namespaces}` };
  const unlisted = [DEPLOYMENTS, STATEFUL_SETS, SERVICES, ...(hasApplications ? [CRON_JOBS] : [])].find(
    (resource) => !search.hasListed(resource),
  );
  const told = unlisted && search.problems.find(({ subject }) => "kind" in subject && subject.kind === unlisted.kind);
  return (
    told ??
    (unlisted && { subject: kindRef(unlisted), reason, message: "it could not be found among the server's kinds" })
  );
}
