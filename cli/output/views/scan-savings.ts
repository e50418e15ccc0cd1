import { counted } from "../../../shared/util/text.ts";
import type { ScanCandidate } from "../../operations/scan/candidate.ts";
import type { Saving, Savings } from "../../operations/scan/savings.ts";
import { cell, linesBlock, ownWord, type Block } from "../view.ts";
import { dollars } from "./money.ts";

interface Sum {
  label: string;
  monthly: number;
  remark: string;
}

/** The answer of a scan, with the `savings` of each cluster. Sums that are less sure stand apart from the total. */
export function savingsBlocks(savings: readonly Savings[], candidates: readonly ScanCandidate[]): Block[] {
  const added = (part: keyof Savings): Saving => ({
    workloads: sumOf(savings, (one) => one[part].workloads),
    namespaces: sumOf(savings, (one) => one[part].namespaces),
    monthly: sumOf(savings, (one) => one[part].monthly),
  });
  const ofPart = (label: string, part: keyof Savings, describe: (namespaces: number) => string): Sum[] => {
    const { workloads, namespaces, monthly } = added(part);
    return workloads > 0
      ? [{ label, monthly, remark: `${counted(workloads, "workload")} ${describe(namespaces)}` }]
      : [];
  };
  const ofState = (label: string, state: ScanCandidate["state"], remark: string): Sum[] => {
    const group = candidates.filter(
      (one) => one.state === state && one.canSleep && !one.sleepsWith && one.monthlySavingWithDataLoss === undefined,
    );
    return group[0]
      ? [
          {
            label,
            monthly: sumOf(group, (one) => one.monthlySaving),
            remark: `${counted(group.length, "add-on")} ${remark}`,
          },
        ]
      : [];
  };
  const period = savings[0]?.unchangedNamespaces.unchangedFor;
  const sure = [
    ...ofPart("Idle", "idle", () => "that nothing calls"),
    ...ofPart("Callers at rest", "restingCallers", () => "whose callers are all at zero"),
    ...ofPart(
      "Unchanged",
      "unchangedNamespaces",
      (count) => `in ${counted(count, "namespace")} unchanged for ${period}`,
    ),
  ];
  const apart = [
    ...ofPart("Kept for its data", "withDataLoss", () => "whose data a sleep would lose"),
    ...ofState("Might be saved", "unknown", "that may be in use"),
    ...ofState("Already saved", "asleep", "at zero replicas"),
  ];
  const total = dollars(sumOf(sure, ({ monthly }) => monthly));
  const rowOf = ({ label, monthly, remark }: Sum, lead = "") => ({
    cells: [ownWord(label), cell(dollars(monthly)), cell(lead + remark)],
  });
  const figures = [...sure, ...apart].map(({ label, monthly, remark }) => ({
    label,
    value: cell(dollars(monthly)),
    remark,
  }));
  return [
    {
      kind: "figures",
      only: "page",
      figures: [{ label: "Can be saved", value: cell(total, "good"), remark: "a month" }, ...figures],
    },
    {
      ...linesBlock([
        ownWord(sure[0] ? `Sleep would save about ${total} a month.` : "Nothing can be put to sleep now.", "strong"),
      ]),
      only: "text",
    },
    {
      kind: "table",
      only: "text",
      rows: [...sure.map((one) => rowOf(one)), ...apart.map((one) => rowOf(one, "not counted: "))],
    },
  ];
}

export function sumOf<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
