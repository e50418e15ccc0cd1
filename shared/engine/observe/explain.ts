import { INSTALL_AGAIN } from "../../api/names.ts";
import { isRefusedByRbac } from "../../kubernetes/client/errors.ts";
import { messageOf } from "../../util/errors.ts";

/** An error's message. If RBAC refused a request of a pass, it names the remedy. */
export function explain(error: unknown): string {
  return isRefusedByRbac(error) ? `${error.message}; to grant the functions this, ${INSTALL_AGAIN}` : messageOf(error);
}
