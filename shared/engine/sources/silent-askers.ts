import { cleanupCommand } from "../../api/unit-id.ts";
import type { Finding } from "../judge/graph.ts";
import type { Mode } from "../judge/mode.ts";
import { kept, type Source } from "./source.ts";
import { indexBy } from "../../util/collections.ts";
import type { Unit } from "../units/unit.ts";
import { advice } from "../../util/message.ts";

/** Rule 9: a unit stays if only our own side has changed, and what asked for it has not. */
export const silentAskers: Source = {
  findings({ units, recalled, snapshot, mode }) {
    const dependentsOf = indexBy(units, ({ dependsOn }) => dependsOn);
    const existing = new Set(snapshot.declared.map(({ key }) => key));
    return units.flatMap((unit): Finding[] => {
      const { cause, isBlind, before, formerOwners } = recalled.get(unit.key) ?? {};
      if (cause && !isLetGo(unit, mode)) {
        const wayOut = advice`put that right, or let it go with ${cleanupCommand(unit.feature)}`;
        return [kept(unit, "ConfigurationChanged", advice`${cause}; ${wayOut}`)];
      }
      // Nothing else remembers why a dependency was needed, once it is renamed and its dependent has the old name.
      const formerNames = ((isBlind ? before?.inheritedFrom : formerOwners) ?? []).filter((key) => !existing.has(key));
      const dependents = formerNames.flatMap((name) => dependentsOf.get(name) ?? []);
      return (unit.unusedReason === "Disabled" ? [] : dependents).map(({ key, feature }) => {
        const message = `${feature} still depends on its former name, ${formerNames.join(" or ")}; correct that dependsOn`;
        return { ...kept(unit, "ConfigurationChanged", message), onlyWhile: key };
      });
    });
  },
};

/** A person's cleanup ends the hold. */
export function isLetGo(unit: Unit, mode: Mode): boolean {
  return mode.isDecided(unit) && !unit.suspended;
}
