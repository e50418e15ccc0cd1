apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: opa
spec:
  # Every gateway refuses requests without it.
  gracePeriod: 24h
  resources:
    # It asks for no credentials, so only the gateways' namespaces may reach it.
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: &name { name: opa, namespace: gateway-services }
      spec:
        podSelector:
          matchLabels: &pods { app.kubernetes.io/name: opa }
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
        replicas: 2
        selector:
          matchLabels: *pods
        template:
          metadata: { labels: *pods }
          spec:
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 1000
              seccompProfile: { type: RuntimeDefault }
            containers:
              - name: opa
                image: ${image:opa}
                args:
                  [
                    run,
                    --server,
                    --addr=0.0.0.0:8181,
                    --skip-version-check,
                    --log-level=error,
                    --watch,
                    --ignore=.*,
                    /policies,
                  ]
                livenessProbe: { httpGet: { path: /health, port: http } }
                readinessProbe: { httpGet: { path: "/health?plugins", port: http } }
                resources:
                  requests: { cpu: 50m, memory: 128Mi }
                  limits: { memory: 512Mi }
                volumeMounts:
                  - { name: policies, mountPath: /policies, readOnly: true }
                ports:
                  - { name: http, containerPort: 8181 }
                securityContext:
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: { drop: [ALL] }
            volumes:
              # Yours to make: each key is a file of Rego or of data.
              - name: policies
                configMap: { name: opa-policies }

    - apiVersion: v1
      kind: Service
      metadata: *name
      spec:
        selector: *pods
        ports:
          - { name: http, port: 8181, targetPort: http }
