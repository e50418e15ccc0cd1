import type { Decision } from "../../shared/engine/index.ts";
import { describeObject } from "../../shared/kubernetes/objects/object.ts";
import { getOrInsert, groupBy } from "../../shared/util/collections.ts";
import { plain } from "./terminal.ts";
import { describeSubject } from "../../shared/api/describe.ts";

/** Mermaid refuses a diagram of more than 500 edges. */
const SOURCES_DRAWN = 10;
const INSTANCES_DRAWN = 5;

/** Anything that could end a label, or start markup, becomes an entity. */
function quoted(text: string): string {
  return `"${plain(text).replace(/[^\p{L}\p{N} ./:,+=-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

/** Definitions, the features that they ask for, and the features' objects. A dotted line leads to what does not exist. */
export function mermaid({ snapshot, verdicts, units }: Decision): string {
  const lines = ["flowchart LR"];
  const declared = new Set(snapshot.declared.map(({ key }) => key));
  const ids = new Map<string, string>();
  const node = (key: string, shape: (id: string) => string): string => {
    if (!ids.has(key)) lines.push(`  ${shape(`n${ids.size}`)}`);
    return getOrInsert(ids, key, () => `n${ids.size}`);
  };
  const box = (kind: string, label: string): string => node(`${kind} ${label}`, (id) => `${id}[${quoted(label)}]`);
  const feature = (name: string): string => {
    const demand = (declared.has(name) && verdicts.get(name)?.demand) || "Unknown";
    return node(
      `feature ${name}`,
      (id) => `${id}([${quoted(`${name}: ${declared.has(name) ? demand : "gone"}`)}]):::${demand}`,
    );
  };

  for (const { key: id, spec } of snapshot.declared) {
    const needs = (verdicts.get(id)?.needs ?? []).filter(({ at }) => at !== "dependsOn");
    const sources = [...groupBy(needs, ({ source }) => describeSubject(source))];
    const target = feature(id);
    for (const [source, [first, ...more]] of sources.slice(0, SOURCES_DRAWN)) {
      const label = `${first?.at}${more.length > 0 ? ` +${more.length}` : ""}`;
      lines.push(`  ${box("source", source)} -->|${quoted(label)}| ${target}`);
    }
    if (sources.length > SOURCES_DRAWN)
      lines.push(`  ${box(id, `${sources.length - SOURCES_DRAWN} more`)} --> ${target}`);
    for (const dependency of spec.dependsOn ?? []) lines.push(`  ${target} ==>|dependsOn| ${feature(dependency)}`);
  }

  for (const [name, group] of groupBy(units, (instance) => instance.feature)) {
    const owner = feature(name);
    for (const instance of group.slice(0, INSTANCES_DRAWN)) {
      const existing = instance.objects.map(describeObject);
      for (const label of new Set([...instance.desired.map(({ manifest }) => describeObject(manifest)), ...existing])) {
        lines.push(`  ${owner} ${existing.includes(label) ? "---" : "-.-"} ${box("object", label)}`);
      }
    }
    if (group.length > INSTANCES_DRAWN)
      lines.push(`  ${owner} --- ${box(name, `${group.length - INSTANCES_DRAWN} more instances`)}`);
  }
  lines.push(
    "  classDef Needed stroke:#2da44e,stroke-width:3px",
    "  classDef Unknown stroke:#bf8700,stroke-width:3px",
    "  classDef Unused stroke-dasharray:4",
  );
  return lines.join("\n");
}
