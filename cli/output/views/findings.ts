import { type Block, cell, linesBlock, ownWord, type Tone, type View } from "../view.ts";
import type { Finding } from "../../operations/doctor/finding.ts";
import { counted } from "../../../shared/util/text.ts";

const TONES: Record<Finding["status"], Tone> = { ok: "good", warning: "caution", failed: "bad" };

export function findingsBlock(findings: readonly Finding[]): Block {
  const rows = findings.map(({ status, check, message, fix }) => ({
    cells: [ownWord(status, TONES[status]), cell(check), cell(message)],
    details: fix ? [{ text: `fix: ${fix}`, isCommand: /^(aws|kubectl|housekeeper) [^,;]*$/.test(fix) }] : [],
  }));
  return { kind: "table", rows };
}

export function findingsView(findings: readonly Finding[]): View {
  const count = (wanted: Finding["status"]): number => findings.filter(({ status }) => status === wanted).length;
  const totals = `${counted(count("failed"), "failure")}, ${counted(count("warning"), "warning")}.`;
  return { title: "Housekeeper: checks", blocks: [findingsBlock(findings), linesBlock([ownWord(totals)])] };
}
