import { MAX_KEPT_BYTES, type SourceMatch } from "../observe/snapshot.ts";
import { noticeOf, type Feature } from "../features/feature.ts";
import type { DefinitionDemand } from "../demand/resolve.ts";
import { describeSubject, type Problem, type Subject } from "../../api/report.ts";
import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import { groupBy } from "../../util/collections.ts";

const NEWCOMERS_NAMED = 5;

export const TEXTS_TOO_LARGE = `the definitions of all instances together have more than ${MAX_KEPT_BYTES} bytes`;

/**
 * Picks the definitions that get a new instance, in order, as far as the feature's caps allow. `running` has the source
 * of each instance that exists, where that is known.
 */
export function admit(
  feature: Feature,
  newcomers: readonly [name: string, DefinitionDemand][],
  running: readonly (Subject | undefined)[],
): { admitted: string[]; problems: Problem[] } {
  const { maxInstances = DEFAULT_MAX_INSTANCES, maxInstancesPerNamespace = Infinity } = feature.spec;
  const counts = new Map([...groupBy(running, namespaceOf)].map(([namespace, group]) => [namespace, group.length]));
  const admitted: string[] = [];
  const refused: { source: Subject; cause: string }[] = [];

  const whyRefused = ({ source, text }: SourceMatch): string | undefined => {
    if (running.length + admitted.length >= maxInstances) {
      return `it is at its cap of ${maxInstances} instances (spec.maxInstances)`;
    }
    if ((counts.get(namespaceOf(source)) ?? 0) >= maxInstancesPerNamespace) {
      return `a namespace is at its cap of ${maxInstancesPerNamespace} instances (spec.maxInstancesPerNamespace)`;
    }
    return text === undefined ? TEXTS_TOO_LARGE : undefined;
  };
  for (const [name, { sourceMatch }] of newcomers) {
    const { source } = sourceMatch;
    const cause = whyRefused(sourceMatch);
    if (cause) refused.push({ source, cause });
    else {
      admitted.push(name);
      counts.set(namespaceOf(source), (counts.get(namespaceOf(source)) ?? 0) + 1);
    }
  }

  const problems = [...groupBy(refused, ({ cause }) => cause)].map(([cause, group]) => {
    const named = group.slice(0, NEWCOMERS_NAMED).map(({ source }) => describeSubject(source));
    const more = group.length > named.length ? ` and ${group.length - named.length} more` : "";
    return noticeOf(feature, "TooManyInstances" as const, `${cause}, so there is none for ${named.join(", ")}${more}`);
  });
  return { admitted, problems };
}

function namespaceOf(source: Subject | undefined): string | undefined {
  return source && "kind" in source ? source.namespace : undefined;
}
