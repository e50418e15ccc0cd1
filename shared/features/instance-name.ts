import type { Need, Subject } from "../api/report.ts";
import { kindRef, refKey } from "../kubernetes/objects/object.ts";
import { digest } from "../util/json.ts";
import type { FeatureSpec } from "../api/feature-service.ts";
import { NAMESPACES } from "../kubernetes/objects/resources.ts";

const READABLE_LENGTH = 24;
const DIGEST_LENGTH = 16;

/** Matches any object name that contains an instance name. */
export const HOLDS_INSTANCE_NAME = new RegExp(`-[0-9a-z]{${DIGEST_LENGTH}}`);

export function sourceKey({ source, key }: Pick<Need, "source" | "key">): string {
  return `${"kind" in source ? refKey(source) : source.file}\0${key ?? ""}`;
}

/**
 * A name valid for any kind, of at most 41 characters. It ends in 80 bits of a digest of the source's whole
 * identity, since joining and shortening names would let `a-b/c` and `a/b-c` collide. Stored: never change it.
 */
export function instanceName(feature: string, definition: Pick<Need, "source" | "key">): string {
  const unique = BigInt(`0x${digest([feature, sourceKey(definition)], 20)}`).toString(36);
  return `${readablePart(definition.source)}-${unique.padStart(DIGEST_LENGTH, "0")}`;
}

/** What an asker's instance stands for: its definition, or its namespace. Undefined if it can have none. */
export function instanceSourceOf(
  spec: FeatureSpec,
  { source, key }: Pick<Need, "source" | "key">,
): Pick<Need, "source" | "key"> | undefined {
  if (!spec.perNamespace) return spec.perDefinition ? { source, key } : undefined;
  // A plain file is previewed as kubectl would apply it.
  const name = "kind" in source ? source.namespace : "default";
  return name ? { source: { ...kindRef(NAMESPACES), name } } : undefined;
}

/** Whether an instance's name could have been made for some definition in this source. */
export function mayBeInstanceOf(name: string, source: Subject): boolean {
  return name.slice(0, -DIGEST_LENGTH - 1) === readablePart(source);
}

function readablePart(source: Subject): string {
  const name = "kind" in source ? source.name : (source.file.split(/[\\/]/).at(-1) ?? "");
  return name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^(?![a-z])-?/, "d-")
    .slice(0, READABLE_LENGTH)
    .replace(/-$/, "");
}
