/** A mistake in what the user gave us. Its message is all that they need, so no stack trace is shown. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Shortens text from users or servers, so that one of them cannot flood a report or a status. */
export function clip(text: string, length = 500): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** A command line that makes no sense, whatever is in the cluster. */
export class UsageError extends InputError {}
