import { isRefusedByRbac } from "../../shared/kubernetes/client/errors.ts";
import { InputError, messageOf } from "../../shared/util/errors.ts";

/** A command line that makes no sense, whatever is in the cluster. The exit status is 2. */
export class UsageError extends InputError {}

/** An error's message. If RBAC refused the person's own request, it says so. */
export function explainToPerson(error: unknown): string {
  return isRefusedByRbac(error) ? `${error.message}; this takes an administrator's rights` : messageOf(error);
}
