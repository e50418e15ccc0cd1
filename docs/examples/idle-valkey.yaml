# An add-on to try things on, in a preview environment. Nothing calls it.
apiVersion: v1
kind: Namespace
metadata: { name: ratelimit, labels: { env: preview } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: valkey, namespace: ratelimit }
spec:
  selector: { matchLabels: { app: valkey } }
  template:
    metadata: { labels: { app: valkey } }
    spec:
      containers:
        - name: valkey
          image: valkey/valkey:9
          args: [--save, ""] # a cache, so a sleep loses no data
          resources: { requests: { cpu: 500m, memory: 1Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: valkey, namespace: ratelimit }
spec: { selector: { app: valkey }, ports: [{ port: 6379 }] }
