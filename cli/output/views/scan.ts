import { type Cell, cell, linesBlock, type Tone, type View } from "../view.ts";
import type { Scan, ScanCandidate } from "../../operations/scan/scan.ts";
import { askedFor } from "./needs.ts";
import { describeFootprint } from "../wording.ts";
import { describeNeed } from "../../../shared/api/report.ts";
import { dollars } from "./money.ts";
import { noticeBlocks } from "./notices.ts";

const HEADINGS = ["SERVICE", "RUNS", "STATE", "A MONTH"];
const TONES: Record<ScanCandidate["state"], Tone> = { used: "good", idle: "caution", unknown: "quiet" };

export function scanView(result: Scan): View {
  const { candidates } = result;
  const stateOf = ({ state }: ScanCandidate): Cell => cell(state, TONES[state]);
  const rows = candidates.map((candidate) => ({
    cells: [cell(nameOf(candidate)), cell(candidate.runs), stateOf(candidate), cell(dollars(candidate.cost.monthly))],
    details: detailsOf(candidate).map((detail) => cell(detail, "quiet")),
  }));
  const idle = candidates.filter((candidate) => candidate.idle);
  const figures = [
    { label: "Companion services", value: cell(String(candidates.length)) },
    { label: "Idle", value: cell(String(idle.length)) },
    { label: "The idle ones cost a month", value: cell(costOfAll(idle), idle.length > 0 ? "caution" : undefined) },
  ];
  const asked = candidates.map((one) => askedFor(nameOf(one), stateOf(one), one.usedBy, one.usedByCount));
  return {
    title: "Housekeeper: companion services",
    blocks: [
      { kind: "figures", isPageOnly: true, figures },
      { kind: "picture", title: "What points at what", isPageOnly: true, asked },
      { kind: "table", title: "Services", headings: HEADINGS, rows },
      ...noticeBlocks(result),
      linesBlock(closingLines(result)),
    ],
  };
}

function costOfAll(candidates: readonly ScanCandidate[]): string {
  return dollars(candidates.reduce((sum, { cost }) => sum + cost.monthly, 0));
}

function nameOf({ service }: ScanCandidate): string {
  return `${service.namespace}/${service.name}`;
}

function detailsOf({
  managedBy,
  feature,
  cost,
  usedBy,
  usedByCount,
  unknownBecause,
  cautions,
}: ScanCandidate): string[] {
  const more = usedByCount - usedBy.slice(0, 3).length;
  // Many charts set no requests by default, and an unexplained $0.00 would read as "free".
  const requestsNothing = cost.pods > 0 && cost.cpuMillis === 0 && cost.memoryBytes === 0;
  return [
    `holds ${describeFootprint(cost) || "nothing"}`,
    ...(requestsNothing ? ["requests no CPU or memory, so the estimate leaves out what it uses"] : []),
    ...(managedBy ? [`managed by ${managedBy}`] : []),
    ...(feature ? [`part of the feature ${feature}`] : []),
    ...usedBy.slice(0, 3).map((need) => `used by ${describeNeed(need)}`),
    ...(more > 0 ? [`and by ${more} more`] : []),
    ...(unknownBecause ? [`unknown: ${unknownBecause}`] : []),
    ...cautions,
  ];
}

function closingLines({ candidates, prices, problems }: Scan): (string | Cell)[] {
  if (candidates.length === 0)
    return [
      problems.length > 0 ? "No companion service was found in what could be read." : "No companion service runs here.",
    ];
  const idle = candidates.filter((candidate) => candidate.idle);
  const next = idle.find(({ cost, feature }) => cost.pods > 0 && !feature);
  const isNameShared = candidates.some((other) => other !== next && other.service.name === next?.service.name);
  const name = isNameShared ? `${next?.service.namespace}-${next?.service.name}` : next?.service.name;
  return [
    `${idle.length} of ${candidates.length} idle, holding about ${costOfAll(idle)} a month.`,
    'Secrets are never read, so "idle" means "nothing that I can read points at it".',
    `Prices a month: ${dollars(prices.cpu)} a CPU, ${dollars(prices.memory)} a GiB of memory, ${dollars(prices.storage)} a GiB of storage, ${dollars(prices.loadBalancer)} a load balancer. Set your own with --price.`,
    ...(next
      ? [
          "To let one sleep while it is idle:",
          {
            text: `housekeeper new ${name} --service ${nameOf(next)} > ${name}.yaml`,
            isCommand: true,
          },
        ]
      : []),
  ];
}
