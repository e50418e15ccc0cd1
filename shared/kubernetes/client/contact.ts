import { Client } from "./client.ts";
import { hasStatus } from "./errors.ts";
import { messageOf } from "../../util/errors.ts";

/** A silent endpoint would otherwise hold a caller, who has other clusters to see to, for a request's whole time-out. */
const FIRST_CONTACT_MS = 5_000;

/** Why the API server cannot be reached or does not know us. Undefined if it answers. */
export async function whyUnreachable(client: Client, timeoutMs = FIRST_CONTACT_MS): Promise<string | undefined> {
  try {
    await client.with({ timeoutMs }).request({ method: "GET", path: "/version" });
    return undefined;
  } catch (error) {
    return hasStatus(error, 403, 404) ? undefined : messageOf(error);
  }
}
