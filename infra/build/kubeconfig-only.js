const KUBE_CONFIG = /@kubernetes[\\/]client-node[\\/]dist[\\/]config\.js$/;

/** What `KubeConfig` imports only for the generated API classes and for its own proxy agents. We use neither. */
const UNUSED_IMPORTS = /^(undici|hpagent|socks|socks-proxy-agent|\.\/gen\/index\.js|\.\/middleware\.js)$/;

/**
 * Leaves them out of a bundle, since every command that reads a kubeconfig would load them. `applyToHTTPSOptions`
 * works for a cluster with no `proxy-url`; `makeApiClient` and `applySecurityAuthentication` do not.
 *
 * @type {import("esbuild").Plugin}
 */
export const kubeconfigOnly = {
  name: "kubeconfig-only",
  setup(build) {
    build.onResolve({ filter: UNUSED_IMPORTS }, ({ path, importer }) =>
      KUBE_CONFIG.test(importer) ? { path, namespace: "left-out" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "left-out" }, () => ({ contents: "module.exports = {};" }));
  },
};
