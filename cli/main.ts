import { constants } from "node:os";
import { CommanderError } from "commander";
import { StackOptionsError } from "../infra/stack/options-error.ts";
import { EXIT, explainToPerson, interruption, lifetime, UsageError } from "./process/exit.ts";
import { writtenFor, type Destination } from "./output/next-steps.ts";
import { plain, tell } from "./output/terminal.ts";
import { createProgram } from "./program.ts";
import { CLEAR_LINE } from "./output/progress.ts";

let signalStatus: number | undefined;
for (const signal of ["SIGINT", "SIGTERM"] as const) {
  process.on(signal, () => {
    if (signalStatus) process.exit(signalStatus);
    signalStatus = 128 + constants.signals[signal];
    tell("\nStopping. A second Ctrl-C stops at once, and the next pass then waits for the lock to expire.");
    interruption.abort();
  });
}

// A reader such as `head` may close the pipe before we have finished.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

function statusFor(error: unknown, destination: Destination): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage;
  if (signalStatus) return signalStatus;
  const isBug = [TypeError, RangeError, ReferenceError].some((type) => error instanceof type);
  const stack = isBug && error instanceof Error ? `This is a bug in Housekeeper.\n${error.stack}\n` : "";
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  tell(`error: ${writtenFor(destination, explainToPerson(error)).split("\n").map(plain).join("\n  ")}`);
  process.stderr.write(stack);
  return error instanceof UsageError || error instanceof StackOptionsError ? EXIT.usage : EXIT.failed;
}

const program = await createProgram(process.argv.slice(2));
try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = statusFor(error, program.opts());
}
if (signalStatus && !lifetime.endsBySignal) process.exitCode = signalStatus;
