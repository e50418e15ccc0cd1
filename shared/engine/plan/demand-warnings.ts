import { noticeOf, placedRules, type Feature } from "../../features/feature.ts";
import type { SourceMatch } from "../snapshot/snapshot.ts";
import type { Warning } from "../../api/report.ts";
import { didYouMean } from "../../util/did-you-mean.ts";
import { clip } from "../../util/text.ts";
import { ANY, formatPath, parsePath } from "../../util/field-path.ts";
import type { Rule } from "../../api/rule.ts";
import { sameJson } from "../../util/json.ts";

const MAX_NAMES_WARNED = 5;

/** The fixed fields of Swagger 2.0 and OpenAPI 3.x. Any other key starts with `x-`. */
const ROOT_FIELDS = `openapi swagger $self info jsonSchemaDialect servers host basePath schemes consumes produces paths
  webhooks components definitions parameters responses securityDefinitions security tags externalDocs`.split(/\s+/);
const OPERATION_FIELDS = [
  ...ROOT_FIELDS,
  ..."summary description operationId requestBody callbacks deprecated".split(" "),
];

/** Slips that would otherwise read as "nobody asks for it". */
export function demandWarnings(features: readonly Feature[], sourceMatches: readonly SourceMatch[]): Warning[] {
  const names = new Set(features.map(({ object }) => object.metadata.name));
  const closed = new Set(features.flatMap(({ id, spec }) => (spec.byName === false ? id : [])));
  const misspelt = sourceMatches.flatMap(({ source, result }) =>
    result.requested
      .filter((name) => !names.has(name) || closed.has(name))
      .slice(0, MAX_NAMES_WARNED)
      .map((name): Warning => {
        const cause = closed.has(name) ? "has byName: false" : `is no feature${didYouMean(name, names)}`;
        const message = `x-housekeeper asks for "${clip(name, 70)}", which ${cause}`;
        return { subject: source, reason: "NoSuchFeature", message };
      }),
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
