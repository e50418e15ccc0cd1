import type { Condition, Rule } from "../../../shared/api/rule.ts";
import type { Declared } from "../../../shared/features/feature.ts";

/** In words: each thing that would make a feature needed. */
export function waysToAsk(id: string, features: readonly Declared[]): string[] {
  const feature = features.find((one) => one.key === id);
  const dependents = features.filter(({ spec }) => spec.dependsOn?.includes(id));
  return [
    ...(feature?.spec.findCallers ? ["any object that holds the address of one of its Services"] : []),
    ...new Set((feature?.spec.neededWhen ?? []).map(describeRule)),
    ...(feature?.spec.byName === false
      ? []
      : [`a definition with x-housekeeper: { features: [${feature?.id.owner?.name}] }`]),
    ...dependents.map((dependent) => `a need for ${dependent.key}, which depends on it`),
  ];
}

function describeRule({ operation, document, object }: Rule): string {
  const condition = operation ?? document ?? object ?? {};
  const subject = object ? `any ${object.kind}` : operation ? "an operation" : "a definition";
  const tests = [condition, ...(condition.where ?? [])];
  // The fields that can hold an address are many, and the address is what a person needs to know.
  const service = tests.find(({ pointsAt }) => pointsAt)?.pointsAt;
  if (service) return `${subject} that points at the Service ${service}`;
  const parts = tests.map(describeTest).filter(Boolean);
  return parts.length > 0 ? `${subject} with ${parts.join(", and ")}` : subject;
}

function describeTest({ path, equals, oneOf, unless }: Condition): string {
  const values = oneOf ?? (equals === undefined ? [] : [equals]);
  const value = values.length > 0 ? ` equal to ${values.map((one) => JSON.stringify(one)).join(" or ")}` : "";
  const rest = `${value}${unless === undefined ? "" : `, unless it is ${JSON.stringify(unless)}`}`;
  return path === undefined && rest === "" ? "" : `${path ?? "content"}${rest}`;
}
