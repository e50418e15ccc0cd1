import { KNOWN_STORES } from "../api/known-stores.ts";

/** The settings that say whether an add-on keeps data, and where. They stand in flags, variables and files alike. */

/** By name, in lower case with dashes: each value that it is given, in order. */
export type StorageSettings = Record<string, string[]>;

const NAMES = [
  // Redis and its kin, with Bitnami's variables, and Dragonfly.
  "appendonly|save|maxmemory-policy|dir|(?:redis|valkey|keydb)_(?:aof_enabled|rdb_policy_disabled)|(?:dfly_)?cache_mode|dbfilename",
  // Keycloak, with Bitnami's variables and those from before release 17.
  "(?:kc_)?db(?:[-_]url(?:[-_]host)?)?|db_(?:vendor|addr)|keycloak_database_(?:vendor|host)",
].join("|");
const NAME = new RegExp(`^(?:${NAMES})$`, "i");
const VALUE = String.raw`(?:(?:[ \t]|\\\r?\n){1,50}|=)(?!--)(\S{0,300})`;
const NOT_IN_COMMENT = String.raw`(?<!#[^\n]{0,200})`;
const SETTING = new RegExp(String.raw`(?:^[ \t]{0,50}|--)(${NAMES})(?=[\s=;]|$)${NOT_IN_COMMENT}(?:${VALUE})?`, "gim");
/** Dex's, in YAML or JSON. */
const SQLITE_FILE = /\bfile"?: ?["']?([\w./-]{1,300})/g;
const STORE_NAMES = [...new Set(KNOWN_STORES.flatMap(({ store }) => store?.settings ?? []))]
  .map((name) => name.replaceAll("-", "[-_.]"))
  .join("|");
const STORE_NAME = new RegExp(`^(?:${STORE_NAMES})$`, "i");
/** A store's directory, after a flag, or after a key in any of the formats that stores are configured in. */
const STORE_SETTING = new RegExp(
  String.raw`(?:^[ \t]{0,50}|[ {,]-{1,2}|^-{1,2}|["{,] ?|-c |-E)(${STORE_NAMES})["']?(?: {0,50}[=:] {0,9}| )["']?([/.$][^\s,;"'}]{0,300})${NOT_IN_COMMENT}`,
  "gim",
);
/** Far quicker to rule out than `STORE_SETTING`, which may begin at any space. */
const HAS_STORE_NAME = new RegExp(STORE_NAMES, "i");
const JETSTREAM = /jetstream|(?:^| )--?js\b/i;
const MAX_VALUES = 10;
/** Is no safe value of any setting. */
const TOO_MANY = "…";

/** `name` is what the text is called, in case it is itself the value of a setting. */
export function noteStorageSettings(settings: StorageSettings, text: string, name = ""): void {
  if (NAME.test(name) || STORE_NAME.test(name)) note(settings, name, text);
  if (HAS_STORE_NAME.test(text))
    for (const [, setting = "", value = ""] of text.matchAll(STORE_SETTING)) note(settings, setting, value);
  if (JETSTREAM.test(text) || JETSTREAM.test(name)) settings.jetstream = [""];
  for (const [, setting = "", value = ""] of text.matchAll(SETTING)) note(settings, setting, value);
}

/** It is not known which of a ConfigMap's files a server reads, so one that keeps data must not borrow another's eviction. */
export function noteFile(settings: StorageSettings, text: string, nameOf: () => string): void {
  const own: StorageSettings = {};
  noteStorageSettings(own, text, text.length <= 300 ? nameOf() : "");
  if (own.appendonly?.includes("yes") || own.save?.some(Boolean)) own["maxmemory-policy"] ??= ["noeviction"];
  if (text.includes("sqlite3")) {
    for (const [, file = ""] of text.matchAll(SQLITE_FILE)) note(own, "sqlite3", file);
    own.sqlite3 ??= [""];
  }
  for (const [name, values] of Object.entries(own)) for (const value of values) note(settings, name, value);
}

function note(settings: StorageSettings, given: string, text: string): void {
  const name = given
    .toLowerCase()
    .replace(/[_.]/g, "-")
    .replace(/^(redis|valkey|keydb|kc|dfly)-/, "");
  const values = (settings[name] ??= []);
  if (values.at(-1) === TOO_MANY) return;
  const bare = text
    .slice(0, 300)
    .replace(/["'\\;]/g, "")
    .trim();
  // Only a directory, a file or a single word is kept, since a database's URL may hold its password.
  const value = /^[\w./-]*$/.test(bare) ? bare : bare.includes(":h2:") ? "h2" : "?";
  if (values.at(-1) !== value) values.push(values.length < MAX_VALUES ? structuredClone(value) : TOO_MANY);
}
