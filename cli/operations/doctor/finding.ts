import { messageOf } from "../../../shared/util/errors.ts";
import type { Message } from "../../../shared/util/message.ts";
import { NextStep } from "../../../shared/util/shell.ts";

/** The result of one check. With a warning, Housekeeper still works, or the check could not tell. */
export interface Finding {
  check: string;
  status: "ok" | "warning" | "failed";
  message: Message;
  fix?: Message | NextStep;
}

export type CheckResult = Omit<Finding, "check">;

export function ok(message: Message): CheckResult {
  return { status: "ok", message };
}

export function warning(message: Message, fix?: Finding["fix"]): CheckResult {
  return { status: "warning", message, fix };
}

export function failed(message: Message, fix?: Finding["fix"]): CheckResult {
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
