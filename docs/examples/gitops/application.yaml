apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: platform, namespace: argocd }
spec:
  project: default
  destination: { server: "https://kubernetes.default.svc", namespace: default }
  sources:
    - repoURL: &repository https://git.example.com/platform.git
      path: chart
      helm:
        valuesObject:
          image: { repository: registry.example.com/housekeeper }
          catalogs: [mocking]
          policies:
            previews:
              namespaceSelector: { matchLabels: { env: preview } }
              gracePeriod: 2h
              applications: { unchangedFor: 3d }
    - repoURL: *repository
      path: apps
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [RespectIgnoreDifferences=true]
  ignoreDifferences: # or self-healing undoes each sleep
    - group: apps
      kind: Deployment # all but Housekeeper's own
      jqPathExpressions: ['select(.metadata.namespace != "housekeeper-system") | .spec.replicas']
    - { group: apps, kind: StatefulSet, jsonPointers: [/spec/replicas] }
    - { group: batch, kind: CronJob, jsonPointers: [/spec/suspend] }
