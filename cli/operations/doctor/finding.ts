import { messageOf } from "../../../shared/util/errors.ts";

/** The result of one check. With a warning, Housekeeper still works, or the check could not tell. */
export interface Finding {
  check: string;
  status: "ok" | "warning" | "failed";
  message: string;
  fix?: string;
}

export type CheckResult = Omit<Finding, "check">;

export function ok(message: string): CheckResult {
  return { status: "ok", message };
}

export function warning(message: string, fix?: string): CheckResult {
  return { status: "warning", message, fix };
}

export function failed(message: string, fix?: string): CheckResult {
  return { status: "failed", message, fix };
}

/** A check that cannot be made has failed, and the others go on. */
export async function check(
  name: string,
  run: () => CheckResult | CheckResult[] | Promise<CheckResult | CheckResult[]>,
): Promise<Finding[]> {
  try {
    return [await run()].flat().map((result) => ({ check: name, ...result }));
  } catch (error) {
    return [{ check: name, ...failed(`could not be checked: ${messageOf(error)}`) }];
  }
}

export function anyFailed(findings: readonly Finding[]): boolean {
  return findings.some(({ status }) => status === "failed");
}
