import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../build/package-root.js";
import { isKubeObject, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { parseDocuments } from "../../shared/openapi/yaml.ts";
import { customResourceDefinitions } from "../crds/index.ts";
import { stringMap } from "../../shared/api/validation.ts";
import { VERSION } from "../../shared/api/version.ts";

const CATALOGS = join(PACKAGE_ROOT, "infra", "catalog");
const SERVICES = "services";

/** The data that ships with one version of Housekeeper. */
export interface Release {
  version: string;
  crds: KubeObject[];
  images: Record<string, string>;
  catalogs: ReadonlyMap<string, KubeObject[]>;
  /** What the gateways' catalogs share: whole features, to which each adds its rules, and their Namespace. */
  services: KubeObject[];
}

export function documentsOf(path: string): unknown[] {
  return parseDocuments(readFileSync(join(CATALOGS, path), "utf8"));
}

/** What this release installs. Each folder here is a catalog, but for the one that they share. */
export function thisRelease(): Release {
  const folders = readdirSync(CATALOGS, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const catalogs = folders.map(({ name }) => {
    const files = readdirSync(join(CATALOGS, name)).filter((file) => file.endsWith(".yaml"));
    return [name, files.toSorted().flatMap((file) => documentsOf(`${name}/${file}`).filter(isKubeObject))] as const;
  });
  return {
    services: catalogs.find(([name]) => name === SERVICES)?.[1] ?? [],
    version: VERSION,
    crds: customResourceDefinitions(),
    images: stringMap.parse(documentsOf("images.yaml")[0]),
    catalogs: new Map(catalogs.filter(([name]) => name !== SERVICES)),
  };
}
