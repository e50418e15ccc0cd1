import { dump } from "js-yaml";
import type { KubeObject } from "../../shared/kubernetes/objects/object.ts";

export function manifestsYaml(manifests: readonly KubeObject[]): string {
  return manifests.map((manifest) => `---\n${dump(JSON.parse(JSON.stringify(manifest)), { lineWidth: -1 })}`).join("");
}
