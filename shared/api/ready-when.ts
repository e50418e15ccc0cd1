import { parseFieldPath } from "../util/field-path.ts";

export interface ReadyWhen {
  path: string[];
  isNegated: boolean;
  value: string;
}

/** Reads the annotation that says how a kind shows readiness: `status.phase=Running` or `status.state!=Failed`. */
export function parseReadyWhen(text: string): ReadyWhen | undefined {
  const [, field = "", operator, value = ""] = /^([^!=]+)(!=|=)([^=].*)$/.exec(text) ?? [];
  const path = parseFieldPath(field.trim());
  return path && { path, isNegated: operator === "!=", value: value.trim() };
}
