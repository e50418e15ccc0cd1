import { CIPHERS, SECRET_FILES, VAULT_REFERENCES } from "./injectors.ts";
import { KNOWN_ADD_ONS } from "./known.ts";
import type { SecretUse } from "./secret-uses.ts";
import { isAddressName, phraseOf } from "./telling-names.ts";
import { FROM_SECRET } from "./variables.ts";

/** Finds the settings whose value is there, but says only where the real one is kept. */

const anyOf = (patterns: readonly RegExp[]): string => patterns.map(({ source }) => source).join("|");
const STORES = ["a vault", "an encrypted value", "a file"];
const HIDDEN = `(?:(?<s0>${anyOf(VAULT_REFERENCES)})|(?<s1>${anyOf(CIPHERS)})|(?<s2>${anyOf(SECRET_FILES)}))`;
const AS_VALUE = new RegExp(String.raw`^(?:\w{1,20}://)?${HIDDEN}`, "i");
const IN_FILE = new RegExp(String.raw`[:=] ?["']?${HIDDEN}|_FILE[:=] ?["']?/`, "gi");
const OPAQUE = /^(\w{1,20}:\/\/)?[A-Za-z0-9+/]{24,}={0,2}$/;
const FLAG = /^--?([\w.-]{1,100})=(.*)$/s;
const KEY_BEFORE = /(?<=([\w.-]{1,60})["']?)/y;

const WORDS = [...new Set(KNOWN_ADD_ONS.flatMap(({ words, protocols = [] }) => [...words, ...protocols]))];
const TELLING = new RegExp(`-(${WORDS.join("|")})`, "g");
const CONTEXT = 120;
/** A file with more hidden values than this is taken for a whole Secret. */
const MAX_PER_FILE = 200;

/** `nameOf` gives what the object calls the text, such as a variable's name. */
export function hiddenValuesIn(text: string, nameOf: () => string): SecretUse[] {
  if (text.includes("\n") || text.length > 2000) return inFile(text);
  const [, flag, value = text] = FLAG.exec(text) ?? [];
  const mayBeHidden = storeOf(AS_VALUE.exec(value)) ?? otherStoreOf(value);
  if (!mayBeHidden && !value.startsWith("/")) return inFile(text);
  const name = flag ?? nameOf();
  const store = mayBeHidden ?? (/file$/i.test(name) ? "a file" : undefined);
  // The path in a vault often tells more than the name does.
  const told = store === STORES[0] ? tellingWordsIn(value).filter((word) => !phraseOf(name).includes(word)) : [];
  const isTelling = store && (isAddressName(name) || tellingWordsIn(name).length + told.length > 0);
  return isTelling ? [{ secret: "", key: structuredClone([...told, name].join(" ")), store }] : [];
}

function storeOf(match: RegExpExecArray | null): string | undefined {
  return match ? STORES.find((_, index) => match.groups?.[`s${index}`] !== undefined) : undefined;
}

function otherStoreOf(value: string): string | undefined {
  if (value.includes(FROM_SECRET)) return "a Secret";
  return !value.startsWith("/") && OPAQUE.test(value) ? "an encoded value" : undefined;
}

/** The file's own text may be secret, so only a key and the known words around it are kept. */
function inFile(text: string): SecretUse[] {
  const uses: SecretUse[] = [];
  let count = 0;
  for (const match of text.matchAll(IN_FILE)) {
    const store = storeOf(match) ?? "a file";
    if (++count > MAX_PER_FILE) return [...uses, { secret: "", store, isSettings: true }];
    KEY_BEFORE.lastIndex = match.index;
    const key = KEY_BEFORE.exec(text)?.[1] ?? "";
    const own = tellingWordsIn(key);
    if (own.length === 0 && !isAddressName(key)) continue;
    const around = text.slice(Math.max(0, match.index - CONTEXT), match.index + CONTEXT);
    const told = own.length > 0 ? [] : tellingWordsIn(around.slice(0, around.indexOf("\n", CONTEXT) + 1 || undefined));
    uses.push({ secret: "", key: structuredClone([...told, key].join(" ")), store });
  }
  return uses;
}

function tellingWordsIn(text: string): string[] {
  return [...new Set([...phraseOf(text).matchAll(TELLING)].map(([, word = ""]) => word))];
}
