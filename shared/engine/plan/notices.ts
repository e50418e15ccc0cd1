import { INSTALL_AGAIN } from "../../api/names.ts";
import type { Problem, Warning } from "../../api/report.ts";
import type { JudgedUnit } from "../drivers/driver.ts";
import { isOurOwnSlip } from "../judge/holds.ts";
import type { Snapshot, SourceMatch } from "../snapshot/snapshot.ts";
import type { Plan } from "./plan.ts";
import { ownershipConflicts, type OwnershipConflict } from "../../features/claims.ts";
import { faultProblem, noticeOf, placedRules, type Feature } from "../../features/feature.ts";
import { describeObject, describeRef, keyOf, refOf } from "../../kubernetes/objects/object.ts";
import { hookOf } from "../../kubernetes/objects/release.ts";
import { isRbac } from "../../kubernetes/objects/resources.ts";
import { groupBy, uniqueBy } from "../../util/collections.ts";
import { clip, didYouMean } from "../../util/text.ts";
import { ANY, formatPath, parsePath } from "../../util/field-path.ts";
import type { Rule } from "../../api/rule.ts";
import { sameJson } from "../../util/json.ts";
import { noticeKey } from "../../api/describe.ts";
import type { Mode } from "../judge/mode.ts";
import { fightOver } from "../units/put-back.ts";
import { isOfChart } from "../../features/ownership.ts";
import { advice } from "../../util/message.ts";

/** What is wrong with the features themselves. */
export function configurationProblems({ features }: Snapshot): Problem[] {
  const conflicts = ownershipConflicts(features);
  return features.flatMap((feature) => featureProblems(feature, conflicts));
}

/** What a person should know of, though no write failed. */
export function warningsOn(units: readonly JudgedUnit[], plan: Plan, snapshot: Snapshot, mode: Mode): Warning[] {
  const { features, sourceMatches, pruneBlockedReason } = snapshot;
  return [
    // If the features could not all be read, every name would look misspelt.
    ...(pruneBlockedReason ? [] : demandWarnings(features, sourceMatches)),
    ...holdWarnings(units),
    ...features.flatMap((feature) => rbacWarnings(feature, snapshot)),
    ...features.flatMap((feature) =>
      feature.lacksAliases && snapshot.installation && !snapshot.installation.aliases
        ? noticeOf(feature, "RbacNotInstalled" as const, advice`it makes no aliases yet; ${INSTALL_AGAIN}`)
        : [],
    ),
    ...features.flatMap(hookWarnings),
    ...fightWarnings(units, snapshot, mode),
    ...plan.warnings,
    ...coverageWarnings(snapshot),
  ];
}

function featureProblems(feature: Feature, conflicts: OwnershipConflict[]): Problem[] {
  const fault = faultProblem(feature);
  return [
    ...(fault ? [fault] : []),
    ...feature.unmatched.map((position) =>
      noticeOf(feature, "UnmatchedOverride" as const, position.message, [position]),
    ),
    ...conflicts
      .filter((conflict) => conflict.features.includes(feature.id))
      .map(({ message }) => noticeOf(feature, "ClaimedTwice" as const, message)),
  ];
}

function holdWarnings(units: readonly JudgedUnit[]): Warning[] {
  const held = units.flatMap(({ feature, owner, holds }) => {
    const hold = holds.find((one) => isOurOwnSlip(one) && !one.through);
    return owner && hold
      ? { ...noticeOf(owner, "ConfigurationChanged" as const, advice`it is kept: ${hold.message}`), feature }
      : [];
  });
  return uniqueBy(held, ({ feature }) => feature);
}

function rbacWarnings(feature: Feature, { installation }: Snapshot): Warning[] {
  return (isOfChart(feature.object) ? [] : feature.templates)
    .filter(({ manifest }) => installation && isRbac(manifest) && !installation.rbac.includes(keyOf(manifest)))
    .map(({ manifest }) =>
      noticeOf(feature, "RbacNotInstalled", advice`no pass writes its ${describeObject(manifest)}; ${INSTALL_AGAIN}`),
    );
}

function hookWarnings(feature: Feature): Warning[] {
  return feature.templates.flatMap(({ manifest }) => {
    const hook = hookOf(manifest);
    if (!hook) return [];
    const message = `its ${describeObject(manifest)} is a ${clip(hook, 60)} hook, but is created with the other objects, whenever the feature is installed; take it out, or remove its hook annotation`;
    return noticeOf(feature, "Hook", message);
  });
}

/** One for each workload, or for a whole policy where one setting serves for all. */
function fightWarnings(units: readonly JudgedUnit[], snapshot: Snapshot, mode: Mode): Warning[] {
  const fought = units.filter(({ id, sleep, demand }) => sleep && (id.application ?? demand === "Unused"));
  const warnings = fought.flatMap((unit) =>
    unit.objects.flatMap((live): Warning[] => {
      const { cause, remedy } = fightOver(live, unit, snapshot, mode) ?? {};
      if (remedy && unit.owner) return [noticeOf(unit.owner, "PutBack", remedy)];
      return cause ? [{ subject: refOf(live), reason: "PutBack", message: cause, feature: unit.feature }] : [];
    }),
  );
  return uniqueBy(warnings, noticeKey);
}

/** One for each other policy that a policy overlaps with, and one if the record is full. */
function coverageWarnings({ policies, coverage }: Snapshot): Warning[] {
  return policies.flatMap((policy) => {
    const unintended = coverage
      .get(policy.id)
      ?.exemptions.filter(({ reason }) => reason !== "Kept" && reason !== "Protected");
    return [...groupBy(unintended ?? [], ({ message }) => message)].flatMap(([message, [first, ...others]]) => {
      const [workload] = first?.workloads ?? [];
      const which = workload && `${describeRef(workload)}${others.length > 0 ? ` and ${others.length} more` : ""}`;
      return noticeOf(policy, first?.reason === "ClaimedTwice" ? "ClaimedTwice" : "RecordFull", `${which}: ${message}`);
    });
  });
}

const MAX_NAMES_WARNED = 5;

/** The fixed fields of Swagger 2.0 and OpenAPI 3.x. Any other key starts with `x-`. */
const ROOT_FIELDS = `openapi swagger $self info jsonSchemaDialect servers host basePath schemes consumes produces paths
  webhooks components definitions parameters responses securityDefinitions security tags externalDocs`.split(/\s+/);
const OPERATION_FIELDS = [
  ...ROOT_FIELDS,
  ..."summary description operationId requestBody callbacks deprecated".split(" "),
];

/** Gives the first few names under `x-housekeeper` that cannot be asked for. */
export function unknownNamesAmong(
  features: readonly Feature[],
): (requested: readonly string[]) => { feature: string; message: string }[] {
  const names = new Set(features.map(({ object }) => object.metadata.name));
  const closed = new Set(features.flatMap(({ id, spec }) => (spec.byName === false ? id : [])));
  return (requested) =>
    requested
      .filter((name) => !names.has(name) || closed.has(name))
      .slice(0, MAX_NAMES_WARNED)
      .map((name) => {
        const cause = closed.has(name) ? "has byName: false" : `is no feature${didYouMean(name, names)}`;
        return { feature: clip(name, 70), message: `x-housekeeper asks for "${clip(name, 70)}", which ${cause}` };
      });
}

/** Slips that would otherwise read as "nobody asks for it". */
function demandWarnings(features: readonly Feature[], sourceMatches: readonly SourceMatch[]): Warning[] {
  const closed = new Set(features.flatMap(({ id, spec }) => (spec.byName === false ? id : [])));
  const whyUnknown = unknownNamesAmong(features);
  const misspelt = sourceMatches.flatMap(({ source: subject, result }) =>
    whyUnknown(result.requested).map((one): Warning => ({ subject, reason: "NoSuchFeature", ...one })),
  );

  const referredTo = new Set([
    ...sourceMatches.flatMap(({ result }) => result.requested).filter((name) => !closed.has(name)),
    ...features.flatMap(({ spec }) => spec.dependsOn ?? []),
  ]);
  const unaskable = features.flatMap((feature) => {
    const { neededWhen = [], mode = "Auto" } = feature.spec;
    const isAsked =
      feature.fault || feature.unconditional || feature.spec.byName || mode !== "Auto" || referredTo.has(feature.id);
    if (neededWhen.length === 0 && !feature.spec.findCallers && !isAsked) {
      const message = "nothing can ask for it: it has no neededWhen rule, no dependent, and no x-housekeeper names it";
      return noticeOf(feature, "NeverAskedFor" as const, message);
    }
    return placedRules(feature).flatMap(({ rule, path }) => {
      const cause = whyNeverMatches(rule);
      const message = `${formatPath(path)} can never match: ${cause}`;
      return cause ? noticeOf(feature, "NeverAskedFor" as const, message, [{ path, message }]) : [];
    });
  });
  return [...misspelt, ...unaskable];
}

function whyNeverMatches(rule: Rule): string | undefined {
  const condition = rule.operation ?? rule.document ?? rule.object;
  if (condition?.equals !== undefined && sameJson(condition.equals, condition.unless)) {
    return "equals and unless are the same";
  }
  if ([condition, ...(condition?.where ?? [])].some((one) => one?.path === "$")) {
    return 'the path "$" is a key of that name; to mean the whole, leave path out';
  }
  const [first = ANY] = parsePath(condition?.path ?? "") ?? [];
  const fields = rule.operation ? OPERATION_FIELDS : ROOT_FIELDS;
  if (rule.object || first === ANY || first.startsWith("x-") || fields.includes(first)) return undefined;
  return `"${first}" is neither an OpenAPI field nor an x- extension${didYouMean(first, fields)}`;
}
