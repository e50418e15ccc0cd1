import type { JudgedUnit } from "../drivers/driver.ts";
import { withManifests } from "../drivers/manifests.ts";
import type { Verdicts } from "../judge/judge.ts";
import { modeOf, type Mode, type PassRequest } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { remember } from "../memory/remember.ts";
import { configurationProblems, warningsOn } from "./notices.ts";
import { isPresent, planPass, type Plan } from "./plan.ts";
import { judgeAll } from "../sources/verdicts.ts";

export interface Decision extends Plan {
  mode: Mode;
  snapshot: Snapshot;
  /** By the key of each unit. */
  verdicts: Verdicts;
  units: readonly JudgedUnit[];
}

/** The pure middle of a pass: the verdicts, and the steps that carry them out. */
export function decide(snapshot: Snapshot, request: PassRequest = {}): Decision {
  const mode = modeOf(request);
  const { units, graph, recalled, verdicts } = judgeAll(snapshot, mode);
  const judged = units.flatMap((unit): JudgedUnit | [] => {
    const [verdict, known] = [verdicts.get(unit.key), recalled.get(unit.key)];
    if (!verdict || !known) return [];
    const both = { ...unit, ...verdict, desired: [] };
    return Object.assign(both, remember(both, known, snapshot, mode));
  });
  const rendered = withManifests(judged, snapshot);
  const plan = planPass(rendered.units, graph, snapshot, mode);
  return {
    ...plan,
    mode,
    snapshot,
    verdicts,
    units: rendered.units.filter(isPresent),
    problems: [...snapshot.problems, ...configurationProblems(snapshot), ...rendered.problems, ...plan.problems],
    warnings: [...snapshot.warnings, ...rendered.warnings, ...warningsOn(rendered.units, plan, snapshot, mode)],
  };
}
