import { FUNCTIONS_USER, INSTALL_AGAIN, POD_ACCOUNT, SYSTEM_NAMESPACE, VIEWER_ROLE } from "../api/names.ts";
import { isRefusedByRbac } from "../kubernetes/client/errors.ts";
import { messageOf } from "../util/errors.ts";
import { bare } from "../util/message.ts";

/** An error's message. If RBAC refused a request of a pass, it names the remedy for whoever was refused. */
export function explain(error: unknown): string {
  return isRefusedByRbac(error) ? `${error.message}; ${remedyFor(error.message)}` : messageOf(error);
}

/** An administrator takes these steps, so they do not get the flags of whoever was refused. */
function remedyFor(refusal: string): string {
  const [, user, verb = ""] = /User "(.*)" cannot (\w+) /.exec(refusal) ?? [];
  if (user === FUNCTIONS_USER) return `to grant the functions this, ${bare(INSTALL_AGAIN)}`;
  if (user === `system:serviceaccount:${SYSTEM_NAMESPACE}:${POD_ACCOUNT}`)
    return `to grant the pod this, upgrade its Helm release or ${bare(INSTALL_AGAIN)}`;
  return ["get", "list", "watch"].includes(verb)
    ? `ask an administrator for this right, or for the ClusterRole ${VIEWER_ROLE}`
    : "this takes an administrator's rights";
}
