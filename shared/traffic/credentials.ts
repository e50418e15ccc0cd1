import { readFileSync } from "node:fs";
import type { Access, Connection } from "../kubernetes/client/connection.ts";
import { InputError } from "../util/errors.ts";
import type { Secrets } from "./secrets.ts";
import { isInClear } from "./target.ts";

/** A bearer token that is kept elsewhere, and may be renewed there. */
export interface TokenSource {
  read(): Promise<string>;
  /** The token was refused, so the next `read` must not come from a cache. */
  forget(): void;
}

export interface CredentialOptions {
  /** Lets credentials go to an http:// address beyond this machine. */
  allowHttp?: boolean;
  /** Stands in for the token of the environment. */
  token?: TokenSource;
}

export const VARIABLE = "HOUSEKEEPER_PROMETHEUS_";

/** From the variable, or from the file that its twin names. A file is read each time, since tokens are renewed. */
export function setting(name: string): string | undefined {
  const file = process.env[`${VARIABLE}${name}_FILE`];
  try {
    return (file ? readFileSync(file, "utf8") : process.env[VARIABLE + name])?.trim() || undefined;
  } catch {
    // Node's message quotes the path, which is the secret itself if someone has mixed up the two variables.
    throw new InputError(`the file that ${VARIABLE}${name}_FILE names cannot be read; check its path and mode`);
  }
}

/** Every credential goes into `secrets` before it is sent. */
export function connectionTo(url: URL, secrets: Secrets, { allowHttp, token: source }: CredentialOptions): Connection {
  const access = async (): Promise<Access> => {
    const token = source ? await source.read() : setting("TOKEN");
    const [user, password = ""] = ["USERNAME", "PASSWORD"].map(setting);
    const pair = user && Buffer.from(`${user}:${password}`).toString("base64");
    // With no password, the user's name is an API key.
    secrets.add(token, pair, password || user);
    const authorization = token ? `Bearer ${token}` : pair && `Basic ${pair}`;
    if (authorization && isInClear(url) && !allowHttp && setting("ALLOW_HTTP") !== "true")
      throw new InputError(
        "its credentials would cross the network in clear; use https://, or --prometheus-allow-http",
      );
    return {
      server: url.href,
      options: { ca: setting("CA"), headers: authorization ? { Authorization: authorization } : {} },
    };
  };
  return { access, invalidate: () => source?.forget() };
}
