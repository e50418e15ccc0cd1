import type { Traffic } from "../../../shared/api/traffic.ts";
import type { Scan } from "../../operations/scan/scan.ts";
import { cell, type Block, linesBlock } from "../view.ts";
import type { ScanCandidate } from "../../operations/scan/candidate.ts";

/** One query serves every add-on of a kind, so each is printed once and referred to by its number. */
export function queriesOf(candidates: readonly ScanCandidate[]): string[] {
  return [...new Set(candidates.flatMap(({ traffic }) => traffic?.checks.map(({ query }) => query) ?? []))];
}

export function queriesBlock(queries: readonly string[]): Block {
  const lines = queries.map((query, index) => cell(`Query [${index + 1}]: ${query}`, "quiet"));
  return linesBlock(lines);
}

export function trafficLines(traffic: Traffic | undefined, queries: readonly string[]): string[] {
  if (!traffic) return [];
  const { state, window, reason, checks } = traffic;
  const results = checks.map(({ query, result }) => `[${queries.indexOf(query) + 1}] is ${result}`);
  return [
    `traffic over ${window} is ${state}: ${reason}`,
    ...(results.length > 0 ? [`query ${results.join("; ")}`] : []),
  ];
}

export function prometheusHint({ prometheus, candidates }: Scan): string[] {
  if (!prometheus || candidates.length === 0) return [];
  return [`This cluster has a Prometheus. To see each add-on's traffic, add --prometheus ${prometheus}`];
}
