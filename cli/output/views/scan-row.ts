import { formatServiceName } from "../../../shared/addresses/service-name.ts";
import { describeRef } from "../../../shared/kubernetes/objects/object.ts";
import { type Cell, cell, commandCell, type Row, type Tone } from "../view.ts";
import { describeFootprint } from "../wording.ts";
import { dollars } from "./money.ts";
import { trafficLines } from "./traffic.ts";
import { describeNeed, describePossibleCallers } from "../../../shared/api/describe.ts";
import type { ScanCandidate } from "../../operations/scan/candidate.ts";
import { type NextStep } from "../../../shared/util/shell.ts";
import { advice, bare, type Message } from "../../../shared/util/message.ts";

const TONES: Record<ScanCandidate["state"], Tone> = {
  used: "good",
  idle: "caution",
  unknown: "quiet",
  asleep: "quiet",
};
const CALLERS_IN_TEXT = 3;

export interface RowOptions {
  queries: readonly string[];
  /** Unset where each command would need its own `--context`. */
  hasCommands?: boolean;
  /** A page lists every caller, and this command beside an idle add-on. */
  page?: { step?: NextStep };
}

export function rowOf(candidate: ScanCandidate, { queries, hasCommands, page }: RowOptions): Row {
  const { runs, state, cost, monthlySaving, toSettle, traffic } = candidate;
  const command = hasCommands ? (toSettle?.command ?? page?.step) : undefined;
  const [facts, evidence] = [factsOf(candidate), evidenceOf(candidate, page ? Infinity : CALLERS_IN_TEXT)];
  const measured = trafficLines(traffic, queries);
  const quiet = (text: Message): Cell => cell(text, "quiet");
  const unused = candidate.unusedCallers?.map(describeRef).join(", ");
  const onlyUnused = unused && `only what is unused holds its address, and must sleep first: ${unused}`;
  const none = onlyUnused ? [onlyUnused] : state === "idle" ? ["no object holds its address"] : [];
  return {
    cells: [
      cell(formatServiceName(candidate.service)),
      cell(runs),
      stateCell(candidate),
      {
        text: state === "asleep" && monthlySaving ? `saves ${dollars(monthlySaving)}` : dollars(cost.monthly),
        order: cost.monthly,
      },
    ],
    facets: { State: [state], Runs: [runs] },
    plot: traffic?.history.length ? { periods: traffic.history, span: traffic.window } : undefined,
    details: [
      ...(page
        ? [
            ...[...none, ...evidence, ...measured.slice(0, 1)].map((text) => cell(text)),
            ...[...measured.slice(1), facts.join("; ")].map(quiet),
          ]
        : [...facts, ...none, ...evidence, ...measured].map(quiet)),
      ...(toSettle && (hasCommands || !toSettle.command)
        ? [cell(`to settle it, ${toSettle.advice}${command ? ":" : ""}`)]
        : []),
      ...(command ? [commandCell(command)] : []),
    ],
  };
}

export function stateCell({ state }: ScanCandidate): Cell {
  return cell(state, TONES[state]);
}

function factsOf({ managedBy, feature, policy, cost }: ScanCandidate): string[] {
  // Many charts set no requests by default, and an unexplained $0.00 would read as "free".
  const requestsNothing = cost.pods > 0 && cost.cpuMillis === 0 && cost.memoryBytes === 0;
  return [
    `holds ${describeFootprint(cost) || "nothing"}`,
    ...(requestsNothing ? ["requests no CPU or memory, so the estimate leaves out what it uses"] : []),
    ...(managedBy ? [`managed by ${managedBy}`] : []),
    ...(feature ? [policy ? `under ${policy}` : `part of the feature ${feature}`] : []),
  ];
}

function evidenceOf(candidate: ScanCandidate, room: number): Message[] {
  const { usedBy, usedByCount, possibleCallers, possibleCallerCount, unknownBecause, traffic } = candidate;
  const firstFew = (lines: string[], count: number): string[] => {
    const shown = lines.slice(0, room);
    return [...shown, ...(count > shown.length ? [`and ${count - shown.length} more`] : [])];
  };
  const isToldElsewhere =
    unknownBecause === describePossibleCallers(possibleCallers) ||
    (traffic && bare(unknownBecause)?.endsWith(traffic.reason));
  const { sleepsWith, monthlySaving } = candidate;
  const cause = sleepsWith === "restingCallers" ? "its callers are at rest" : "its namespace is unchanged";
  return [
    ...(sleepsWith ? [`the suggested policy would save ${dollars(monthlySaving)} a month on it, since ${cause}`] : []),
    ...firstFew(
      usedBy.map((need) => `used by ${describeNeed(need)}`),
      usedByCount,
    ),
    ...(unknownBecause && !isToldElsewhere ? [advice`unknown: ${unknownBecause}`] : []),
    ...firstFew(
      possibleCallers.map(({ source, message }) => `may be used through ${describeRef(source)}: ${message}`),
      possibleCallerCount,
    ),
    ...candidate.cautions,
  ];
}
