# The manifests are in ../services. These are the places where Kong names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: valkey
spec:
  neededWhen:
    # Any plugin counts that selects Redis in one of the usual ways, and names ours.
    - object:
        <<:
          &plugin {
            apiVersion: configuration.konghq.com/v1,
            kind: KongPlugin,
            plural: kongplugins,
            unless: { disabled: true },
          }
        where:
          &host [
            &usesRedis { path: config, oneOf: [{ policy: redis }, { strategy: redis }, { session_storage: redis }] },
            { path: config.redis.host, pointsAt: gateway-services/valkey },
          ]
    - object:
        <<:
          &clusterPlugin {
            apiVersion: configuration.konghq.com/v1,
            kind: KongClusterPlugin,
            plural: kongclusterplugins,
            unless: { disabled: true },
          }
        where: *host
    - object:
        <<: *plugin
        where: &olderHost [*usesRedis, { path: config.redis_host, pointsAt: gateway-services/valkey }]
    - object:
        <<: *clusterPlugin
        where: *olderHost
    - object:
        <<: *plugin
        where: &sessionHost [*usesRedis, { path: config.session_redis_host, pointsAt: gateway-services/valkey }]
    - object:
        <<: *clusterPlugin
        where: *sessionHost
    - operation:
        path: x-kong-plugin-rate-limiting.config
        equals: { policy: redis }
        where: &inConfig [{ path: redis.host, pointsAt: gateway-services/valkey }]
    - operation:
        path: x-kong-plugin-rate-limiting.config
        equals: { policy: redis }
        where: &olderInConfig [{ path: redis_host, pointsAt: gateway-services/valkey }]
    - operation:
        path: x-kong-plugin-response-ratelimiting.config
        equals: { policy: redis }
        where: *inConfig
    - operation:
        path: x-kong-plugin-response-ratelimiting.config
        equals: { policy: redis }
        where: *olderInConfig
    - operation:
        path: x-kong-plugin-rate-limiting-advanced.config
        equals: { strategy: redis }
        where: *inConfig
    - operation:
        path: x-kong-plugin-proxy-cache-advanced.config
        equals: { strategy: redis }
        where: *inConfig
    - operation:
        path: x-kong-plugin-openid-connect.config
        equals: { session_storage: redis }
        where: *inConfig
    # decK makes an OIDC plugin from a security scheme.
    - document:
        path: components.securitySchemes.*.x-kong-security-openid-connect.config
        equals: { session_storage: redis }
        where: *inConfig
  # The address may be in a Secret, which is never read.
  unknownWhen:
    - object:
        <<: *plugin
        where:
          &fromSecret [
            &plugins {
              path: plugin,
              oneOf:
                [rate-limiting, response-ratelimiting, rate-limiting-advanced, proxy-cache-advanced, openid-connect],
            },
            { path: configFrom },
          ]
    - object:
        <<: *clusterPlugin
        where: *fromSecret
    - object:
        <<: *plugin
        where:
          &patched [
            *plugins,
            {
              path: configPatches.*.path,
              oneOf:
                ["", /, /redis, /redis/host, /redis_host, /session_redis_host, /policy, /strategy, /session_storage],
            },
          ]
    - object:
        <<: *clusterPlugin
        where: *patched
