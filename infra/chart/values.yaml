image:
  # The release workflow writes its own address here. In a checkout, build infra/image and name your copy.
  repository: housekeeper
  # The chart's version if empty.
  tag: ""
  pullSecrets: []

# Each replica reads the cluster, and one at a time writes.
replicas: 2

# The ready-made features to install, such as [mocking, envoy-gateway]. One that is taken out leaves its services running.
catalogs: []

# An operator's fields for those features, by name, such as mocking: { gracePeriod: 1h }.
features: {}

# More API groups to search for callers. Argo CD tells Helm only of the groups that can be watched.
apiGroups: []

# SleepPolicies by name, such as previews: { namespaceSelector: { matchLabels: { env: preview } } }.
policies: {}

# Housekeeper's settings, such as maxRemovals. While this is empty, the chart leaves their content alone.
settings: {}

# Where to ask about traffic.
prometheus:
  url: ""
  # For a store that several clusters share, such as cluster: prod.
  labels: {}
  # A Secret in housekeeper-system that has a bearer token.
  tokenSecret:
    name: ""
    key: token
  # Send credentials even if the URL is http://, as is sound inside a mesh that encrypts.
  allowHttp: false

# These two need the Prometheus Operator. kube-prometheus-stack wants the label release, with its own release's name.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# Enough for some thousands of workloads. With 6,000 of them, the benchmarks show a peak of two thirds of the limit.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi

serviceAccountAnnotations: {}
podAnnotations: {}
# More variables, such as HOUSEKEEPER_PROMETHEUS_TENANT.
env: []
nodeSelector: {}
tolerations: []
priorityClassName: ""
