# The manifests are in ../services. These are the places where Kong names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: opa
spec:
  neededWhen:
    - object:
        <<:
          &plugin {
            apiVersion: configuration.konghq.com/v1,
            kind: KongPlugin,
            plural: kongplugins,
            unless: { disabled: true },
          }
        where: &host [{ path: config.opa_host, pointsAt: gateway-services/opa }]
    - object:
        <<:
          &clusterPlugin {
            apiVersion: configuration.konghq.com/v1,
            kind: KongClusterPlugin,
            plural: kongclusterplugins,
            unless: { disabled: true },
          }
        where: *host
    - operation:
        path: x-kong-plugin-opa.config.opa_host
        pointsAt: gateway-services/opa
  # The address may be in a Secret, which is never read.
  unknownWhen:
    - object:
        <<: *plugin
        where: &fromSecret [&plugins { path: plugin, oneOf: [opa] }, { path: configFrom }]
    - object:
        <<: *clusterPlugin
        where: *fromSecret
    - object:
        <<: *plugin
        where: &patched [*plugins, { path: configPatches.*.path, oneOf: ["", /, /opa_host] }]
    - object:
        <<: *clusterPlugin
        where: *patched
