import { getIn, objectsIn, textOf } from "../util/json.ts";
import { SEARCH_LIMITS, type Allowance } from "./limits.ts";
import { isCredentialName } from "./telling-names.ts";

/** Stands for the address of the pod's node, which is known only once it runs. */
export const NODE = "<node>";
/** Stands for a value from a Secret. It is still written as a variable, since it may complete a name. */
export const FROM_SECRET = "${<secret>}";

const VARIABLE = /\$[({](\w+)[)}]|\$(\w+)/g;

/** A container's variables, as far as its manifest says what they are. */
export class Variables {
  readonly #values = new Map<string, string>();
  readonly #allowance: Allowance;

  constructor(env: unknown, namespace: string, allowance: Allowance) {
    this.#allowance = allowance;
    for (const { name, value, valueFrom } of objectsIn(env)) {
      const known =
        typeof value === "string" ? this.expand(value) : valueFromElsewhere(textOf(name), valueFrom, namespace);
      if (known !== undefined) this.#values.set(textOf(name), known);
    }
  }

  expand(text: string): string {
    if (!text.includes("$")) return text;
    let [expanded, taken] = ["", 0];
    for (const { 0: whole, 1: inBrackets, 2: bare = "", index } of text.matchAll(VARIABLE)) {
      const value = this.#values.get(inBrackets ?? bare);
      if (value === undefined) continue;
      if (!this.#allowance.spend("expandedCharacters", value.length)) {
        this.#allowance.giveUp(`its variables expand to more than ${SEARCH_LIMITS.expandedCharacters} characters`);
        break;
      }
      expanded += text.slice(taken, index) + value;
      taken = index + whole.length;
    }
    return expanded + text.slice(taken);
  }
}

function valueFromElsewhere(name: string, valueFrom: unknown, namespace: string): string | undefined {
  if (getIn(valueFrom, ["secretKeyRef"])) return isCredentialName(name) ? undefined : FROM_SECRET;
  const field = textOf(getIn(valueFrom, ["fieldRef", "fieldPath"]));
  if (field === "metadata.namespace") return namespace || undefined;
  return /^(status\.hostIPs?|spec\.nodeName)$/.test(field) ? NODE : undefined;
}
