import { type TeamView } from "../../operations/team/report.ts";
import { cell, commandCell, tableBlock, timeCell, type Row, type View } from "../view.ts";
import { noticeBlocks } from "./notices.ts";
import { timeLeft } from "../wording.ts";
import { isFailed } from "../../../shared/api/service-report.ts";
import { scaleStep } from "../../../shared/api/sleep.ts";
import { bare } from "../../../shared/util/message.ts";
import { messageIn } from "../../access/stored-message.ts";

/** One namespace, by its ServiceReport. */
export function teamView({ namespace, askers = [], workloads = [], problems, notes }: TeamView, now: number): View {
  const services = askers.flatMap(({ kind, name, services: own }) =>
    own.map((service): Row => {
      const {
        feature = "",
        key,
        state,
        addresses: [address = "", ...others] = [],
        hosts = [],
        warnings = [],
      } = service;
      // A failure's cause stands under Problems, where it is one.
      const message = messageIn(service);
      const cause =
        message && !problems.some((problem) => bare(problem.message).includes(bare(message))) ? [message] : [];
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
  const rows = workloads.map(({ kind, name, owner, state, message, parts, replicas, asleepSince, sleepsAt }): Row => ({
    cells: [
      cell(`${kind} ${name}`),
      cell(state, state === "Needed" ? "good" : "caution"),
      cell(owner),
      sleepsAt
        ? timeCell("sleeps ", sleepsAt, `in ${timeLeft(sleepsAt, now)}`)
        : cell(asleepSince ? `since ${asleepSince}` : ""),
      cell(messageIn({ message, parts })),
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
