import type { Marked } from "./marks.ts";
import type { Mode } from "../judge/mode.ts";
import type { InstanceMemory } from "../../api/memory.ts";
import { groupBy } from "../../util/collections.ts";
import type { JudgedUnit } from "../drivers/judged-unit.ts";

/**
 * Each unit's memory, with a note of the newest mark that people have been told of. `unannounced` are the marks
 * that an earlier pass made without telling anyone, as a pipeline's `reconcile` does.
 */
export function planAnnouncements(
  units: readonly JudgedUnit[],
  { marks, running }: Marked,
  { announces }: Mode,
): { entries: Map<string, InstanceMemory>; unannounced: Marked["running"] } {
  const marked = new Set(Object.values(marks).map(({ instance }) => instance));
  const byUnit = groupBy(announces ? running : [], ({ unit }) => unit);
  const entries = new Map<string, InstanceMemory>();
  const unannounced: Marked["running"] = [];
  for (const unit of units) {
    const { memory } = unit;
    const fresh = (byUnit.get(unit) ?? []).filter(({ since }) => since > (memory.announced ?? ""));
    const newest = fresh
      .map(({ since }) => since)
      .toSorted()
      .at(-1);
    entries.set(unit.key, {
      ...memory,
      announced: marked.has(unit.key) ? (newest ?? memory.announced) : undefined,
    });
    unannounced.push(...fresh.filter(({ isNew }) => !isNew));
  }
  return { entries, unannounced };
}
