/** Given a Service's name in a lower-cased text, this reads from what stands around it whether it is an address. */

export const ANY_NAMESPACE = "*";
/** A variable stands for it. That means the holder's own namespace if that has such a Service, and otherwise any. */
export const VARIABLE_NAMESPACE = "$";

export interface Spelling {
  /** It is "" for a bare name. It need not be a namespace that exists. */
  namespace: string;
  /** Set if nothing but its place makes it an address: it has no scheme, port or domain. */
  isLoneWord: boolean;
}

/** Nothing further back than this is looked at, so that the time stays linear in the text. */
const LOOK_BACK = 300;

const DOMAIN = /(\.[\w-]{1,64}){0,3}/y;
/** Kubernetes' own domains, and those of meshes. */
const AFTER_NAMESPACE = new Set([undefined, "svc", "cluster", "global", "mesh", "traefik", "maesh"]);
const CONSUL_DOMAIN = /^\.(service|virtual|connect)(\.[\w-]+)?\.consul/;
const VARIABLE_DOMAIN = /\.[$({%<]/y;
/** A number that is no image tag, or a variable that stands for one. */
const PORT = /:(\d+(?![\w-]|\.\w)|[$({%<])/y;
const ENDS_A_KEY = /["']?:(\s|$)|["']\s*:/y;
const ENDS_A_DOTTED_KEY = /:(\s|$)|["']:/y;
const VARIABLE = /[$({%<]/y;
const IS_ASSIGNED = /["']?[ \t]*=(?!=)/y;
/** In `cache:6379/0?user=a@b`, the name is a host although an `@` follows. */
const BEFORE_USER_ENDS = /(:(?!\d+[/?;|])[^\s@,"']{0,200})?@/y;
const POD_OR_SRV_LABEL = /(?<=(-\d+|_tcp|_udp|[)}*]|[$%]\w+)\.)/y;
const API_PROXY = /(?<=namespaces\/([\w-]+)\/services\/(?:https?:)?)/y;
const NAMESPACE_FIRST = /(?<=(?<![\w./-])([\w-]+)\/)/y;
const IMAGE_OR_PATH = /\/|:(\d(?!\d)|v?\d+[-.]|latest)/y;
/** The values of these keys are the names of parts of a program, as in a collector's `receivers: [otlp, jaeger]`. */
const NAMES_COMPONENTS = /(?<![\w-])(receivers|exporters|processors|extensions|connectors|job_name|image)["']?\s*$/;
const LEADS_TO_VALUE = /^\s*(\[[^\]]*|(-\s+\S+\s+)*(-\s+)?["']?)$/;

export function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function explicit(namespace: string | undefined): Spelling | undefined {
  return namespace === undefined ? undefined : { namespace, isLoneWord: false };
}

/** Undefined if the name is no address here. */
export function spellingAt(text: string, start: number, end: number): Spelling | undefined {
  const [last, first] = [text[start - 1], text[end]];
  if (first === ".") {
    const domain = matchAt(DOMAIN, text, end)?.[0] ?? "";
    const [, namespace, next] = domain.split(".");
    const after = end + domain.length;
    // A key names a setting, unless it is a whole host name. With a space before its colon, it may be a ternary's value.
    if (next !== "svc" && matchAt(ENDS_A_DOTTED_KEY, text, after)) return undefined;
    if (!next && domain.endsWith("-") && matchAt(VARIABLE, text, after)) return explicit(VARIABLE_NAMESPACE);
    if (CONSUL_DOMAIN.test(domain)) return explicit(ANY_NAMESPACE);
    if (domain) return AFTER_NAMESPACE.has(next) ? explicit(namespace) : undefined;
    if (matchAt(VARIABLE_DOMAIN, text, end)) return explicit(VARIABLE_NAMESPACE);
  } else if (matchAt(ENDS_A_KEY, text, end)) return undefined;

  const proxied = last === "/" || last === ":" ? matchAt(API_PROXY, text, start)?.[1] : undefined;
  if (proxied) return explicit(proxied);
  if (text.startsWith("://", end) || matchAt(BEFORE_USER_ENDS, text, end)) return undefined;
  if (last === ".") return matchAt(POD_OR_SRV_LABEL, text, start) ? explicit("") : undefined;
  if (last === "@" || (last === "/" && text[start - 2] === "/")) return explicit("");
  // `acme/cache:9` is an image, and `shop/cache:6379` a Service.
  if (last === "/")
    return matchAt(IMAGE_OR_PATH, text, end) ? undefined : explicit(matchAt(NAMESPACE_FIRST, text, start)?.[1]);
  if (last === "$" || (last === "{" && text[start - 2] === "$")) return undefined;
  if (matchAt(PORT, text, end)) return explicit("");
  return isValue(text, start, end) ? { namespace: "", isLoneWord: true } : undefined;
}

/** Whether a word with nothing to mark it as a host is at least a value, and not a key, a comment or a component's name. */
function isValue(text: string, start: number, end: number): boolean {
  const next = text[end];
  if (next === ":" || next === "/" || matchAt(IS_ASSIGNED, text, end)) return false;
  const before = text.slice(Math.max(0, start - LOOK_BACK), start);
  const lineStart = before.lastIndexOf("\n") + 1;
  const line = before.slice(lineStart).trimStart();
  const isHeading = (line === "[" && text.startsWith("]\n", end)) || (line === "" && text.startsWith(" {", end));
  const isWholeLine = lineStart > 0 || start <= LOOK_BACK;
  if ((isWholeLine && (isHeading || line.startsWith("#"))) || (line.endsWith("<") && next === ">")) return false;
  const colon = before.lastIndexOf(":");
  const isComponent =
    colon >= 0 &&
    NAMES_COMPONENTS.test(before.slice(Math.max(0, colon - 20), colon)) &&
    LEADS_TO_VALUE.test(before.slice(colon + 1));
  return !isComponent;
}
