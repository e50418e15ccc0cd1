# The manifests are in ../services. These are the places where APISIX names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: otel-collector
spec:
  neededWhen:
    - object:
        apiVersion: apisix.apache.org/v1alpha1
        kind: GatewayProxy
        plural: gatewayproxies
        path: spec.pluginMetadata.opentelemetry.collector.address
        pointsAt: gateway-services/otel-collector
    - object:
        {
          <<:
            &http {
              apiVersion: apisix.apache.org/v2,
              kind: ApisixRoute,
              plural: apisixroutes,
              path: spec.http.*.plugins.*,
              unless: { enable: false },
            },
          where:
            &zipkin [
              { path: config, unless: { _meta: { disable: true } } },
              { path: config.endpoint, pointsAt: gateway-services/otel-collector },
            ],
        }
    - object:
        {
          <<:
            &stream {
              apiVersion: apisix.apache.org/v2,
              kind: ApisixRoute,
              plural: apisixroutes,
              path: spec.stream.*.plugins.*,
              unless: { enable: false },
            },
          where: *zipkin,
        }
    - object:
        {
          <<:
            &pluginConfig {
              apiVersion: apisix.apache.org/v2,
              kind: ApisixPluginConfig,
              plural: apisixpluginconfigs,
              path: spec.plugins.*,
              unless: { enable: false },
            },
          where: *zipkin,
        }
    - object:
        {
          <<:
            &globalRule {
              apiVersion: apisix.apache.org/v2,
              kind: ApisixGlobalRule,
              plural: apisixglobalrules,
              path: spec.plugins.*,
              unless: { enable: false },
            },
          where: *zipkin,
        }
    - object:
        {
          <<:
            &consumer {
              apiVersion: apisix.apache.org/v2,
              kind: ApisixConsumer,
              plural: apisixconsumers,
              path: spec.plugins.*,
              unless: { enable: false },
            },
          where: *zipkin,
        }
    - object:
        {
          <<:
            { apiVersion: apisix.apache.org/v1alpha1, kind: PluginConfig, plural: pluginconfigs, path: spec.plugins.* },
          where: *zipkin,
        }
    - object:
        {
          <<: { apiVersion: apisix.apache.org/v1alpha1, kind: Consumer, plural: consumers, path: spec.plugins.* },
          where: *zipkin,
        }
    - object:
        {
          <<:
            {
              apiVersion: apisix.apache.org/v1alpha1,
              kind: GatewayProxy,
              plural: gatewayproxies,
              path: spec.plugins.*,
              equals: { enabled: true },
            },
          where: *zipkin,
        }
    - operation:
        path: x-adc-plugins.zipkin
        where: [{ path: endpoint, pointsAt: gateway-services/otel-collector }]
  # A Secret can override any key, and is never read.
  unknownWhen:
    - object: { <<: *http, where: &fromSecret [{ path: name, oneOf: [zipkin] }, { path: secretRef }] }
    - object: { <<: *stream, where: *fromSecret }
    - object: { <<: *pluginConfig, where: *fromSecret }
    - object: { <<: *globalRule, where: *fromSecret }
    - object: { <<: *consumer, where: *fromSecret }
