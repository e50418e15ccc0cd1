import { wakingRule, type AuditRule } from "../../shared/aws/lambda/audit-filter.ts";

export const MAX_PATTERN_LENGTH = 1024;

/** The subscription's filter pattern. */
export function filterPattern(extra: readonly string[]): string {
  return `{ ${patternOf(wakingRule(extra)).slice(1, -1)} }`;
}

/** The resources that a deployed pattern passes. */
export function resourcesInPattern(pattern: string): string[] {
  return pattern.match(/(?<=\^)[a-z0-9-]+(?=\$)/g) ?? [];
}

/** Without the optional spaces, since every character is one less for `--wake-on`. */
function patternOf(rule: AuditRule): string {
  if ("all" in rule) return `(${rule.all.map(patternOf).join("&&")})`;
  if ("any" in rule) return `(${rule.any.map(patternOf).join("||")})`;
  if ("absent" in rule) return `$.${rule.absent} NOT EXISTS `;
  if ("is" in rule) return `$.${rule.field}="${rule.is}"`;
  if ("isNot" in rule) return `$.${rule.field}!="${rule.isNot}"`;
  if ("below" in rule) return `$.${rule.field}<${rule.below}`;
  // A comparison for each name would not fit, and CloudWatch's regular expressions have no groups.
  return `$.${rule.field}=%${rule.oneOf.map((name) => `^${name}$`).join("|")}%`;
}
