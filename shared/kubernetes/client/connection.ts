import type { RequestOptions } from "node:https";

/** How to reach one API server, right now. */
export interface Access {
  /** The server's URL, which may end in a path. */
  server: string;
  /** TLS settings, the `Authorization` header and, behind a proxy, an agent. */
  options: RequestOptions;
}

/** Where access comes from: a kubeconfig, or EKS. */
export interface Connection {
  /** Called for every request, so it caches, and renews whatever has expired. */
  access(): Promise<Access>;
  /** Called after a 401 or a TLS or connection failure: the next `access` must start afresh. */
  invalidate(): void;
}
