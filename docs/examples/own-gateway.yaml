apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata: { name: counters }
spec:
  neededWhen:
    - object:
        apiVersion: gateway.example.com/v1 # your gateway's kind of policy
        kind: RateLimit
        path: spec.redis.url # the field that holds an address
        pointsAt: limits/counters # the Service below, as NAMESPACE/NAME
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: { name: counters, namespace: limits }
      spec:
        selector: { matchLabels: { app: counters } }
        template:
          metadata: { labels: { app: counters } }
          spec: { containers: [{ name: valkey, image: "valkey/valkey:9" }] }
    - apiVersion: v1
      kind: Service
      metadata: { name: counters, namespace: limits }
      spec: { selector: { app: counters }, ports: [{ port: 6379 }] }
