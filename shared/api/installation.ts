import * as z from "zod";
import type { KubeObject } from "../kubernetes/objects/object.ts";
import { getIn } from "../util/json.ts";
import { stringMap } from "./validation.ts";

export const INSTALLATION_KEY = "install.json";

const installationSchema = z.object({
  /** The release that last ran `install`. */
  version: z.string(),
  catalogs: z.array(z.string()),
  /** The choices made with `--image` and `--registry`. */
  images: stringMap,
  registry: z.string().optional(),
  flagdImage: z.string(),
  /** The features' roles and bindings that `install` has applied, or found already there. */
  rbac: z.array(z.string()),
  /** Whether the right to make aliases was given. It is withheld on a server that has no admission policies to confine it. */
  aliases: z.enum(["granted", "withheld"]).optional(),
});

/** What `install` remembers, and tells the passes. */
export type Installation = z.infer<typeof installationSchema>;

export function readInstallation(configMap: KubeObject | undefined): Installation | undefined {
  try {
    return installationSchema.parse(JSON.parse(String(getIn(configMap, ["data", INSTALLATION_KEY]))));
  } catch {
    return undefined;
  }
}
