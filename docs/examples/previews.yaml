apiVersion: housekeeper.dev/v1alpha1
kind: SleepPolicy
metadata: { name: previews }
spec:
  namespaceSelector: { matchLabels: { env: preview } }
  followCallers: true
  applications: { unchangedFor: 3d }
