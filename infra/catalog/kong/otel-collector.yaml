# The manifests are in ../services. These are the places where Kong names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: otel-collector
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
        where: &traces [{ path: config.traces_endpoint, pointsAt: gateway-services/otel-collector }]
    - object:
        <<:
          &clusterPlugin {
            apiVersion: configuration.konghq.com/v1,
            kind: KongClusterPlugin,
            plural: kongclusterplugins,
            unless: { disabled: true },
          }
        where: *traces
    - object:
        <<: *plugin
        where: &logs [{ path: config.logs_endpoint, pointsAt: gateway-services/otel-collector }]
    - object:
        <<: *clusterPlugin
        where: *logs
    - object:
        <<: *plugin
        where: &older [{ path: config.endpoint, pointsAt: gateway-services/otel-collector }]
    - object:
        <<: *clusterPlugin
        where: *older
    - object:
        <<: *plugin
        where: &zipkin [{ path: config.http_endpoint, pointsAt: gateway-services/otel-collector }]
    - object:
        <<: *clusterPlugin
        where: *zipkin
    - operation:
        path: x-kong-plugin-opentelemetry.config.traces_endpoint
        pointsAt: gateway-services/otel-collector
    - operation:
        path: x-kong-plugin-opentelemetry.config.logs_endpoint
        pointsAt: gateway-services/otel-collector
    - operation:
        path: x-kong-plugin-opentelemetry.config.endpoint
        pointsAt: gateway-services/otel-collector
    - operation:
        path: x-kong-plugin-zipkin.config.http_endpoint
        pointsAt: gateway-services/otel-collector
  # The address may be in a Secret, which is never read.
  unknownWhen:
    - object:
        <<: *plugin
        where: &fromSecret [&plugins { path: plugin, oneOf: [opentelemetry, zipkin] }, { path: configFrom }]
    - object:
        <<: *clusterPlugin
        where: *fromSecret
    - object:
        <<: *plugin
        where:
          &patched [
            *plugins,
            { path: configPatches.*.path, oneOf: ["", /, /traces_endpoint, /logs_endpoint, /endpoint, /http_endpoint] },
          ]
    - object:
        <<: *clusterPlugin
        where: *patched
