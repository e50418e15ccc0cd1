import { describeCounts, type PolicyReport } from "../../../shared/api/policy-report.ts";
import { REMOVING, type Report } from "../../../shared/api/report.ts";
import { counted } from "../../../shared/util/text.ts";
import { type Block, cell, type Row, tableBlock } from "../view.ts";
import { describeFootprint } from "../wording.ts";
import { atListPrices, isPartlyUnread } from "./money.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";
import { advice } from "../../../shared/util/message.ts";

const HEADINGS = ["POLICY", "STATE", "NAMESPACES", "ASLEEP", "USED", "WAITING", "HELD"];

export function policiesBlock({ policies = [] }: Report): Block {
  return { ...tableBlock(HEADINGS, policies.map(rowOf)), title: "Policies" };
}

function rowOf({
  name,
  ready,
  state,
  namespaces,
  asleep,
  used,
  waiting,
  held,
  holds,
  saving,
  applications,
}: PolicyReport): Row {
  const reasons = holds.map(({ reason, count, examples, message }) => {
    const more = count > examples.length ? ` and ${count - examples.length} more` : "";
    return advice`held as ${reason}: ${examples.join(", ")}${more}${message ? advice`; ${message}` : ""}`;
  });
  const saved = saving.pods > 0 ? [`saves ${describeFootprint(saving)}, about ${atListPrices([saving])} a month`] : [];
  const whole = applications ? [`the namespaces' applications: ${describeCounts(applications)}`] : [];
  return {
    cells: [
      cell(name),
      cell(state, ready ? "good" : "bad"),
      ...[namespaces, asleep, used, waiting, held].map((count) => cell(String(count))),
    ],
    details: [...whole, ...saved, ...reasons].map((text) => cell(text, "quiet")),
  };
}

/** What the sleeps in a plan would save. Volumes and load balancers go on costing, so they are left out. */
export function savingLines({ features, changes, dryRun, problems }: Report): string[] {
  const due = new Set(changes.flatMap(({ action, feature }) => (dryRun && REMOVING.includes(action) ? feature : [])));
  const sleeping = features.filter(({ name, policy }) => policy && due.has(name));
  const costs = sleeping.flatMap(({ cost }) => cost ?? []);
  const whole = sleeping.filter(({ applications }) => applications).length;
  const what = [
    ...(sleeping.length > whole ? [counted(sleeping.length - whole, "add-on")] : []),
    ...(whole > 0 ? [`the applications of ${counted(whole, "namespace")}`] : []),
  ];
  const total = { ...addFootprints(costs), loadBalancers: 0 };
  if (total.pods === 0 || isPartlyUnread({ problems })) return [];
  return [
    `Putting ${what.join(" and ")} to sleep saves ${describeFootprint(total)}, about ${atListPrices([total])} a month.`,
  ];
}
