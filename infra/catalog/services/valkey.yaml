apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: valkey
spec:
  # Traefik and APISIX answer 500 without it.
  gracePeriod: 24h
  resources:
    # It asks for no credentials, so only the gateways' namespaces may reach it.
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: &name { name: valkey, namespace: gateway-services }
      spec:
        podSelector:
          matchLabels: &pods { app.kubernetes.io/name: valkey }
        ingress:
          - from:
              - namespaceSelector: { matchLabels: { housekeeper.dev/gateway: "true" } }
              - namespaceSelector:
                  matchExpressions:
                    - key: kubernetes.io/metadata.name
                      operator: In
                      values: [envoy-gateway-system, kong, apisix, ingress-apisix, traefik]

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
              runAsUser: 999
              seccompProfile: { type: RuntimeDefault }
            containers:
              - name: valkey
                image: ${image:valkey}
                # Counters and sessions stay in memory only, and the least used go first when it is full.
                command: [valkey-server]
                args:
                  [
                    --port,
                    "6379",
                    --protected-mode,
                    "no",
                    --save,
                    "",
                    --appendonly,
                    "no",
                    --maxmemory,
                    160mb,
                    --maxmemory-policy,
                    allkeys-lru,
                  ]
                livenessProbe: &probe { exec: { command: [valkey-cli, ping] }, timeoutSeconds: 3 }
                readinessProbe: *probe
                resources:
                  requests: { cpu: 50m, memory: 256Mi }
                  limits: { memory: 256Mi }
                ports:
                  - { name: redis, containerPort: 6379 }
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: { drop: [ALL] }

    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        selector: *pods
        ports:
          - { name: redis, port: 6379, targetPort: redis }
