import { SEARCH_LIMITS } from "./limits.ts";

/** What the name of a variable, a key or a Secret tells about a value that cannot be seen. */

const words = (list: string): RegExp => new RegExp(`-(${list.replaceAll(" ", "|")})s?-$`);

const KEY_MATERIAL =
  "password passwd token license htpasswd acl ssh tls ssl ca crt cert certificate key pem keystore truststore kubeconfig";
const CREDENTIAL = words(`${KEY_MATERIAL} pass pwd auth user username admin id salt secret credential cred`);
const ONLY_KEY_MATERIAL = words(KEY_MATERIAL);
const ADDRESS = words("url uri host hostname addr address addresse endpoint server dsn node connection string");
const SETTINGS = words("config conf cfg configuration setting env environment propertie ini toml application");
/** These say where a value is kept, and not what it is. */
const PLACE = /(-(files?|path|dir|volume|vol|txt|json|ya?ml|ref|name|b64|base64|\d+)){1,4}-$/;

/** `REDIS_URL` and `redisUrl` are both `-redis-url-`. */
export function phraseOf(name: string): string {
  return `-${name.slice(-SEARCH_LIMITS.nameLength).replace(/([a-z])([A-Z])/g, "$1-$2")}-`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
}

function subjectOf(name: string): string {
  return phraseOf(name).slice(-100).replace(PLACE, "-");
}

export function isAddressName(name: string): boolean {
  return ADDRESS.test(subjectOf(name));
}

/** As in `config.yaml`, `.env` or `APP_SETTINGS`. */
export function isSettingsName(name: string): boolean {
  return SETTINGS.test(subjectOf(name)) || (/\.(ya?ml|json)$/.test(name) && !CREDENTIAL.test(subjectOf(name)));
}

/** The names are those of one value. If any of them says that it is an address or settings, it is no mere credential. */
export function isCredentialName(...names: string[]): boolean {
  const saysMore = (name: string): boolean => isAddressName(name) || isSettingsName(name);
  return names.some((name) => CREDENTIAL.test(subjectOf(name))) && !names.some(saysMore);
}

/** A whole Secret called `auth` or `credentials` often has a host in it too, and one called `tls` does not. */
export function isKeyMaterialName(...names: string[]): boolean {
  return isCredentialName(...names) && names.some((name) => ONLY_KEY_MATERIAL.test(subjectOf(name)));
}
