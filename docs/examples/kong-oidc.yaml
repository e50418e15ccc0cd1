# yaml-language-server: $schema=../../schemas/featureservice.json
apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: oidc-sessions
spec:
  neededWhen:
    - operation: { path: x-kong-plugin-oidc }
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: { name: oidc-sessions, namespace: kong }
      spec:
        selector: { matchLabels: { app: oidc-sessions } }
        template:
          metadata: { labels: { app: oidc-sessions } }
          spec:
            containers:
              - name: valkey
                image: valkey/valkey:8
                resources: { requests: { cpu: 100m, memory: 128Mi } }
    - apiVersion: v1
      kind: Service
      metadata: { name: oidc-sessions, namespace: kong }
      spec:
        selector: { app: oidc-sessions }
        ports: [{ name: valkey, port: 6379 }]
