import type { TeamView } from "../../operations/team/report.ts";
import { cell, commandCell, tableBlock, timeCell, type Row, type View } from "../view.ts";
import { noticeBlocks } from "./notices.ts";
import { timeLeft } from "../wording.ts";
import { isFailed } from "../../../shared/api/service-report.ts";
import { scaleStep } from "../../../shared/api/sleep.ts";
import { cleanupCommand } from "../../../shared/api/unit-id.ts";
import { command } from "../../../shared/util/shell.ts";

/** One namespace, by its ServiceReport. */
export function teamView({ namespace, askers = [], workloads = [], problems, notes }: TeamView, now: number): View {
  for (const { feature } of askers.flatMap(({ services }) => services)) recallStepsFor(feature ?? "");
  for (const { owner, name } of workloads) [owner, `${owner}/${namespace}/${name}`].forEach(recallStepsFor);
  const services = askers.flatMap(({ kind, name, services: own }) =>
    own.map((service): Row => {
      const {
        feature = "",
        key,
        state,
        message,
        addresses: [address = "", ...others] = [],
        hosts = [],
        warnings = [],
      } = service;
      // A failure's cause stands under Problems, where it is one.
      const cause = message && !problems.some((problem) => problem.message.includes(message)) ? [message] : [];
      const asker = `${kind} ${name}${key && own.some((other) => other.key && other.key !== key) ? ` key ${key}` : ""}`;
      return {
        cells: [
          cell(asker),
          cell(feature),
          cell(state, isFailed(service) ? "bad" : state === "Ready" ? "good" : "caution"),
          cell(address),
        ],
        details: [
          ...[...cause, ...warnings].map((text) => cell(text)),
          ...[...hosts.map((host) => `published at ${host}`), ...others.map((other) => `also at ${other}`)].map(
            (text) => cell(text, "quiet"),
          ),
        ],
      };
    }),
  );
  const rows = workloads.map(({ kind, name, owner, state, message, replicas, asleepSince, sleepsAt }): Row => ({
    cells: [
      cell(`${kind} ${name}`),
      cell(state, state === "Needed" ? "good" : "caution"),
      cell(owner),
      sleepsAt
        ? timeCell("sleeps ", sleepsAt, `in ${timeLeft(sleepsAt, now)}`)
        : cell(asleepSince ? `since ${asleepSince}` : ""),
      cell(message),
    ],
    details: replicas
      ? [cell("To wake it now:", "quiet"), commandCell(scaleStep({ kind, namespace, name }, replicas))]
      : [],
  }));
  return {
    title: `Housekeeper: the namespace ${namespace}`,
    blocks: [
      { ...tableBlock(["ASKER", "FEATURE", "STATE", "ADDRESS"], services), title: "What is asked for" },
      { ...tableBlock(["WORKLOAD", "STATE", "UNDER", "WHEN", "WHY"], rows), title: "What may sleep" },
      ...noticeBlocks({ problems, notes }),
    ],
  };
}

/** A stored message was written by another process. These are the steps that a pass can name for a feature or a policy. */
function recallStepsFor(name: string): void {
  cleanupCommand(name);
  command("housekeeper", "adopt", name, "--yes");
  command("housekeeper", "enable", name);
  command("housekeeper", "why", name);
}
