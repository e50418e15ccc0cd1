import type { InstanceMemory } from "../../api/memory.ts";
import type { Verdict } from "../judge/graph.ts";
import type { Unit } from "../units/unit.ts";
import type { Desired } from "../../features/desired.ts";
import { keyOf, type KubeObject } from "../../kubernetes/objects/object.ts";

/** A unit with its verdict, and what its drivers need to carry that out. */
export interface JudgedUnit extends Unit, Verdict {
  desired: readonly Desired[];
  /** For a per-definition instance: the objects that all instances of its feature have in common. */
  shared?: readonly Desired[];
  /** Why nothing of it may be created. */
  blocked?: string;
  /** What must now be remembered of it. */
  memory: InstanceMemory;
}

/** Those of its live objects that it is needed for. The others are candidates for removal. */
export function neededObjectsOf({ demand, objects, desired, workloads }: JudgedUnit): Set<KubeObject> {
  if (demand !== "Needed") return new Set();
  const keys = new Set([...workloads, ...desired.map(({ key }) => key)]);
  return new Set(objects.filter((object) => keys.has(keyOf(object))));
}
