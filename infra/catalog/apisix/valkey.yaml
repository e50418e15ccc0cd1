# The manifests are in ../services. These are the places where APISIX names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: valkey
spec:
  neededWhen:
    # Not `redis-cluster` or `redis-sentinel`, which need more than one pod.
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
            &limit [
              { path: config, equals: { policy: redis }, unless: { _meta: { disable: true } } },
              { path: config.redis_host, pointsAt: gateway-services/valkey },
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
          where: *limit,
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
          where: *limit,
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
          where: *limit,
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
          where: *limit,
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
          where: *limit,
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
          where: *limit,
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
          where: *limit,
        }
    - object:
        {
          <<: *http,
          where:
            &session [
              { path: config, equals: { session: { storage: redis } }, unless: { _meta: { disable: true } } },
              { path: config.session.redis.host, pointsAt: gateway-services/valkey },
            ],
        }
    - object: { <<: *stream, where: *session }
    - object: { <<: *pluginConfig, where: *session }
    - object: { <<: *globalRule, where: *session }
    - object: { <<: *consumer, where: *session }
    - object: { <<: *newPluginConfig, where: *session }
    - object: { <<: *newConsumer, where: *session }
    - object: { <<: *gatewayProxy, where: *session }
    - operation:
        path: x-adc-plugins.*
        equals: { policy: redis }
        where: [{ path: redis_host, pointsAt: gateway-services/valkey }]
    - operation:
        path: x-adc-plugins.openid-connect
        equals: { session: { storage: redis } }
        where: [{ path: session.redis.host, pointsAt: gateway-services/valkey }]
  # A Secret can override any key, and is never read.
  unknownWhen:
    - object:
        {
          <<: *http,
          where: &fromSecret [{ path: name, oneOf: [limit-count, limit-req, limit-conn] }, { path: secretRef }],
        }
    - object: { <<: *stream, where: *fromSecret }
    - object: { <<: *pluginConfig, where: *fromSecret }
    - object: { <<: *globalRule, where: *fromSecret }
    - object: { <<: *consumer, where: *fromSecret }
    - object:
        { <<: *http, where: &sessionFromSecret [{ path: config.session.storage, equals: redis }, { path: secretRef }] }
    - object: { <<: *stream, where: *sessionFromSecret }
    - object: { <<: *pluginConfig, where: *sessionFromSecret }
    - object: { <<: *globalRule, where: *sessionFromSecret }
    - object: { <<: *consumer, where: *sessionFromSecret }
