import type { PolicyReport } from "../../../shared/api/policy-report.ts";
import { REMOVING, type Report } from "../../../shared/api/report.ts";
import { counted } from "../../../shared/util/text.ts";
import { type Block, cell, type Row, tableBlock } from "../view.ts";
import { describeFootprint } from "../wording.ts";
import { atListPrices } from "./money.ts";
import { addFootprints } from "../../../shared/features/footprint.ts";

const HEADINGS = ["POLICY", "STATE", "NAMESPACES", "ASLEEP", "USED", "WAITING", "HELD"];

export function policiesBlock({ policies = [] }: Report): Block {
  return { ...tableBlock(HEADINGS, policies.map(rowOf)), title: "Policies" };
}

function rowOf({ name, ready, state, namespaces, asleep, used, waiting, held, holds, saving }: PolicyReport): Row {
  const reasons = holds.map(({ reason, count, examples, message }) => {
    const more = count > examples.length ? ` and ${count - examples.length} more` : "";
    return `held as ${reason}: ${examples.join(", ")}${more}${message ? `; ${message}` : ""}`;
  });
  const saved = asleep > 0 ? [`saves ${describeFootprint(saving)}, about ${atListPrices([saving])} a month`] : [];
  return {
    cells: [
      cell(name),
      cell(state, ready ? "good" : "bad"),
      ...[namespaces, asleep, used, waiting, held].map((count) => cell(String(count))),
    ],
    details: [...saved, ...reasons].map((text) => cell(text, "quiet")),
  };
}

/** What the sleeps in a plan would save. Volumes and load balancers go on costing, so they are left out. */
export function savingLines({ features, changes, dryRun }: Report): string[] {
  const due = new Set(changes.flatMap(({ action, feature }) => (dryRun && REMOVING.includes(action) ? feature : [])));
  const costs = features.flatMap(({ name, policy, cost }) => (policy && due.has(name) && cost ? cost : []));
  const total = { ...addFootprints(costs), loadBalancers: 0 };
  if (costs.length === 0) return [];
  return [
    `Putting ${counted(costs.length, "add-on")} to sleep saves ${describeFootprint(total)}, about ${atListPrices([total])} a month.`,
  ];
}
