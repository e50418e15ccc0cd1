import { asArray, asObject, isObject, objectsIn, own, textOf, type JsonObject } from "../util/json.ts";
import { INJECTING_ANNOTATIONS, INJECTING_COMMANDS, INJECTING_VARIABLES } from "./injectors.ts";
import { SEARCH_LIMITS, type Allowance } from "./limits.ts";
import { isCredentialName, isKeyMaterialName, isSettingsName } from "./telling-names.ts";

/** Something that an object takes from a Secret, or from another place that cannot be seen. It has names, never a value. */
export interface SecretUse {
  /** "" if it has no name. */
  secret: string;
  /** Unset if it takes all the keys. */
  key?: string;
  /** What the object calls it: the variable, the volume, or the gateway's plugin. */
  as?: string;
  /** Where it is kept, if that is no Secret of Kubernetes. */
  store?: string;
  /** Set if it may hold any of the program's settings, as `envFrom` or a configuration file does. */
  isSettings?: boolean;
  /** Set if it is a whole Secret, mounted as files. */
  isFiles?: boolean;
}

const REFERENCES = new Set(["secretKeyRef", "secretRef", "secret"]);
/** Custom resources have their own, such as `urlSecretRef`, `existingSecret` and KEDA's `secretTargetRef`. */
const NAMED_REFERENCE = /^(?!(imagePull|nodePublish)Secret)(\w{0,60}?)[sS]ecret(Key|Target)?(Refs?|Selector|Name)?$/;
const ANNOTATIONS = Object.entries(INJECTING_ANNOTATIONS);
const COMMAND = new RegExp(String.raw`(?<![\w-])(${Object.keys(INJECTING_COMMANDS).join("|")})(?![\w-])`);

/** `isPlainAddOn` is set for a known add-on that is given no configuration file. A Secret called `auth` is then only that. */
export function secretUsesIn(content: JsonObject, allowance: Allowance, isPlainAddOn = false): SecretUse[] {
  const uses: SecretUse[] = [];
  const add = (use: SecretUse): void => {
    if (!allowance.notesHiddenValue()) return;
    if (isPlainAddOn && use.isFiles) use.isSettings &&= !isCredentialName(...wholeNamesOf(use.secret, use.as));
    if ([use.secret, use.key, use.as].every((name = "") => name.length <= SEARCH_LIMITS.nameLength)) uses.push(use);
    else allowance.giveUp(`it uses a Secret under a name of more than ${SEARCH_LIMITS.nameLength} characters`);
  };
  const visit = (node: unknown, under: string, outer: string | undefined, depth: number): void => {
    if (typeof node !== "object" || !allowance.reaches(depth)) return;
    if (Array.isArray(node)) for (const item of node) visit(item, under, outer, depth + 1);
    // A plugin that is switched off calls nothing.
    if (!isObject(node) || node.disabled === true || node.enable === false) return;
    const name = node.plugin ?? node.prefix ?? node.name;
    // A container's name says nothing about what it takes.
    const as = typeof name === "string" && !node.image ? name : outer;
    injectionsIn(node, under).forEach(add);
    for (const field in node) {
      const value = node[field];
      if (REFERENCES.has(field)) usesOf(value, field, under, as).forEach(add);
      else if (field === "secretProviderClass") add(wholeUse(textOf(value), as));
      else if (field.includes("ecret") && NAMED_REFERENCE.test(field)) namedUsesOf(value, field, under).forEach(add);
      else visit(value, field, as, depth + 1);
    }
  };
  visit(content, "", undefined, 0);
  return uses;
}

function usesOf(reference: unknown, field: string, under: string, as: string | undefined): SecretUse[] {
  // APISIX gives only the name. A text under `secret` may be the secret itself.
  if (typeof reference === "string") return field === "secretRef" ? [{ secret: reference, as }] : [];
  const { name, secretName, key, items } = asObject(reference);
  const secret = textOf(name) || textOf(secretName);
  const keys = [key, ...objectsIn(items).map((item) => item.key)].filter((one) => typeof one === "string");
  const isSettings = (one: string): boolean =>
    items ? !isCredentialName(one) : isSettingsName(one) || (!isCredentialName(one) && isSettingsName(as ?? ""));
  if (keys.length > 0)
    return keys
      .slice(0, SEARCH_LIMITS.hiddenValues + 1)
      .map((one) => ({ secret, key: one, as, isSettings: isSettings(one) }));
  if (under === "envFrom") return [{ secret, as, isSettings: true }];
  return [field === "secret" ? wholeUse(secret, as) : { secret, as }];
}

/** The field's own name and its parent's say what the Secret is for. A text there may be the secret itself. */
function namedUsesOf(value: unknown, field: string, under: string): SecretUse[] {
  const as = `${under.slice(-60)}.${field}`.replace(/secret(Key|Target)?(Refs?|Selector|Name)?$/i, "");
  if (typeof value === "string")
    return under !== "tls" && /Ref$|Name$|^existing/.test(field) ? [{ secret: value, as }] : [];
  return objectsIn([value].flat()).flatMap((one) => usesOf(one, field, under, as));
}

/** Files of unknown content. Most are certificates, and say so in their names. */
function wholeUse(secret: string, as: string | undefined): SecretUse {
  return { secret, as, isFiles: true, isSettings: !isKeyMaterialName(...wholeNamesOf(secret, as)) };
}

/** Nearly every Secret could be called `…-secret`, so that word tells nothing. */
export function wholeNamesOf(secret: string, as = ""): string[] {
  return [withoutHash(secret), as].map((name) => name.replace(/(^|[-_.])secrets?(?=[-_.]|$)/gi, ""));
}

function injectionsIn(node: JsonObject, under: string): SecretUse[] {
  if (under === "annotations") {
    return Object.entries(node).flatMap(([key, value]) => {
      const [prefix = "", store] = ANNOTATIONS.find(([start]) => key.startsWith(start)) ?? [];
      return store && value !== "false" ? { secret: key.slice(prefix.length), store, isSettings: true } : [];
    });
  }
  const line = node.image ? [...asArray(node.command), ...asArray(node.args)].map(textOf).join(" ") : "";
  const store =
    under === "env"
      ? own(INJECTING_VARIABLES, textOf(node.name))
      : own(INJECTING_COMMANDS, COMMAND.exec(line)?.[1] ?? "");
  return store ? [{ secret: "", store, isSettings: true }] : [];
}

/** Kustomize ends a generated name in a digest of the content, so each edit makes a new object. */
export function withoutHash(name: string): string {
  return name.replace(/-([a-z0-9]{10}|[a-z]*\d[a-z0-9]*)$/, "");
}
