import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { BlockList, isIP } from "node:net";
import { checkServerIdentity } from "node:tls";
import type { Connection } from "../../shared/kubernetes/client/connection.ts";
import { memoised } from "../../shared/util/collections.ts";

/** Proxies as kubectl chooses them. Go reads NO_PROXY in its own way, with ranges and subdomains, which no npm package follows. */

function variable(name: string): string | undefined {
  return process.env[name] || process.env[name.toLowerCase()] || undefined;
}

/** The proxy that the environment names for a URL, unless NO_PROXY exempts it. */
export function environmentProxy(
  url: URL,
  variables = [url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY"],
): string | undefined {
  const proxy = variables.map(variable).find(Boolean);
  const exemptions = (variable("NO_PROXY") ?? "").split(",").map((entry) => entry.trim().toLowerCase());
  if (!proxy || exemptions.some((entry) => entry && exempts(entry, url))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

function exempts(entry: string, url: URL): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const [network = "", bits] = entry.split("/");
  if (bits !== undefined) return isInRange(host, network, Number(bits));
  const [, name = entry, port] = (isIP(entry) ? undefined : /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry)) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const suffix = name.replace(/^\*?\./, "");
  return entry === "*" || host.endsWith(`.${suffix}`) || (host === suffix && suffix === name);
}

function isInRange(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || version !== isIP(host) || !(bits >= 0 && bits <= (version === 4 ? 32 : 128))) return false;
  const range = new BlockList();
  const family = version === 4 ? "ipv4" : "ipv6";
  range.addSubnet(network, bits, family);
  return range.check(host, family);
}

export const proxyAgent = memoised(async (proxy: string): Promise<Agent> => {
  const options = { keepAlive: true };
  if (!proxy.startsWith("socks")) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  // Go lets a SOCKS proxy resolve the name, which is what a tunnel to a private endpoint needs.
  return new (await import("socks-proxy-agent")).SocksProxyAgent(proxy.replace(/^socks5:/, "socks5h:"), options);
});

/** A connection that crosses `proxyUrl`, else the environment's proxy. As in kubectl, that is not used for loopback. */
export function throughProxy(connection: Connection, proxyUrl?: string): Connection {
  return {
    async access() {
      const access = await connection.access();
      const url = new URL(access.server);
      const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
      const proxy = proxyUrl ?? (isLoopback ? undefined : environmentProxy(url));
      if (!proxy) return access;
      // The agent forgets a host that is an IP address, and would check the certificate against `localhost`.
      const host = access.options.servername ?? url.hostname.replace(/^\[|\]$/g, "");
      const options: RequestOptions = {
        agent: await proxyAgent(proxy),
        checkServerIdentity: (_, cert) => checkServerIdentity(host, cert),
      };
      return { ...access, options: { ...access.options, ...options } };
    },
    invalidate: () => connection.invalidate(),
  };
}
