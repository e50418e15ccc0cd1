import { bare, type Message } from "./message.ts";

/** A mistake in what the user gave us. Its message is all that they need, so no stack trace is shown. */
export class InputError extends Error {
  /** The message, with any next step still a value. */
  readonly advice: Message;

  constructor(message: Message, options?: ErrorOptions) {
    super(bare(message), options);
    this.advice = message;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
