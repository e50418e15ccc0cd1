import { type Block, type Branch, cell, type View } from "../view.ts";
import { changeRows, DEMAND_TONES } from "./report.ts";
import { type FeatureReport, type Report } from "../../../shared/api/report.ts";
import { noticeBlocks } from "./notices.ts";
import { neededCondition } from "../../../shared/api/needed-condition.ts";
import { narrowedTo } from "../../../shared/api/health.ts";
import { describeSubject } from "../../../shared/api/describe.ts";
import { counted } from "../../../shared/util/text.ts";
import { advice } from "../../../shared/util/message.ts";

function dependentsOf(feature: FeatureReport | undefined): string[] {
  return (feature?.neededBy ?? []).flatMap(({ at, source }) =>
    at === "dependsOn" && "name" in source ? source.name : [],
  );
}

/** The part of a report that bears on some features: they come first, then those through which they are needed. */
export function reportOn(report: Report, ...names: string[]): Report {
  const byName = new Map(report.features.map((feature) => [feature.name, feature]));
  const [asked, chain] = [new Set(names), new Set(names)];
  for (const link of chain) for (const dependent of dependentsOf(byName.get(link))) chain.add(dependent);
  const part = narrowedTo(report, (name) => chain.has(name));
  const features = [...chain].flatMap((link) => byName.get(link) ?? []);
  return { ...part, features, changes: part.changes.filter(({ feature }) => asked.has(feature)) };
}

/** `ways` are the things that would ask for the feature. */
export function whyView(report: Report, name: string, ways: readonly string[], now: number): View {
  const feature = report.features.find((one) => one.name === name);
  const state = feature
    ? advice`${feature.state}: ${feature.message}`
    : `${name} is gone, and these objects belonged to it:`;
  const objects = { cells: [cell(state)], rows: changeRows(report.changes, true, now, feature) };
  return {
    title: "Housekeeper",
    blocks: [
      ...(feature ? demandBlocks(feature, report, ways) : []),
      { kind: "table", rows: [objects] },
      ...noticeBlocks(report),
    ],
  };
}

function demandBlocks(feature: FeatureReport, report: Report, ways: readonly string[]): Block[] {
  const { name, demand, mode, neededBy } = feature;
  const isToldByChain = neededBy.length > 0 && mode === "Auto" && demand === "Needed";
  const cause = isToldByChain ? "" : advice`: ${neededCondition(feature).message}`;
  const root = [cell(name, "strong"), cell(" is "), cell(demand, DEMAND_TONES[demand]), cell(cause)];
  const howToAsk = { cells: [cell("Any of these would ask for it:")], details: ways.map((way) => cell(way)) };
  return [
    { kind: "tree", root, branches: askersOf(feature, report, [name]) },
    { kind: "table", rows: demand === "Unused" && mode !== "Disabled" ? [howToAsk] : [] },
  ];
}

function askersOf(feature: FeatureReport, report: Report, above: readonly string[]): Branch[] {
  const branches = feature.neededBy.map(({ source, key, at, field }): Branch => {
    const dependent =
      at === "dependsOn" && report.features.find(({ name }) => "name" in source && name === source.name);
    if (!dependent)
      return {
        text: `${describeSubject(source)}${key ? ` key ${key}` : ""}: ${at}${field ? `, ${field}` : ""}`,
        branches: [],
      };
    return {
      text: `${dependent.name} depends on it${dependent.mode === "Enabled" ? ", and is Enabled" : ""}`,
      branches: above.includes(dependent.name) ? [] : askersOf(dependent, report, [...above, dependent.name]),
    };
  });
  const unlisted = feature.neededByCount - branches.length;
  const { askerCount } = feature;
  const text = `and ${unlisted} more${askerCount ? ` ${unlisted === 1 ? "place" : "places"}; it has ${counted(askerCount, "asker")} in all` : ""}`;
  return unlisted > 0 ? [...branches, { text, branches: [] }] : branches;
}
