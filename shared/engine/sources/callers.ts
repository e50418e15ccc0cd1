import { BY_CALLING } from "../../api/feature-service.ts";
import type { Edge } from "../judge/graph.ts";
import type { CallerFacts } from "../snapshot/snapshot.ts";
import { askingIf, type Source } from "./source.ts";
import type { Unit } from "../units/units.ts";
import { Claims, ROOT } from "../../features/claims.ts";
import { clip } from "../../util/text.ts";
import { describePossibleCallers } from "../../api/describe.ts";

/** On a policy, `Ignore` would also stop every add-on whose possible caller is real. */
const IGNORE = {
  feature: "set possibleCallers: Ignore",
  policy: "give this add-on a feature of its own with possibleCallers: Ignore, as `housekeeper scan` shows",
};

/** What the search has found: the objects that hold a unit's address, and those that might be calling it. */
export const callers: Source = {
  edges: ({ units, claims, snapshot }) =>
    units.flatMap((unit) => {
      const facts = snapshot.callers.get(unit.key);
      return facts ? edgesTo(unit, facts, claims) : [];
    }),
};

function edgesTo(unit: Unit, facts: CallerFacts, claims: Claims): Edge[] {
  const { key: to, policy } = unit;
  const edges = facts.callers.map((caller): Edge => {
    const { source, at, uid, origin } = caller;
    const standing = claims.of(caller, unit);
    const asking = askingIf(standing, { source, at, uid, origin, rules: [BY_CALLING] });
    return { ...standing, ...asking, to, why: "calls", from: source, needs: [{ source, at }] };
  });
  // An add-on that pulls needs itself, asleep or not. It is no asker, so nothing is remembered of it.
  for (const need of facts.pulls) edges.push({ ...ROOT, to, why: "calls", from: need.source, needs: [need] });

  const { suspicion, isPartial } = facts;
  if (suspicion.count === 0) return edges;
  const message = `${clip(describePossibleCallers(suspicion.listed), 600)}; if that is not so, ${IGNORE[policy ? "policy" : "feature"]}`;
  return [...edges, { ...ROOT, to, why: "mayCall", suspicion: { ...suspicion, message, isPartial } }];
}
