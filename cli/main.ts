import { constants } from "node:os";
import { CommanderError } from "commander";
import { StackOptionsError } from "../infra/stack/options.ts";
import { explainToPerson, UsageError } from "./errors.ts";
import { plain } from "./output/terminal.ts";
import { createProgram } from "./program.ts";
import { EXIT, interruption } from "./session.ts";

let signalStatus: number | undefined;
for (const signal of ["SIGINT", "SIGTERM"] as const) {
  process.on(signal, () => {
    if (signalStatus) process.exit(signalStatus);
    signalStatus = 128 + constants.signals[signal];
    process.stderr.write("\nStopping. A second Ctrl-C stops at once, and leaves the Lease to run out.\n");
    interruption.abort();
  });
}

// A reader such as `head` may close the pipe before we have finished.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

function statusFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (signalStatus) return signalStatus;
  const isBug = [TypeError, RangeError, ReferenceError].some((type) => error instanceof type);
  const stack = isBug && error instanceof Error ? `This is a bug in Housekeeper.\n${error.stack}\n` : "";
  const clearLine = process.stderr.isTTY ? "\r\u001B[K" : "";
  process.stderr.write(`${clearLine}error: ${explainToPerson(error).split("\n").map(plain).join("\n  ")}\n${stack}`);
  return error instanceof UsageError || error instanceof StackOptionsError ? EXIT.usage : EXIT.failed;
}

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = statusFor(error);
}
if (signalStatus) process.exitCode = signalStatus;
