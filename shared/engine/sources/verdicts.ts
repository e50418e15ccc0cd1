import { Graph, type Finding } from "../judge/graph.ts";
import { judge, type Verdicts } from "../judge/judge.ts";
import { modeOf, type Mode } from "../judge/mode.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";
import { SOURCES } from "./index.ts";
import type { Means } from "./source.ts";
import { recall, type Recalled } from "../units/recall.ts";
import { unitsIn } from "../units/units.ts";
import { Claims } from "../../features/claims.ts";
import type { Declared } from "../../features/feature.ts";
import type { Unit } from "../units/unit.ts";

export interface Judgement {
  units: readonly Unit[];
  graph: Graph;
  recalled: ReadonlyMap<string, Recalled>;
  verdicts: Verdicts;
}

/** From what was read to a verdict on each unit. Passes, previews and `scan` all come through here. */
export function judgeAll(snapshot: Snapshot, mode: Mode): Judgement {
  const units = unitsIn(snapshot, mode);
  const facts = { snapshot, units, mode, claims: new Claims(snapshot.declared, snapshot.stored, snapshot.workloads) };
  const graph = new Graph(
    units,
    SOURCES.flatMap(({ edges }) => edges?.(facts) ?? []),
  );
  const recalled = recall(units, graph, snapshot);
  const found = SOURCES.flatMap(({ findings }) => findings?.({ ...facts, recalled }) ?? []);
  return { units, graph, recalled, verdicts: judge(graph, [...found, ...snapshot.evidence], mode, snapshot) };
}

export async function gatherEvidence(units: readonly Unit[], means: Means): Promise<Finding[]> {
  const found = units.length > 0 ? await Promise.all(SOURCES.map(async ({ gather }) => gather?.(units, means))) : [];
  return found.flatMap((findings) => findings ?? []);
}

/** The verdicts as they would be if these features had the mode `Auto`. */
export function verdictsIfAuto(snapshot: Snapshot, isAuto: (feature: Declared) => boolean): Verdicts {
  const declared = snapshot.declared.map((one) =>
    isAuto(one) ? { ...one, spec: { ...one.spec, mode: undefined } } : one,
  );
  return judgeAll({ ...snapshot, declared }, modeOf({ dryRun: true })).verdicts;
}
