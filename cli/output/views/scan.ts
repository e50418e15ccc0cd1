import { formatServiceName } from "../../../shared/addresses/service-name.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { command } from "../../../shared/util/shell.ts";
import { counted } from "../../../shared/util/text.ts";
import { qualifiedFeatureName } from "../../operations/scan/advice.ts";
import type { ScanOfContexts } from "../../operations/scan/all-contexts.ts";
import type { Scan } from "../../operations/scan/scan.ts";
import { manifestsYaml } from "../manifests.ts";
import { cell, commandCell, linesBlock, shownOnly, type Block, type Cell, type Row, type View } from "../view.ts";
import { dollars } from "./money.ts";
import { noticeBlocks } from "./notices.ts";
import { rowOf, type RowOptions } from "./scan-row.ts";
import { prometheusHint, queriesBlock, queriesOf } from "./traffic.ts";
import type { ScanCandidate } from "../../operations/scan/candidate.ts";

const HEADINGS = ["SERVICE", "RUNS", "STATE", "A MONTH"];

/** `trafficFlags` are those with which it asked Prometheus. An add-on may be idle only by that evidence. */
export function scanView(result: Scan, trafficFlags: readonly string[] = []): View {
  const candidates = byCost(result.candidates, (one) => one);
  const queries = queriesOf(candidates);
  const commandFor = sleepCommands(candidates, trafficFlags);
  const first = candidates.map(commandFor).find(Boolean);
  const nextSteps = [
    linesBlock([
      ...prometheusHint(result),
      ...(first ? ["To let one sleep while it is idle:", commandCell(first)] : []),
    ]),
    ...policyBlocks(result),
  ];
  const rowsOf = (isPage: boolean): Row[] =>
    candidates.map((one) =>
      rowOf(one, { queries, hasCommands: true, page: isPage ? { command: commandFor(one) } : undefined }),
    );
  return viewOf(result, candidates, tables(HEADINGS, rowsOf), nextSteps);
}

/** It prints no command, since each would need its own `--context`. */
export function contextsScanView(result: ScanOfContexts): View {
  const all = result.clusters.flatMap(({ cluster, candidates }) =>
    candidates.map((candidate) => ({ cluster, candidate })),
  );
  const ranked = byCost(all, ({ candidate }) => candidate);
  const candidates = ranked.map(({ candidate }) => candidate);
  const queries = queriesOf(candidates);
  const rowsOf = (options: RowOptions): Row[] =>
    ranked.map(({ cluster, candidate }) => {
      const row = rowOf(candidate, options);
      return { ...row, cells: [cell(cluster), ...row.cells] };
    });
  const table = tables(["CLUSTER", ...HEADINGS], (isPage) => rowsOf({ queries, page: isPage ? {} : undefined }));
  const nextStep = linesBlock(["For the next steps in one cluster, scan it with --context."]);
  return viewOf(result, candidates, table, [nextStep]);
}

function viewOf(result: Scan | ScanOfContexts, candidates: ScanCandidate[], table: Block[], nextSteps: Block[]): View {
  const blocks = [
    figuresOf(candidates),
    ...shownOnly("page", [...noticeBlocks(result), ...nextSteps]),
    ...table,
    queriesBlock(queriesOf(candidates)),
    ...shownOnly("text", noticeBlocks(result)),
    linesBlock(totalsOf(candidates, result)),
    ...shownOnly("text", nextSteps),
  ];
  return { title: "Housekeeper: add-ons", blocks };
}

function byCost<T>(items: readonly T[], candidateOf: (item: T) => ScanCandidate): T[] {
  return items.toSorted((a, b) => candidateOf(b).cost.monthly - candidateOf(a).cost.monthly);
}

function tables(headings: string[], rowsOf: (isPage: boolean) => Row[]): Block[] {
  return [
    { kind: "table", only: "text", headings, rows: rowsOf(false) },
    {
      kind: "table",
      only: "page",
      title: "Add-ons, by cost",
      headings,
      detailsHeading: "EVIDENCE",
      rows: rowsOf(true),
    },
  ];
}

/** Sums that differ in how sure they are, and so are never added up. */
function figuresOf(candidates: readonly ScanCandidate[]): Block {
  const figure = (label: string, state: ScanCandidate["state"]): { label: string; value: Cell; remark: string } => {
    const group = inState(state, candidates).filter((one) => one.canSleep && !holdsData(one));
    const saving = dollars(sumOf(group, ({ monthlySaving }) => monthlySaving));
    const remark = `a month, from ${counted(group.length, `${state} add-on`)}`.replace("asleep", "sleeping");
    return { label, value: cell(saving, state === "idle" ? "good" : undefined), remark };
  };
  const lossy = inState("idle", candidates).filter(holdsData);
  const remark = `a month, from ${counted(lossy.length, "idle add-on")} whose data a sleep would lose`;
  const figures = [
    figure("Can be saved now", "idle"),
    ...(lossy.length > 0
      ? [{ label: "Kept for its data", value: cell(dollars(sumOf(lossy, lostSaving))), remark }]
      : []),
    figure("Might be saved", "unknown"),
    figure("Already saved", "asleep"),
  ];
  return { kind: "figures", only: "page", figures };
}

function holdsData({ monthlySavingWithDataLoss }: ScanCandidate): boolean {
  return monthlySavingWithDataLoss !== undefined;
}

function lostSaving({ monthlySavingWithDataLoss = 0 }: ScanCandidate): number {
  return monthlySavingWithDataLoss;
}

function inState(state: ScanCandidate["state"], candidates: readonly ScanCandidate[]): ScanCandidate[] {
  return candidates.filter((candidate) => candidate.state === state);
}

function sumOf(candidates: readonly ScanCandidate[], amountOf: (candidate: ScanCandidate) => number): number {
  return candidates.reduce((sum, candidate) => sum + amountOf(candidate), 0);
}

function totalsOf(candidates: readonly ScanCandidate[], { prices, problems }: Scan | ScanOfContexts): string[] {
  if (candidates.length === 0)
    return [problems.length > 0 ? "No add-on was found in what could be read." : "No known add-on runs here."];
  const [idle = [], unknown = [], asleep = []] = (["idle", "unknown", "asleep"] as const).map((state) =>
    inState(state, candidates),
  );
  const lossy = idle.filter(holdsData);
  const holding = (group: readonly ScanCandidate[]): string => {
    const [cost, saving] = [
      dollars(sumOf(group, (one) => one.cost.monthly)),
      dollars(sumOf(group, (one) => one.monthlySaving)),
    ];
    return `holding about ${cost} a month.${cost === saving ? "" : ` Sleep would save ${saving} of that.`}`;
  };
  return [
    `${idle.length} of ${counted(candidates.length, "add-on")} idle, ${holding(idle)}`,
    ...(lossy.length > 0
      ? [
          `${lossy.length} of those ${lossy.length === 1 ? "stays" : "stay"} awake, since a sleep would lose data. That leaves ${dollars(sumOf(lossy, lostSaving))} a month unsaved.`,
        ]
      : []),
    ...(unknown.length > 0 ? [`${unknown.length} unknown, ${holding(unknown)}`] : []),
    ...(asleep.length > 0 ? [`${asleep.length} asleep already.`] : []),
    '"Idle" means that no object holds its address, and that nothing suggests a caller that cannot be seen.',
    `Prices a month: ${dollars(prices.cpu)} a CPU, ${dollars(prices.memory)} a GiB of memory, ${dollars(prices.storage)} a GiB of storage, ${dollars(prices.loadBalancer)} a load balancer. Set your own with --price.`,
  ];
}

function policyBlocks({ policy }: Scan): Block[] {
  if (!policy) return [];
  const advice =
    "Many of these namespaces share a label, so one policy can cover them all. Save the text below as policy.yaml, and see what it would do:";
  return [
    linesBlock([advice, commandCell("housekeeper plan -f policy.yaml")]),
    { kind: "file", lines: manifestsYaml([policy]).trimEnd().split("\n") },
  ];
}

/** Gives the command that writes a feature for an add-on, if it is idle and has none. */
function sleepCommands(
  candidates: readonly ScanCandidate[],
  flags: readonly string[],
): (candidate: ScanCandidate) => string | undefined {
  const byName = groupBy(candidates, ({ service }) => service.name);
  return (candidate) => {
    const { idle, canSleep, feature, service } = candidate;
    if (!idle || !canSleep || feature || holdsData(candidate)) return undefined;
    const isNameShared = byName.get(service.name)?.length !== 1;
    const name = isNameShared ? qualifiedFeatureName(service) : service.name;
    return `${command("housekeeper", "new", name, "--service", formatServiceName(service), ...flags)} > ${command(`${name}.yaml`)}`;
  };
}
