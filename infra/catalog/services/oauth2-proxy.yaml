apiVersion: housekeeper.dev/v1alpha1
kind: FeatureService
metadata:
  name: oauth2-proxy
spec:
  # Traefik answers 500 without it.
  gracePeriod: 24h
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: &name { name: oauth2-proxy, namespace: gateway-services }
      spec:
        replicas: 2
        selector:
          matchLabels: &pods { app.kubernetes.io/name: oauth2-proxy }
        template:
          metadata: { labels: *pods }
          spec:
            automountServiceAccountToken: false
            enableServiceLinks: false
            securityContext:
              runAsNonRoot: true
              runAsUser: 65532
              seccompProfile: { type: RuntimeDefault }
            containers:
              - name: oauth2-proxy
                image: ${image:oauth2-proxy}
                args:
                  - --http-address=0.0.0.0:4180
                  - --provider=oidc
                  # Whoever your issuer signs in is let through.
                  - --email-domain=*
                  - --upstream=static://202
                  - --reverse-proxy
                  - --set-xauthrequest
                  - --skip-provider-button
                # The Secret is yours to make.
                env:
                  - name: OAUTH2_PROXY_OIDC_ISSUER_URL
                    valueFrom: { secretKeyRef: { name: oauth2-proxy, key: issuer-url } }
                  - name: OAUTH2_PROXY_CLIENT_ID
                    valueFrom: { secretKeyRef: { name: oauth2-proxy, key: client-id } }
                  - name: OAUTH2_PROXY_CLIENT_SECRET
                    valueFrom: { secretKeyRef: { name: oauth2-proxy, key: client-secret } }
                  - name: OAUTH2_PROXY_COOKIE_SECRET
                    valueFrom: { secretKeyRef: { name: oauth2-proxy, key: cookie-secret } }
                livenessProbe: { httpGet: { path: /ping, port: http } }
                readinessProbe: { httpGet: { path: /ready, port: http } }
                resources:
                  requests: { cpu: 20m, memory: 64Mi }
                  limits: { memory: 256Mi }
                ports:
                  - { name: http, containerPort: 4180 }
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
          - { name: http, port: 4180, targetPort: http }
