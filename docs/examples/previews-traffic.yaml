apiVersion: housekeeper.dev/v1alpha1
kind: SleepPolicy
metadata: { name: previews }
spec:
  namespaceSelector: { matchLabels: { env: preview } }
  applications:
    unchangedFor: 3d
    traffic:
      counter: traefik_service_requests_total{service=~"${namespace}-.*"}
      alive: traefik_config_reloads_total
