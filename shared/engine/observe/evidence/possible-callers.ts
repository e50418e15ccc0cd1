import { describePossibleCallers } from "../../../api/report.ts";
import { clip } from "../../../util/text.ts";
import type { Evidence } from "../snapshot.ts";
import type { EvidenceKind } from "./kind.ts";

/** On a policy, `Ignore` would also stop every add-on whose possible caller is real. */
const IGNORE = {
  feature: "set possibleCallers: Ignore",
  policy: "give this add-on a feature of its own with possibleCallers: Ignore, as `housekeeper scan` shows",
};

/** The search for callers has already found these, so nothing more is read. */
export const possibleCallers: EvidenceKind = (features, { snapshot }) => {
  const suspected = features.flatMap(({ id, group }): [string, Evidence][] => {
    const found = snapshot.callers.get(id)?.suspicion.listed ?? [];
    const message = `${clip(describePossibleCallers(found), 600)}; if that is not so, ${IGNORE[group ? "policy" : "feature"]}`;
    return found.length === 0 ? [] : [[id, { says: "suspected", reason: "PossibleCallers", message }]];
  });
  return Promise.resolve(new Map(suspected));
};
