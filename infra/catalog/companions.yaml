# The services that `housekeeper scan` knows, by the end of their image's repository. A registry or a mirror's prefix
# makes no difference.
companions:
  Redis: [redis, redis-stack, redis-stack-server, redis-sentinel, redis-cluster]
  Valkey: [valkey, valkey-sentinel, valkey-cluster, valkey-bundle]
  Memcached: [memcached]
  OPA: [opa]
  oauth2-proxy: [oauth2-proxy, oauth2_proxy]
  OpenTelemetry collector:
    - opentelemetry-collector
    - opentelemetry-collector-contrib
    - opentelemetry-collector-k8s
    - opentelemetry-collector-otlp
    - aws-otel-collector
  Jaeger: [jaegertracing/all-in-one, jaeger, jaeger-collector, jaeger-query]
  Zipkin: [zipkin, zipkin-slim]
  Tempo: [grafana/tempo]
  Rate limiter: [ratelimit, limitador, gubernator]
  Mock server: [stoplight/prism, wiremock, mockserver, mockoon/cli, microcks-uber]
  API docs: [swagger-ui, swagger-editor, redoc, scalarapi/api-reference]
  flagd: [flagd]
  Kusk API server: [kusk-gateway-api]
  Kusk dashboard: [kusk-gateway-dashboard]
  Kusk developer portal: [kusk-devportal]

# Containers that only assist one of those. With any other container, a workload is somebody's application.
sidecars:
  - redis_exporter
  - redis-exporter
  - memcached-exporter
  - statsd-exporter
  - kube-mgmt
  - kube-rbac-proxy
  - configmap-reload
  - k8s-sidecar
  - tempo-query
  - kusk-gateway-api-websocket
  - istio/proxyv2
  - linkerd/proxy

# The catalogs' features whose `unknownWhen` rules apply to a companion too: the policies that may keep its address in a Secret.
catalogFeatures: { Redis: valkey, Valkey: valkey, OPA: opa, OpenTelemetry collector: otel-collector }

# US dollars a month, from AWS's list prices in us-east-1 at 730 hours: Fargate for a CPU and a GiB of memory, gp3 for a
# GiB of storage, and a Network Load Balancer without its traffic.
prices: { cpu: 29.55, memory: 3.24, storage: 0.08, loadBalancer: 16.43 }
