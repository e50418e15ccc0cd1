import { MAX_KEPT_BYTES, type SourceMatch } from "../snapshot/snapshot.ts";
import { noticeOf, type Feature } from "../../features/feature.ts";
import { describeSubject, type Problem, type Subject } from "../../api/report.ts";
import { DEFAULT_MAX_INSTANCES } from "../../api/feature-service.ts";
import { groupBy, sortedBy } from "../../util/collections.ts";
import type { JudgedUnit } from "./judged-unit.ts";
import { sourceKey } from "../../features/instance-name.ts";

const NEWCOMERS_NAMED = 5;

export const TEXTS_TOO_LARGE = `the definitions of all instances together have more than ${MAX_KEPT_BYTES} bytes`;

/** The instances that run, and those newcomers that are needed, in order, as far as the feature's caps allow. */
export function admit(
  feature: Feature,
  instances: readonly JudgedUnit[],
): { admitted: JudgedUnit[]; problems: Problem[] } {
  const admitted = instances.filter(({ objects }) => objects.length > 0);
  const newcomers = sortedBy(
    instances.flatMap((unit) => {
      const { objects, demand, definition } = unit;
      return objects.length === 0 && demand === "Needed" && definition ? { unit, definition } : [];
    }),
    ({ definition }) => sourceKey(definition),
  );
  const { maxInstances = DEFAULT_MAX_INSTANCES, maxInstancesPerNamespace = Infinity } = feature.spec;
  const counts = new Map(
    [...groupBy(admitted, ({ source }) => namespaceOf(source))].map(([namespace, group]) => [namespace, group.length]),
  );
  const refused: { source: Subject; cause: string }[] = [];

  const whyRefused = ({ source, text }: SourceMatch): string | undefined => {
    if (admitted.length >= maxInstances) {
      return `it is at its cap of ${maxInstances} instances (spec.maxInstances)`;
    }
    if ((counts.get(namespaceOf(source)) ?? 0) >= maxInstancesPerNamespace) {
      return `a namespace is at its cap of ${maxInstancesPerNamespace} instances (spec.maxInstancesPerNamespace)`;
    }
    return text === undefined ? TEXTS_TOO_LARGE : undefined;
  };
  for (const { unit, definition } of newcomers) {
    const { source } = definition;
    const cause = whyRefused(definition);
    if (cause) refused.push({ source, cause });
    else {
      admitted.push(unit);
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
