import type { Scan, ScanCandidate } from "../operations/scan/scan.ts";
import { describeFootprint } from "./wording.ts";
import { describeNeed, emptyReport } from "../../shared/api/report.ts";
import { noticeParagraphs, paragraphs, type Style } from "./text.ts";
import { columns, plain } from "./terminal.ts";
import { code, markdownNotices, table } from "./markdown.ts";

const HEADINGS = ["SERVICE", "RUNS", "STATE", "A MONTH"];

function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

function nameOf({ service }: ScanCandidate): string {
  return `${service.namespace}/${service.name}`;
}

function rowOf(candidate: ScanCandidate): string[] {
  return [nameOf(candidate), candidate.runs, candidate.state, dollars(candidate.cost.monthly)];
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
  return [
    `holds ${describeFootprint(cost) || "nothing"}`,
    ...(managedBy ? [`managed by ${managedBy}`] : []),
    ...(feature ? [`part of the feature ${feature}`] : []),
    ...usedBy.slice(0, 3).map((need) => `used by ${describeNeed(need)}`),
    ...(more > 0 ? [`and by ${more} more`] : []),
    ...(unknownBecause ? [`unknown: ${unknownBecause}`] : []),
    ...cautions,
  ];
}

function closingLines({ candidates, prices, problems }: Scan): string[] {
  if (candidates.length === 0)
    return [
      problems.length > 0 ? "No companion service was found in what could be read." : "No companion service runs here.",
    ];
  const idle = candidates.filter((candidate) => candidate.idle);
  const total = idle.reduce((sum, { cost }) => sum + cost.monthly, 0);
  const next = idle.find(({ cost, feature }) => cost.pods > 0 && !feature);
  return [
    `${idle.length} of ${candidates.length} idle, holding about ${dollars(total)} a month.`,
    'Secrets are never read, so "idle" means "nothing that I can read points at it".',
    `Prices a month: ${dollars(prices.cpu)} a CPU, ${dollars(prices.memory)} a GiB of memory, ${dollars(prices.storage)} a GiB of storage,`,
    `${dollars(prices.loadBalancer)} a load balancer. Set your own with --price.`,
    ...(next
      ? [
          "To let one sleep while it is idle:",
          `  housekeeper new ${next.service.name} --service ${nameOf(next)} > ${next.service.name}.yaml`,
        ]
      : []),
  ];
}

export function scanText(result: Scan, style: Style): string {
  const { candidates, problems } = result;
  const { bold, dim } = style.colours;
  const [headings = "", ...rows] = columns([HEADINGS, ...candidates.map((candidate) => rowOf(candidate).map(plain))]);
  const lines = candidates.flatMap((candidate, index) => [
    rows[index] ?? "",
    ...detailsOf(candidate).map((line) => `  ${dim(plain(line))}`),
  ]);
  return paragraphs([
    lines.length > 0 ? [bold(headings), ...lines] : [],
    ...noticeParagraphs(emptyReport(true, problems), style),
    closingLines(result),
  ]);
}

export function scanMarkdown(result: Scan): string {
  const rows = result.candidates.map((candidate) =>
    [...rowOf(candidate), detailsOf(candidate).join("; ")].map((cell) => code(cell)),
  );
  return paragraphs([
    table([...HEADINGS, "DETAILS"], rows),
    ...markdownNotices("Problems", result.problems),
    [code(closingLines(result).join(" "), false)],
  ]);
}
