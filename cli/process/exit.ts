import { isRefusedByRbac } from "../../shared/kubernetes/client/errors.ts";
import type { Message } from "../../shared/util/message.ts";
import { InputError, messageOf } from "../../shared/util/errors.ts";

/** A command line that makes no sense, whatever is in the cluster. The exit status is 2. */
export class UsageError extends InputError {}

/** An error's message. If RBAC refused the person's own request, it says so. */
export function explainToPerson(error: unknown): Message {
  if (error instanceof InputError) return error.advice;
  return isRefusedByRbac(error) ? `${error.message}; this takes an administrator's rights` : messageOf(error);
}

/** How the process ends. */

export const EXIT = { failed: 1, usage: 2, changesPending: 3 } as const;

/** Aborts on Ctrl-C, so that a command can release the Lease before it ends. */
export const interruption = new AbortController();

/** Set for a command that runs until it is stopped. A signal is then its ordinary end, with the exit status 0. */
export const lifetime = { endsBySignal: false };
