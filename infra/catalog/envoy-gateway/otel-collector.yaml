# The manifests are in ../services. These are the places where Envoy Gateway names this service.
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: otel-collector
spec:
  neededWhen:
    - object:
        <<:
          &proxy {
            apiVersion: gateway.envoyproxy.io/v1alpha1,
            kind: EnvoyProxy,
            plural: envoyproxies,
            pointsAt: gateway-services/otel-collector,
          }
        path: spec.telemetry.tracing.provider.backendRefs
    - object:
        <<: *proxy
        path: spec.telemetry.tracing.provider.backendRef
    - object:
        <<: *proxy
        path: spec.telemetry.tracing.provider.host
    - object:
        <<: *proxy
        path: spec.telemetry.metrics.sinks.*.*.backendRefs
    - object:
        <<: *proxy
        path: spec.telemetry.metrics.sinks.*.*.backendRef
    - object:
        <<: *proxy
        path: spec.telemetry.metrics.sinks.*.*.host
    - object:
        <<: *proxy
        path: spec.telemetry.accessLog.settings.*.sinks.*.*.backendRefs
    - object:
        <<: *proxy
        path: spec.telemetry.accessLog.settings.*.sinks.*.*.backendRef
    - object:
        <<: *proxy
        path: spec.telemetry.accessLog.settings.*.sinks.*.*.host
    - object:
        <<: { apiVersion: gateway.envoyproxy.io/v1alpha1, kind: Backend, plural: backends }
        path: spec.endpoints.*.fqdn.hostname
        pointsAt: gateway-services/otel-collector
