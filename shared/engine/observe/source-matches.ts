import { describeSubject, type Subject } from "../../api/report.ts";
import type { Settings } from "../../api/settings.ts";
import { kindRef, refOf, type KubeObject } from "../../kubernetes/objects/object.ts";
import type { ObjectType } from "../../kubernetes/objects/resources.ts";
import { evaluateObject, isSilent, unreadable, type ObjectRule, type Rules } from "../../openapi/match.ts";
import { groupBy } from "../../util/collections.ts";
import { isOurs, ownerOf } from "../features/ownership.ts";
import { failureOf, type Reader } from "./reader.ts";
import type { MatchResult, ReadIssues, SourceMatch } from "./snapshot.ts";
import { definitionSources, isExcluded, type DefinitionSource, type RawDefinition } from "./sources.ts";
import type { TextKeeper } from "./text-keeper.ts";

export interface Judges {
  rules: Rules;
  evaluate: (text: string) => MatchResult;
  keeper: TextKeeper;
}

/** A definition from a file, which no object holds. */
export type BareDefinition = RawDefinition & { file: string };

/** One list, which serves every source and object rule on that kind. */
interface Reading {
  type: DefinitionSource["type"];
  labels?: Record<string, string>;
  sources: DefinitionSource[];
  rules: ObjectRule[];
}

/** Streams the definitions and the objects that rules name. Only their verdicts are kept. */
export async function observeSourceMatches(
  reader: Reader,
  settings: Settings,
  judges: Judges,
  bare: readonly BareDefinition[],
): Promise<ReadIssues & { sourceMatches: SourceMatch[] }> {
  const findings: ReadIssues = { unknownCauses: [], problems: [], warnings: [] };
  const readings = plannedReadings(settings, judges.rules);
  const results = await Promise.all(
    readings.map(async (reading) => {
      const query = { type: reading.type, labels: reading.labels, large: true, checkCrd: true };
      return { reading, listing: await reader.list(query, (object) => evidenceFrom(object, reading, judges)) };
    }),
  );

  for (const { reading, listing } of results) {
    const failure = failureOf(listing, reading.type);
    if (failure === undefined) continue;
    const subject = kindRef(reading.type);
    const features = reading.sources.length > 0 ? "all" : reading.rules.map(({ feature }) => feature);
    const named = features === "all" ? "" : ` for the rules of ${[...new Set(features)].join(", ")}`;
    const message = `it could not be listed${named}: ${failure}`;
    findings.problems.push({ subject, reason: "ReadFailed", message });
    findings.unknownCauses.push({ features, message: `${describeSubject(subject)}: ${message}`, onlyDemand: true });
  }

  const all = [
    ...results.flatMap(({ listing }) => listing.items.flat()),
    ...bare.flatMap((held) => judged({ file: held.file }, held, judges)),
  ];
  const sourceMatches = all.filter((item) => {
    const excluded = item.isDefinition && "kind" in item.source && isExcluded(settings, item.source);
    noteFindings(item, excluded, findings);
    return !excluded;
  });
  return { ...findings, sourceMatches };
}

function plannedReadings(settings: Settings, rules: Rules): Reading[] {
  const wishes: Reading[] = [
    ...definitionSources(settings).map((source) => ({ ...source, sources: [source], rules: [] })),
    ...rules.object.map((rule) => ({ type: typeOf(rule), sources: [], rules: [rule] })),
  ];
  const groups = groupBy(wishes, ({ type, labels }) => JSON.stringify([typeOf(type), labels]));
  return [...groups.values()].map((group) =>
    group.reduce((a, b) => ({ ...a, sources: [...a.sources, ...b.sources], rules: [...a.rules, ...b.rules] })),
  );
}

function typeOf({ apiVersion, kind }: ObjectType): ObjectType {
  return { apiVersion, kind };
}

function evidenceFrom(object: KubeObject, { sources, rules }: Reading, judges: Judges): SourceMatch[] | undefined {
  if (object.metadata.deletionTimestamp) return undefined;
  const source = refOf(object);
  const sourceMatches = sources
    .flatMap((from) => from.definitionsIn(object))
    .flatMap((held) => judged(source, held, judges));
  const result = evaluateObject(object, rules);
  if (!isSilent(result)) sourceMatches.push({ source, isDefinition: false, result });
  if (sourceMatches.length === 0) return undefined;
  const owner = isOurs(object) ? ownerOf(object) : undefined;
  return owner?.instance ? sourceMatches.map((item) => ({ ...item, madeBy: owner.feature })) : sourceMatches;
}

function judged(source: Subject, held: RawDefinition, { evaluate, keeper }: Judges): SourceMatch[] {
  const result = "text" in held ? evaluate(held.text) : unreadable(held.problem);
  const sourceMatches: SourceMatch = { source, key: held.key, isDefinition: true, result };
  if (isSilent(result) && !keeper.wantsEveryDefinition) return [];
  return ["text" in held && keeper.wantsText(sourceMatches) ? { ...sourceMatches, text: held.text } : sourceMatches];
}

function noteFindings({ source: subject, key, result }: SourceMatch, excluded: boolean, findings: ReadIssues): void {
  const within = key === undefined ? "" : `${key}: `;
  if (!excluded) {
    const causes = result.problem === undefined ? result.undecided.map(([, cause]) => cause) : [result.problem];
    for (const cause of new Set(causes)) {
      findings.problems.push({ subject, reason: "UnreadableDefinition", message: within + cause });
    }
    return;
  }
  const asked = [...result.matches.map(([feature]) => feature), ...result.requested];
  if (asked.length === 0) return;
  const message = `${within}it is readable and asks for ${[...new Set(asked)].join(", ")}, but is in excludedSources`;
  findings.warnings.push({ subject, reason: "ExcludedSource", message });
}
