# The manifests are in ../services. These are the places where APISIX names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: opa
spec:
  neededWhen:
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
            &opa [
              { path: name, equals: opa },
              { path: config, unless: { _meta: { disable: true } } },
              { path: config.host, pointsAt: gateway-services/opa },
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
          where: *opa,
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
          where: *opa,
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
          where: *opa,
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
          where: *opa,
        }
    - object:
        {
          <<:
            &newPluginConfig {
              apiVersion: apisix.apache.org/v1alpha1,
              kind: PluginConfig,
              plural: pluginconfigs,
              path: spec.plugins.*,
            },
          where: *opa,
        }
    - object:
        {
          <<:
            &newConsumer {
              apiVersion: apisix.apache.org/v1alpha1,
              kind: Consumer,
              plural: consumers,
              path: spec.plugins.*,
            },
          where: *opa,
        }
    - object:
        {
          <<:
            &gatewayProxy {
              apiVersion: apisix.apache.org/v1alpha1,
              kind: GatewayProxy,
              plural: gatewayproxies,
              path: spec.plugins.*,
              equals: { enabled: true },
            },
          where: *opa,
        }
    - object:
        {
          <<: *http,
          where:
            &forwardAuth [
              { path: name, equals: forward-auth },
              { path: config, unless: { _meta: { disable: true } } },
              { path: config.uri, pointsAt: gateway-services/opa },
            ],
        }
    - object: { <<: *stream, where: *forwardAuth }
    - object: { <<: *pluginConfig, where: *forwardAuth }
    - object: { <<: *globalRule, where: *forwardAuth }
    - object: { <<: *consumer, where: *forwardAuth }
    - object: { <<: *newPluginConfig, where: *forwardAuth }
    - object: { <<: *newConsumer, where: *forwardAuth }
    - object: { <<: *gatewayProxy, where: *forwardAuth }
    - operation:
        path: x-adc-plugins.opa
        where: [{ path: host, pointsAt: gateway-services/opa }]
    - operation:
        path: x-adc-plugins.forward-auth
        where: [{ path: uri, pointsAt: gateway-services/opa }]
  # A Secret can override any key, and is never read.
  unknownWhen:
    - object: { <<: *http, where: &fromSecret [{ path: name, oneOf: [opa] }, { path: secretRef }] }
    - object: { <<: *stream, where: *fromSecret }
    - object: { <<: *pluginConfig, where: *fromSecret }
    - object: { <<: *globalRule, where: *fromSecret }
    - object: { <<: *consumer, where: *fromSecret }
