import { dump } from "js-yaml";
import type { KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { jsonClone } from "../../shared/util/json.ts";

export function manifestsYaml(manifests: readonly KubeObject[]): string {
  return manifests.map((manifest) => `---\n${dump(jsonClone(manifest), { lineWidth: -1 })}`).join("");
}
