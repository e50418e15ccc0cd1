import type { Edge } from "../judge/graph.ts";
import { kept, type Source } from "./source.ts";
import { ownershipConflicts, ROOT } from "../../features/claims.ts";
import type { UnknownCause } from "../../reading/state.ts";
import { groupBy } from "../../util/collections.ts";
import type { Unit } from "../units/unit.ts";
import type { Message } from "../../util/message.ts";

/** Rule 2: whatever could not be read or understood might be asking. */
export const failedReads: Source = {
  edges({ units, snapshot: { pruneBlockedReason, unknownCauses, features } }) {
    const owned = units.filter(({ owner }) => owner);
    const byFeature = groupBy(units, ({ feature }) => feature);
    const causes: UnknownCause[] = [
      ...(pruneBlockedReason ? [{ features: "all" as const, message: pruneBlockedReason }] : []),
      ...unknownCauses,
      ...ownershipConflicts(features),
      ...features.flatMap(({ id, fault, mentions }) => [
        ...(fault ? [{ features: [id], message: fault.message }] : []),
        { features: mentions?.names ?? [], message: `the invalid feature ${id} may depend on it` },
      ]),
    ];
    const doubt = ({ key }: Unit, message: Message, evenIfDisabled = true): Edge => ({
      ...ROOT,
      to: key,
      why: "rule",
      doubt: message,
      evenIfDisabled,
    });
    return [
      ...causes.flatMap(({ features: keys, message, onlyDemand }) =>
        (keys === "all" ? owned : keys.flatMap((key) => byFeature.get(key) ?? []))
          .filter(({ id, owner }) => owner ?? !id.owner)
          .map((unit) => doubt(unit, message, !onlyDemand)),
      ),
      ...units.flatMap((unit) => (unit.ownerDoubt ? doubt(unit, unit.ownerDoubt) : [])),
    ];
  },

  // A needed unit is not `Unknown`, but what it seems to have dropped may be.
  findings: ({ units, snapshot }) =>
    units.flatMap((unit) => {
      const message = snapshot.pruneBlockedReason ?? unit.faulty;
      return message ? kept(unit, "Unknown", message) : [];
    }),
};
