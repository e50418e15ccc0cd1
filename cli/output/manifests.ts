import { dump } from "js-yaml";
import type { KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { jsonClone } from "../../shared/util/json.ts";
import { featureServiceOf, type Draft } from "../operations/new/draft.ts";
import { plain } from "./terminal.ts";

export function manifestsYaml(manifests: readonly KubeObject[]): string {
  return manifests.map((manifest) => `---\n${dump(jsonClone(manifest), { lineWidth: -1 })}`).join("");
}

/** Each field of its metadata and its spec stands on one line. */
export function compactYaml(manifest: KubeObject): string {
  return `---\n${dump(jsonClone(manifest), { lineWidth: -1, flowLevel: 2 })}`;
}

/** A rule or a workload stands on one line. A manifest is written out. */
export function draftYaml(draft: Draft): string {
  const { spec: _spec, ...head } = featureServiceOf(draft);
  const comments: Record<string, string[] | undefined> = draft.comments;
  const fields = Object.entries(jsonClone(draft.spec)).map(([field, value]) => {
    const flowLevel = { resources: -1, scaleToZero: 3, traffic: 2 }[field] ?? 4;
    const comment = (comments[field] ?? []).map((line) => `  # ${plain(line)}\n`).join("");
    return comment + dump({ spec: { [field]: value } }, { lineWidth: -1, flowLevel }).replace("spec:\n", "");
  });
  return `# Apply this with \`housekeeper install -f FILE\`, which also gives the functions their rights.\n${dump(head)}spec:\n${fields.join("")}`;
}
