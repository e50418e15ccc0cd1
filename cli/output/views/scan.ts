import { formatServiceName } from "../../../shared/addresses/service-name.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { nextStep, type NextStep } from "../../../shared/util/shell.ts";
import { counted } from "../../../shared/util/text.ts";
import { qualifiedFeatureName } from "../../operations/scan/advice.ts";
import type { ScanOfContexts } from "../../operations/scan/all-contexts.ts";
import type { ScanCandidate } from "../../operations/scan/candidate.ts";
import type { Scan } from "../../operations/scan/scan.ts";
import { compactYaml } from "../manifests.ts";
import { cell, commandCell, linesBlock, shownOnly, type Block, type Row, type View } from "../view.ts";
import { dollars, isPartlyUnread, NO_TOTAL } from "./money.ts";
import { noticeBlocks } from "./notices.ts";
import { rowOf, stateCell, type RowOptions } from "./scan-row.ts";
import { savingsBlocks, sumOf } from "./scan-savings.ts";
import { prometheusHint, queriesBlock, queriesOf } from "./traffic.ts";

const HEADINGS = ["SERVICE", "RUNS", "STATE", "A MONTH"];
/** With more add-ons than this, a terminal shows as many groups of like ones, and no evidence. */
const LISTED_IN_FULL = 5;

interface Listed {
  candidate: ScanCandidate;
  cluster?: string;
}

export function scanView(result: Scan, { all = false } = {}): View {
  const { namespace, candidates, savings } = result;
  const scope = namespace ? ` in the namespace ${namespace}` : "";
  const isUnread = isPartlyUnread(result);
  return {
    title: `Housekeeper: add-ons${scope}`,
    blocks: [
      linesBlock(namespace ? [`This covers only the namespace ${namespace}.`] : []),
      ...(isUnread ? [linesBlock([NO_TOTAL])] : savingsBlocks([savings], candidates)),
      ...listingBlocks(
        result,
        candidates.map((candidate) => ({ candidate })),
        all || namespace !== undefined,
      ),
      ...nextStepBlocks(result),
    ],
  };
}

/** It prints no command, since each would need its own `--context`. */
export function contextsScanView(result: ScanOfContexts, { all = false } = {}): View {
  const { clusters, problems } = result;
  const listed = clusters.flatMap(({ cluster, candidates }) => candidates.map((candidate) => ({ cluster, candidate })));
  const [savings, candidates] = [
    clusters.flatMap((one) => one.savings ?? []),
    clusters.flatMap((one) => one.candidates),
  ];
  return {
    title: "Housekeeper: add-ons in all contexts",
    blocks: [
      ...(problems[0] ? [linesBlock([NO_TOTAL])] : savingsBlocks(savings, candidates)),
      ...listingBlocks(result, listed, all),
      linesBlock(["For the next steps in one cluster, scan it with --context."]),
    ],
  };
}

function listingBlocks(result: Scan | ScanOfContexts, unsorted: readonly Listed[], wantsAll: boolean): Block[] {
  const listed = unsorted.toSorted((a, b) => b.candidate.cost.monthly - a.candidate.cost.monthly);
  const candidates = listed.map(({ candidate }) => candidate);
  const queries = queriesOf(candidates);
  const hasClusters = "clusters" in result;
  const headings = hasClusters ? ["CLUSTER", ...HEADINGS] : HEADINGS;
  const rowsOf = (page: (one: ScanCandidate) => RowOptions["page"]): Row[] =>
    listed.map(({ candidate, cluster }) => {
      const row = rowOf(candidate, { queries, hasCommands: !hasClusters, page: page(candidate) });
      return cluster
        ? { ...row, cells: [cell(cluster), ...row.cells], facets: { ...row.facets, Cluster: [cluster] } }
        : row;
    });
  const isBrief = !wantsAll && listed.length > LISTED_IN_FULL;
  const details = [queriesBlock(queries), linesBlock(candidates[0] ? legendOf(result) : [])];
  const notices = noticeBlocks(result);
  return [
    ...shownOnly("page", notices),
    {
      kind: "table",
      only: "page",
      title: "Add-ons, by cost",
      headings,
      detailsHeading: "EVIDENCE",
      rows: rowsOf((one) => ({ step: sleepStep(one) })),
    },
    isBrief ? dearestBlock(candidates) : { kind: "table", only: "text", headings, rows: rowsOf(() => undefined) },
    ...shownOnly("text", notices),
    {
      ...linesBlock([
        countsOf(result, candidates) + (isBrief ? " --all or -n NAMESPACE lists each, with its evidence." : ""),
      ]),
      only: "text",
    },
    ...shownOnly(isBrief ? "page" : undefined, details),
    ...shownOnly("page", [linesBlock([countsOf(result, candidates)])]),
  ];
}

/** Previews are copies of one another, so add-ons of one name and state share a row. What saves most comes first. */
function dearestBlock(candidates: readonly ScanCandidate[]): Block {
  const savingOf = (one: ScanCandidate): number => (one.idle || one.sleepsWith ? one.monthlySaving : 0);
  const groups = [
    ...groupBy(candidates, (one) => [one.service.name, one.runs, one.state, one.sleepsWith].join(" ")).values(),
  ]
    .map((group) => ({ group, cost: sumOf(group, (one) => one.cost.monthly), saving: sumOf(group, savingOf) }))
    .toSorted((a, b) => b.saving - a.saving || b.cost - a.cost);
  const rows = groups.slice(0, LISTED_IN_FULL).flatMap(({ group: [first, ...others], cost, saving }): Row[] => {
    if (!first) return [];
    const name = formatServiceName(first.service) + (others[0] ? ` and ${others.length} like it` : "");
    return [
      {
        cells: [
          cell(name),
          cell(first.runs),
          stateCell(first),
          cell(dollars(cost)),
          cell(saving ? dollars(saving) : ""),
        ],
      },
    ];
  });
  return { kind: "table", only: "text", headings: [...HEADINGS, "CAN SAVE"], rows };
}

function countsOf(result: Scan | ScanOfContexts, candidates: readonly ScanCandidate[]): string {
  if (candidates.length === 0) {
    const place = "namespace" in result && result.namespace ? `in ${result.namespace}` : "here";
    return result.problems[0] ? "No add-on was found in what could be read." : `No known add-on runs ${place}.`;
  }
  const states = groupBy(candidates, ({ state }) => state);
  const counts = (["idle", "unknown", "used", "asleep"] as const).flatMap((state) =>
    states.has(state) ? `${states.get(state)?.length} ${state}` : [],
  );
  return `${counted(candidates.length, "add-on")}${result.problems[0] ? " found" : ""}: ${counts.join(", ")}.`;
}

function legendOf({ prices }: Scan | ScanOfContexts): string[] {
  return [
    '"Idle" means that no object holds its address, and that nothing suggests a caller that cannot be seen.',
    `Prices a month: ${dollars(prices.cpu)} a CPU, ${dollars(prices.memory)} a GiB of memory, ${dollars(prices.storage)} a GiB of storage, ${dollars(prices.loadBalancer)} a load balancer. Set your own with --price.`,
  ];
}

/** One step: the policy if there is one, or else a feature for the dearest idle add-on. */
function nextStepBlocks(result: Scan): Block[] {
  const hint = prometheusHint(result);
  if (result.policy) {
    const plan = commandCell(nextStep("housekeeper", "plan", "-f", "policy.yaml"));
    return [
      linesBlock([...hint, "Save this policy as policy.yaml, and see what it would do:", plan]),
      { kind: "file", lines: compactYaml(result.policy).trimEnd().split("\n") },
    ];
  }
  const step = result.candidates
    .toSorted((a, b) => b.cost.monthly - a.cost.monthly)
    .map(sleepStep)
    .find(Boolean);
  return [linesBlock([...hint, ...(step ? ["To let one sleep while it is idle:", commandCell(step)] : [])])];
}

/** Writes a feature for an add-on, if it is idle and has none. */
function sleepStep({
  idle,
  canSleep,
  feature,
  service,
  monthlySavingWithDataLoss,
}: ScanCandidate): NextStep | undefined {
  if (!idle || !canSleep || feature || monthlySavingWithDataLoss !== undefined) return undefined;
  const name = qualifiedFeatureName(service);
  return nextStep("housekeeper", "new", name, "--service", formatServiceName(service)).into(`${name}.yaml`);
}
