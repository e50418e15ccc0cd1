import { BY_CALLING } from "../../api/feature-service.ts";
import type { Edge } from "../judge/graph.ts";
import type { CallerFacts } from "../snapshot/snapshot.ts";
import { askingIf, type Source } from "./source.ts";
import { ROOT, type Holder, type Standing } from "../../features/claims.ts";
import { clip } from "../../util/text.ts";
import { describePossibleCallers } from "../../api/describe.ts";
import { joinedSuspicion, suspicionOf } from "../../add-ons/suspects.ts";
import { NEEDS_LISTED } from "../../api/report.ts";
import { isUnchanged } from "../units/activity.ts";
import type { Unit } from "../units/unit.ts";
import { nextStep } from "../../util/shell.ts";
import { advice } from "../../util/message.ts";

/** On a policy, `Ignore` would also stop every add-on whose possible caller is real. */
const IGNORE = {
  feature: "set possibleCallers: Ignore",
  policy: advice`give this add-on a feature of its own with possibleCallers: Ignore, as ${nextStep("housekeeper", "scan")} shows`,
};

/** What the search has found: the objects that hold a unit's address, and those that might be calling it. */
export const callers: Source = {
  edges({ units, claims, snapshot, mode }) {
    const foreseen = new Set(
      units.flatMap((unit) => (mode.looksAhead && isUnchanged(unit, snapshot.now) ? unit.key : [])),
    );
    return units.flatMap((unit) => {
      const facts = snapshot.callers.get(unit.key);
      return facts ? edgesTo(unit, facts, (holder) => claims.traced(holder, unit, (key) => foreseen.has(key))) : [];
    });
  },
};

type StandingOf = (holder: Holder) => Standing | undefined;

function edgesTo(unit: Unit, facts: CallerFacts, standingOf: StandingOf): Edge[] {
  const { key: to } = unit;
  const edges = facts.callers.flatMap((caller): Edge[] => {
    const { source, at, uid, origin } = caller;
    const standing = standingOf(caller);
    if (!standing) return [];
    const asking = askingIf(standing, { source, at, uid, origin, rules: [BY_CALLING] });
    return [{ ...standing, ...asking, to, why: "calls", from: source, needs: [{ source, at }] }];
  });
  // An add-on that pulls needs itself, asleep or not. It is no asker, so nothing is remembered of it.
  for (const need of facts.pulls) edges.push({ ...ROOT, to, why: "calls", from: need.source, needs: [need] });
  return [...edges, ...possibleEdgesTo(unit, facts, standingOf)];
}

/**
 * A neighbour that sleeps is traced as a caller is, so that this is up before it. So is one that runs, once no root is
 * left among the possible callers. Else two unused add-ons that may call each other would both stay for ever.
 */
function possibleEdgesTo(
  unit: Unit,
  { suspicion: far, following, isPartial }: CallerFacts,
  standingOf: StandingOf,
): Edge[] {
  const { key: to, policy, spec } = unit;
  const neighbours = (following?.neighbours ?? []).flatMap((one) => {
    const standing = standingOf({ key: one.key, behind: [one] });
    return standing ? { ...one, standing } : [];
  });
  const hasRoot = far.count > 0 || spec.traffic !== undefined || neighbours.some(({ standing }) => standing === ROOT);
  const suspected = neighbours.filter(({ standing, isAtRest }) => standing === ROOT || (hasRoot && !isAtRest));
  const traced = neighbours
    .filter((one) => !suspected.includes(one))
    .map(({ standing, suspect: { caller } }): Edge => {
      const needs = [{ source: caller.source, at: caller.message }];
      return { ...standing, to, why: "calls", needs };
    });

  const near = suspected.map(({ suspect }) => suspect);
  const suspicion = near[0] ? joinedSuspicion(suspicionOf(near, NEEDS_LISTED), far) : far;
  if (suspicion.count === 0) return traced;
  const wayOut = unit.id.application ? "stop exporting it" : IGNORE[policy ? "policy" : "feature"];
  const message = advice`${clip(describePossibleCallers(suspicion.listed), 600)}; if that is not so, ${wayOut}`;
  return [...traced, { ...ROOT, to, why: "mayCall", suspicion: { ...suspicion, message, isPartial } }];
}
