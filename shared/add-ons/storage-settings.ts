/** The settings that say whether an add-on keeps data, and where. They stand in flags, variables and files alike. */

/** By name, in lower case with dashes: each value that it is given, in order. */
export type StorageSettings = Record<string, string[]>;

const NAMES = [
  // Redis and its kin, with Bitnami's variables, and Dragonfly.
  "appendonly|save|maxmemory-policy|dir|(?:redis|valkey|keydb)_(?:aof_enabled|rdb_policy_disabled)|cache_mode|dbfilename",
  // Keycloak, with Bitnami's variables and those from before release 17.
  "(?:kc_)?db(?:[-_]url(?:[-_]host)?)?|db_(?:vendor|addr)|keycloak_database_(?:vendor|host)",
].join("|");
const NAME = new RegExp(`^(?:${NAMES})$`, "i");
const VALUE = String.raw`(?:[ \t]{1,50}|=)(?!--)(\S{0,300})`;
/** Dex names its SQLite file in YAML. */
const SETTING = new RegExp(
  String.raw`(?:^[ \t]{0,50}|--)(${NAMES})(?:${VALUE}|(?=\s|$))|\btype: ["']?(sqlite3)["']?(?:\s{1,50}config:\s{1,50}file: (\S{1,300}))?`,
  "gm",
);
const MAX_VALUES = 10;
/** Is no safe value of any setting. */
const TOO_MANY = "…";

/** `nameOf` gives what the text is called, in case it is itself the value of a setting. */
export function noteStorageSettings(settings: StorageSettings, text: string, nameOf?: () => string): void {
  const name = text.length <= 300 ? nameOf?.() : undefined;
  if (name && NAME.test(name)) note(settings, name, text);
  for (const [, setting, value = "", sqlite, file = ""] of text.matchAll(SETTING))
    note(settings, setting ?? sqlite ?? "", setting ? value : file);
}

function note(settings: StorageSettings, given: string, text: string): void {
  const name = given
    .toLowerCase()
    .replaceAll("_", "-")
    .replace(/^(redis|valkey|keydb|kc)-/, "");
  const values = (settings[name] ??= []);
  if (values.at(-1) === TOO_MANY) return;
  const bare = text.replace(/["'\\]/g, "").trim();
  // Only a directory, a file or a single word is kept, since a database's URL may hold its password.
  const value = /^[\w./-]*$/.test(bare) ? bare : "?";
  if (values.at(-1) !== value) values.push(values.length < MAX_VALUES ? structuredClone(value) : TOO_MANY);
}
