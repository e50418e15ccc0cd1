apiVersion: housekeeper.dev/v1alpha1
kind: SleepPolicy
metadata: { name: trial }
spec:
  namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: pr-42 } }
  gracePeriod: 10s
  applications: { unchangedFor: 30s } # in earnest: 3d
