import { execFile, execFileSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { startControlPlane, type ControlPlane } from "../control-plane/index.ts";
import { Client } from "../../shared/kubernetes/client/client.ts";
import type { Report } from "../../shared/api/report.ts";
import { startLocalAws } from "../local-aws/index.ts";
import { kubeconfigConnection } from "../../cli/access/kubeconfig.ts";
import { auditEvent } from "../local-aws/audit-event.ts";

export const COMMAND = join(PACKAGE_ROOT, "dist/cli/housekeeper.js");

/** A throwaway cluster, with the real functions wired to it as EKS and CloudWatch would. */
export interface Stage {
  plane: ControlPlane;
  admin: Client;
  /** Both take their arguments as a line to split at spaces, and give what was printed. */
  kubectl: (args: string, input?: string) => string;
  housekeeper: (args: string, options?: { kubeconfig?: string; input?: string }) => Promise<string>;
  /** Feeds the audit log's new lines to the `audit` function. */
  audit: () => Promise<Report>;
  tick: () => Promise<Report>;
  stop: () => Promise<void>;
}

export async function setStage(): Promise<Stage> {
  await import("../build/cli.js");
  const aws = await startLocalAws();
  const plane = await startControlPlane({ apiServerFlags: aws.apiServerFlags }).catch(async (error: unknown) => {
    await aws.stop();
    throw error;
  });
  const stop = async (): Promise<void> => {
    await Promise.all([plane.stop(), aws.stop()]);
  };
  aws.serveCluster(plane);
  Object.assign(process.env, aws.env, { POWERTOOLS_LOG_LEVEL: "SILENT", POWERTOOLS_METRICS_DISABLED: "true" });
  // They read their environment as they load.
  const [audit, tick] = await Promise.all([import("../../functions/audit.ts"), import("../../functions/tick.ts")]);
  const newLines = tail(plane.auditLog);
  const { kubeconfig } = plane.admin;
  return {
    plane,
    admin: new Client(kubeconfigConnection({ kubeconfig })),
    kubectl: (args, input) =>
      execFileSync(plane.kubectl, ["--kubeconfig", kubeconfig, "--cache-dir", plane.directory, ...args.split(" ")], {
        input,
        encoding: "utf8",
      }),
    async housekeeper(args, options = {}) {
      const flags = ["--kubeconfig", options.kubeconfig ?? kubeconfig];
      const running = promisify(execFile)(process.execPath, [COMMAND, ...args.split(" "), ...flags]);
      running.child.stdin?.end(options.input);
      return (await running).stdout;
    },
    audit: () => audit.handler(auditEvent(newLines())),
    tick: () => tick.handler({}),
    stop,
  };
}

/** Each call gives the whole lines that have been added since the last. */
function tail(path: string): () => string[] {
  let offset = 0;
  return () => {
    const file = openSync(path, "r");
    const { size } = fstatSync(file);
    // The server has rotated its log.
    if (size < offset) offset = 0;
    const bytes = Buffer.alloc(size - offset);
    readSync(file, bytes, 0, bytes.length, offset);
    closeSync(file);
    const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    offset += whole.length;
    return whole.toString().split("\n").filter(Boolean);
  };
}
