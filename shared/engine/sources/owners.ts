import { cleanupCommand } from "../../api/unit-id.ts";
import type { Edge } from "../judge/graph.ts";
import { kept, type Source } from "./source.ts";
import { ROOT } from "../../features/claims.ts";
import { refOf } from "../../kubernetes/objects/object.ts";
import { advice } from "../../util/message.ts";

/** What a unit's feature or policy says of it, and what follows if that is gone. */
export const owners: Source = {
  edges({ units, snapshot }) {
    // What a deleted feature has left is no longer declared, so it cannot be needed.
    const existing = new Set(snapshot.features.map(({ id }) => id));
    return units.flatMap(({ id, key, feature, owner, spec, partOf, isRunning }): Edge[] => {
      if (!owner) return partOf ? [{ to: key, via: [partOf], why: "partOf" }] : [];
      // No definition asks for a namespace's instance by being there, so `Enabled` keeps those that run.
      const isKept = spec.perNamespace && spec.mode === "Enabled" && isRunning;
      if (id.instance)
        return [
          { to: feature, via: [key], why: "dependsOn" },
          ...(isKept ? [{ ...ROOT, to: key, why: "rule" as const }] : []),
        ];
      const needs = [{ source: refOf(owner.object), at: "dependsOn" }];
      return [
        ...(spec.mode === "Enabled" || owner.unconditional ? [{ ...ROOT, to: key, why: "rule" as const }] : []),
        ...(spec.dependsOn ?? [])
          .filter((to) => existing.has(to))
          .map((to): Edge => ({ to, via: [key], why: "dependsOn", needs })),
      ];
    });
  },

  findings: ({ units, mode }) =>
    units.flatMap((unit) => {
      if (unit.suspended && unit.id.owner) return kept(unit, "Suspended");
      if (unit.unusedReason !== "Orphaned" || mode.removesOrphans) return [];
      return kept(
        unit,
        "Orphaned",
        advice`${unit.feature} is gone; ${cleanupCommand(unit.feature)} removes what it left`,
      );
    }),
};
