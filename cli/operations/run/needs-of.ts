import {
  CLUSTER_REF,
  type FeatureReport,
  type Problem,
  type Report,
  type Subject,
  type Warning,
} from "../../../shared/api/report.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import { askerStandings, type Decision } from "../../../shared/engine/index.ts";
import { GROUP, SYSTEM_NAMESPACE } from "../../../shared/api/names.ts";
import { InputError } from "../../../shared/util/errors.ts";
import {
  type ObjectRef,
  describeRef,
  groupOf,
  kindRef,
  refKey,
  refOf,
} from "../../../shared/kubernetes/objects/object.ts";
import { compileRules } from "../../../shared/openapi/rules.ts";
import { counted, didYouMean } from "../../../shared/util/text.ts";
import { guessResource } from "../files/known-kinds.ts";
import { isFailure } from "../../../shared/api/health.ts";
import { isKindSearched } from "../../../shared/add-ons/kinds.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { observeConfiguration } from "../../../shared/reading/configuration.ts";
import { failureOf } from "../../../shared/reading/reader.ts";
import { sourceQueries, type SourceQuery } from "../../../shared/reading/definition-sources.ts";
import { ownerRefOf } from "../../../shared/features/kinds.ts";
import { InvalidArgumentError } from "commander";
import { isFailed } from "../../../shared/api/service-report.ts";
import type { ObjectType } from "../../../shared/kubernetes/objects/resources.ts";
import { withUnknownNamesFailing } from "../inspect/unknown-names.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

/** `KIND/NAMESPACE/NAME`, or `KIND/NAME` for a cluster-scoped object. The kind may be written as kubectl takes it. */
export interface AskerName {
  kind: string;
  namespace: string;
  name: string;
}

export function askerArgument(text: string): AskerName {
  const [, kind, namespace = "", name] = /^([^/]+)\/(?:([^/]+)\/)?([^/]+)$/.exec(text) ?? [];
  if (kind && name) return { kind, namespace, name };
  throw new InvalidArgumentError("It must be KIND/NAMESPACE/NAME, or KIND/NAME for an object that has no namespace.");
}

export function isCalled(kind: string, type: ObjectType, plural = guessResource(type).plural): boolean {
  return [type.kind, plural]
    .flatMap((word) => [word, `${word}.${groupOf(type.apiVersion)}`])
    .some((word) => word.toLowerCase() === kind.toLowerCase());
}

/** Finds the object among those that passes read. A misspelt name must not pass for an object that needs nothing. */
export async function findAsker(client: Client, { kind, namespace, name }: AskerName): Promise<ObjectRef> {
  const reader = new ClusterReader(client);
  const { settings, features } = await observeConfiguration(reader);
  const searched = features.some(({ spec }) => spec.findCallers) ? (await reader.kinds()).resources : [];
  const queries: Pick<SourceQuery, "type" | "plural" | "labels">[] = [
    ...searched.filter(isKindSearched).map((type) => ({ type, plural: type.plural })),
    ...sourceQueries(settings, compileRules(features)),
  ];
  const ofKind = queries.filter(({ type, plural }) => isCalled(kind, type, plural));
  if (!ofKind[0]) {
    const kinds = [...new Set(queries.map(({ type }) => type.kind))].toSorted();
    throw new InputError(`no feature reads the kind ${kind}${didYouMean(kind, kinds)}; they read ${kinds.join(", ")}`);
  }
  const described = describeRef({ ...kindRef(ofKind[0].type, namespace), name });
  for (const { type, plural, labels } of ofKind) {
    const listing = await reader.list(
      { type, plural, labels, namespace, name, listOnly: true, metadataOnly: true },
      refOf,
    );
    const failure = failureOf(listing, type);
    if (failure) throw new InputError(`cannot read ${described}: ${failure}`);
    if (listing.items[0]) return listing.items[0];
  }
  const labels = Object.entries(ofKind[0].labels ?? {}).map((pair) => pair.join("="));
  throw new InputError(`there is no ${described}${labels.length > 0 ? ` with the label ${labels.join(", ")}` : ""}`);
}

/** The part of a report that bears on one asker: the features that it needs, and the trouble that could hide a need. */
export function reportForAsker(whole: Report, decision: Decision, asker: ObjectRef): Report {
  const report = withUnknownNamesFailing(whole);
  const isAsker = (subject: Subject | undefined): boolean =>
    subject !== undefined && "kind" in subject && refKey(subject) === refKey(asker);
  const asked = decision.units.flatMap(({ feature, needs, askings }) =>
    [...needs, ...askings].some(({ source }) => isAsker(source)) ? feature : [],
  );
  const names = new Set(
    decision.units.flatMap(({ key, dependsOn }) => (asked.includes(key) ? [key, ...dependsOn] : [])),
  );
  const instances = decision.units.filter(
    ({ feature, id, source }) => names.has(feature) && (!id.instance || isAsker(source)),
  );
  const changes = report.changes.filter((change) =>
    instances.some(({ feature, id }) => feature === change.feature && id.instance === change.instance),
  );
  const othersObjects = new Set(
    report.changes.filter((change) => change.instance && !changes.includes(change)).map(({ object }) => refKey(object)),
  );

  const bears = ({ subject, feature, reason }: Problem | Warning): boolean => {
    if (isAsker(subject)) return true;
    if (reason === "AliasFailed" || reason === "RouteFailed") return false;
    if (!("kind" in subject) || othersObjects.has(refKey(subject)) || reason === "TooManyInstances") return false;
    if (feature !== undefined) return names.has(feature);
    const isOurs =
      subject.namespace === SYSTEM_NAMESPACE || subject.group === GROUP || subject.kind === CLUSTER_REF.kind;
    const isItsKind = !subject.name && !subject.namespace && subject.kind === asker.kind;
    return (isOurs || isItsKind) && isFailure({ reason });
  };
  const problems = report.problems.filter(bears);

  const { services = [] } = askerStandings(decision, whole.problems).get(refKey(asker))?.entry ?? {};
  const features = report.features
    .filter(({ name }) => names.has(name))
    .map((feature): FeatureReport => {
      const own = services.filter((service) => service.feature === feature.name);
      const worst = own.find(isFailed) ?? own.find(({ state }) => state !== "Ready") ?? own[0];
      if (!worst || feature.demand !== "Needed") return feature;
      return {
        ...feature,
        ready: worst.state === "Ready",
        state: worst.state,
        message: worst.message ?? "its objects are ready",
      };
    });
  const disabled = features
    .filter(({ mode }) => mode === "Disabled")
    .map(({ name }): Problem => ({
      subject: ownerRefOf(name),
      reason: "NotReady",
      message: `${describeRef(asker)} needs it, and its mode is Disabled`,
      feature: name,
    }));

  const others = report.problems.length - problems.length;
  const notes = [
    ...services.flatMap(({ warnings = [] }) => warnings),
    ...(names.size === 0 && problems.length === 0 ? [`${describeRef(asker)} needs no feature.`] : []),
    ...(others > 0
      ? [advice`${counted(others, "other problem")} left out; ${nextStep("housekeeper", "status")} lists them all.`]
      : []),
  ];
  return {
    ...report,
    features,
    changes,
    problems: [...problems, ...disabled],
    warnings: report.warnings.filter(bears),
    notes,
  };
}
