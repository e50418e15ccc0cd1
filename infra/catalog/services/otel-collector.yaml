apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: otel-collector
spec:
  # Requests pass without it, but Envoy Gateway does not accept a Gateway that names a missing Service.
  gracePeriod: 1h
  resources:
    # It asks for no credentials, so only the gateways' namespaces may reach it.
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: &name { name: otel-collector, namespace: gateway-services }
      spec:
        podSelector:
          matchLabels: &pods { app.kubernetes.io/name: otel-collector }
        ingress:
          - from:
              - namespaceSelector: { matchLabels: { housekeeper.dev/gateway: "true" } }
              - namespaceSelector:
                  matchExpressions:
                    - key: kubernetes.io/metadata.name
                      operator: In
                      values: [envoy-gateway-system, kong, apisix, ingress-apisix, traefik]

    - apiVersion: v1
      kind: ConfigMap
      metadata: *name
      data:
        collector.yaml: |
          receivers:
            otlp:
              protocols:
                grpc: { endpoint: "0.0.0.0:4317" }
                http: { endpoint: "0.0.0.0:4318" }
            zipkin: { endpoint: "0.0.0.0:9411" }
          processors:
            memory_limiter: { check_interval: 5s, limit_percentage: 80, spike_limit_percentage: 25 }
            batch: {}
          exporters:
            otlp_http: { endpoint: "${env:DESTINATION}" }
          extensions:
            health_check: { endpoint: "0.0.0.0:13133" }
          service:
            extensions: [health_check]
            pipelines:
              traces: { receivers: [otlp, zipkin], processors: [memory_limiter, batch], exporters: [otlp_http] }
              metrics: { receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_http] }
              logs: { receivers: [otlp], processors: [memory_limiter, batch], exporters: [otlp_http] }

    - apiVersion: apps/v1
      kind: Deployment
      metadata: *name
      spec:
        replicas: 1
        selector:
          matchLabels: *pods
        template:
          metadata: { labels: *pods }
          spec:
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 10001
              seccompProfile: { type: RuntimeDefault }
            containers:
              - name: otel-collector
                image: ${image:otel-collector}
                args: [--config=/config/collector.yaml]
                env:
                  # The ConfigMap is yours to make.
                  - name: DESTINATION
                    valueFrom: { configMapKeyRef: { name: otel-collector-destination, key: endpoint } }
                livenessProbe: &probe { httpGet: { path: /, port: health } }
                readinessProbe: *probe
                resources:
                  requests: { cpu: 50m, memory: 256Mi }
                  limits: { memory: 512Mi }
                volumeMounts:
                  - { name: config, mountPath: /config, readOnly: true }
                ports:
                  - { name: otlp-grpc, containerPort: 4317 }
                  - { name: otlp-http, containerPort: 4318 }
                  - { name: zipkin, containerPort: 9411 }
                  - { name: health, containerPort: 13133 }
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: { drop: [ALL] }
            volumes:
              - name: config
                configMap: { name: otel-collector }

    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        selector: *pods
        ports:
          - { name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: kubernetes.io/h2c }
          - { name: otlp-http, port: 4318, targetPort: otlp-http }
          - { name: zipkin, port: 9411, targetPort: zipkin }
