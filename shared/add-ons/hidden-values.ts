import { own } from "../util/json.ts";
import { CIPHERS, INJECTING_VARIABLES, SECRET_FILES, VAULT_REFERENCES } from "./injectors.ts";
import { KNOWN_ADD_ONS } from "../api/known-add-ons.ts";
import type { SecretUse } from "./secret-uses.ts";
import { isAddressName, isCredentialName, phraseOf } from "./telling-names.ts";
import { FROM_SECRET } from "./variables.ts";

/** Finds the settings whose value is there, but says only where the real one is kept. */

const anyOf = (patterns: readonly RegExp[]): string => patterns.map(({ source }) => source).join("|");
const [VAULT, CIPHER, FILE, ENCODING] = ["a vault", "an encrypted value", "a file", "an encoded value"];
const HIDDEN = `(?:(?<vault>${anyOf(VAULT_REFERENCES)})|(?<cipher>${anyOf(CIPHERS)})|${anyOf(SECRET_FILES)})`;
/** As the whole value, as the host of a URL, or in braces anywhere. */
const IN_VALUE = new RegExp(String.raw`(?:^|://|@|(?=\$\{))${HIDDEN}`, "i");
const PATH_UNDER_FILE = String.raw`/(?<=file["']? ?[:=] ?["']?/)`;
const IN_FILE = new RegExp(String.raw`(?<=[\w"' ])[:=] ?["']?(?:${HIDDEN}|\$\((?:cat |<)|${PATH_UNDER_FILE})`, "gi");
const SOURCES_A_FILE = new RegExp(String.raw`(?:^|[\s;&])(?:\.|source) (?:${anyOf(SECRET_FILES)})`);
const PATH = /^(\/|\.\/|file:|\$[({]\w+[)}]\/)/;
const NAMES_A_FILE = /^file_|(file|path)$/i;
const OPAQUE = /^(\w{1,20}:\/\/)?[A-Za-z0-9+/]{24,}={0,2}$/;
/** Most of an object's texts are such. One is too short to be `OPAQUE`, and each other sort has punctuation. */
const PLAIN_WORD = /^[\w-]{0,23}$/;
const FLAG = /^--?([\w.-]{1,100})=(.*)$/s;
const KEY_BEFORE = /(?<=([\w.-]{1,60})["']? ?)/y;

const wordsOf = (field: "words" | "protocols"): RegExp =>
  new RegExp(`-(${[...new Set(KNOWN_ADD_ONS.flatMap((addOn) => addOn[field] ?? []))].join("|")})`, "g");
const [ADD_ON_WORDS, PROTOCOL_WORDS] = [wordsOf("words"), wordsOf("protocols")];
const CONTEXT = 120;

/** `nameOf` gives what the object calls the text, such as a variable's name. */
export function* hiddenValuesIn(text: string, nameOf: () => string): Generator<SecretUse> {
  if (PLAIN_WORD.test(text)) return;
  if (SOURCES_A_FILE.test(text)) yield { secret: "", store: FILE, isSettings: true };
  const use = text.length <= 2000 && !text.includes("\n") ? asOneValue(text, nameOf) : undefined;
  if (use) yield use;
  else yield* inFile(text);
}

function asOneValue(text: string, nameOf: () => string): SecretUse | undefined {
  const [, flag, value = text] = FLAG.exec(text) ?? [];
  const match = IN_VALUE.exec(value);
  const isPath = PATH.test(value);
  if (!match && !isPath && !value.includes(FROM_SECRET) && !OPAQUE.test(value)) {
    const injector = /[:.]/.test(value) ? own(INJECTING_VARIABLES, nameOf()) : undefined;
    return injector ? { secret: "", store: injector, isSettings: true } : undefined;
  }
  const name = flag ?? nameOf();
  if (isPath && !match && !NAMES_A_FILE.test(name) && !value.startsWith("file:")) return undefined;
  const store = match ? storeOf(match) : isPath ? FILE : value.includes(FROM_SECRET) ? "a Secret" : ENCODING;
  // A path or a digest is common, and hides an address only under a name that says so.
  const isTelling = isAddressName(name) || (!/path$/i.test(name) && found(ADD_ON_WORDS, name).length > 0);
  if ((store === FILE || store === ENCODING) && !isTelling) return undefined;
  // The path in a vault often tells more than the name does.
  const told = store === VAULT ? tellingWordsIn(value).filter((word) => !phraseOf(name).includes(word)) : [];
  return { secret: "", key: structuredClone([...told, name].join(" ")), store };
}

function storeOf({ groups = {} }: RegExpExecArray): string {
  return groups.vault ? VAULT : groups.cipher ? CIPHER : FILE;
}

/** A file's text may be secret, so each value is named only in words that we know. */
function* inFile(text: string): Generator<SecretUse> {
  for (const match of text.matchAll(IN_FILE)) {
    KEY_BEFORE.lastIndex = match.index;
    const key = KEY_BEFORE.exec(text)?.[1] ?? "";
    const isAddress = isAddressName(key);
    const ownWords = isAddress ? tellingWordsIn(key) : found(ADD_ON_WORDS, key);
    if (ownWords.length === 0 && !isAddress) continue;
    const [before, after] = [
      text.slice(Math.max(0, match.index - CONTEXT), match.index),
      text.slice(match.index, match.index + CONTEXT),
    ];
    const words = ownWords.length > 0 ? ownWords : tellingWordsIn(`${before} ${after.split("\n", 1)[0]}`);
    const sort = isCredentialName(key) ? "password" : "address";
    yield { secret: "", key: structuredClone([...words, sort].join(" ")), store: storeOf(match) };
  }
}

function found(words: RegExp, text: string): string[] {
  return [...phraseOf(text).matchAll(words)].map(([, word = ""]) => word);
}

function tellingWordsIn(text: string): string[] {
  return [...new Set([...found(ADD_ON_WORDS, text), ...found(PROTOCOL_WORDS, text)])];
}
