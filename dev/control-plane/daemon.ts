import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const LOG_TAIL_LINES = 20;

/**
 * Runs its arguments until its standard input closes. The kernel closes that pipe however we end, SIGKILL included,
 * on macOS as on Linux. Nothing in a throwaway cluster is worth a graceful shutdown.
 */
const TETHER = `
exec 3<&0
"$@" </dev/null 3<&- &
program=$!
(read -r _ <&3; kill -KILL "$program") &
watcher=$!
wait "$program"
kill "$watcher" 2>/dev/null
wait "$watcher" 2>/dev/null
`;

export interface Daemon {
  name: string;
  isRunning(): boolean;
  logTail(): string;
  stop(): Promise<void>;
}

/** Starts a program that cannot outlive this process, with its log in `directory`. */
export function startDaemon(program: string, args: string[], directory: string, env = process.env): Daemon {
  const name = basename(program);
  const logPath = join(directory, `${name}.log`);
  const log = openSync(logPath, "w");
  // Detached, so that Ctrl-C reaches only us and the cluster still answers while we finish with it.
  const shell = spawn("/bin/sh", ["-c", TETHER, name, program, ...args], {
    stdio: ["pipe", log, log],
    detached: true,
    env,
  });
  closeSync(log);

  let running = true;
  const ended = new Promise((resolve) => shell.once("exit", resolve).once("error", resolve)).then(() => {
    running = false;
  });
  return {
    name,
    isRunning: () => running,
    logTail: () => readFileSync(logPath, "utf8").trimEnd().split("\n").slice(-LOG_TAIL_LINES).join("\n"),
    stop() {
      shell.stdin?.destroy();
      return ended;
    },
  };
}
