import { InputError } from "../util/errors.ts";

/** Where Prometheus is. Only whoever runs a pass says so, so that nothing stored in a cluster can make us call an address. */
export type Target =
  | { url: URL; workspace?: { region: string; id: string } }
  | { namespace: string; service: string; port: string };

const THROUGH_API_SERVER = /^([a-z0-9][-a-z0-9]{0,62})\/([a-z0-9][-a-z0-9]{0,62}):([a-z0-9][-a-z0-9]{0,14})$/;
const AMAZON_HOST = /^aps-workspaces(?:-fips)?\.([a-z0-9-]+)\.(amazonaws\.com(\.cn)?|api\.aws)$/;

/** An error never quotes the text, which may hold a password. */
export function parseTarget(text: string): Target {
  const [, namespace, service, port] = THROUGH_API_SERVER.exec(text) ?? [];
  if (namespace && service && port) return { namespace, service, port };
  const url = /^https?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) throw new InputError("--prometheus takes a URL, or NAMESPACE/SERVICE:PORT");
  if (url.username || url.password || url.search || url.hash)
    throw new InputError("--prometheus takes no user, password or query; give credentials in the environment");
  // Amazon's console shows a workspace's URL with this ending.
  url.pathname = url.pathname.replace(/(\/api\/v1\/query)?\/*$/, "");
  const region = AMAZON_HOST.exec(url.hostname)?.[1];
  if (!region) return { url };
  const id = /^\/workspaces\/(ws-[\w-]+)$/.exec(url.pathname)?.[1];
  if (!id || url.protocol !== "https:")
    throw new InputError("--prometheus takes an Amazon workspace as https://HOST/workspaces/ws-ID");
  return { url, workspace: { region, id } };
}

/** Whether a request to it would leave this machine unencrypted. `URL` writes every IPv4 address as four numbers. */
export function isInClear({ protocol, hostname }: URL): boolean {
  return protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

export function parseLabel(pair: string): [name: string, value: string] {
  const [, name, value = ""] = /^([a-zA-Z_]\w*)=(.*)$/s.exec(pair) ?? [];
  if (!name) throw new InputError("--prometheus-label takes NAME=VALUE, such as cluster=prod");
  return [name, value];
}
