import { execFileSync } from "node:child_process";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { startControlPlane, type ControlPlane } from "../control-plane/index.ts";
import { Client } from "../../shared/kubernetes/client/client.ts";
import type { Report } from "../../shared/api/report.ts";
import { startLocalAws } from "../local-aws/index.ts";
import { kubeconfigConnection } from "../../cli/access/kubeconfig.ts";
import { auditEvent } from "../local-aws/audit-event.ts";

/** A throwaway cluster, with the real functions wired to it as EKS and CloudWatch would. */
export interface Stage {
  plane: ControlPlane;
  admin: Client;
  kubectl: (args: string[], input?: string) => string;
  /** Feeds the audit log's new lines to the `audit` function. */
  audit: () => Promise<{ lines: number; report: Report }>;
  tick: () => Promise<Report>;
  stop: () => Promise<void>;
}

export async function setStage(): Promise<Stage> {
  const aws = await startLocalAws();
  const plane = await startControlPlane({ apiServerFlags: aws.apiServerFlags }).catch(async (error: unknown) => {
    await aws.stop();
    throw error;
  });
  const stop = async (): Promise<void> => {
    await Promise.all([plane.stop(), aws.stop()]);
  };
  await plane.startControllers().catch(async (error: unknown) => {
    await stop();
    throw error;
  });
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
      execFileSync(plane.kubectl, ["--kubeconfig", kubeconfig, "--cache-dir", plane.directory, ...args], {
        input,
        encoding: "utf8",
      }),
    async audit() {
      const lines = newLines();
      return { lines: lines.length, report: await audit.handler(auditEvent(lines)) };
    },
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
