{{- /* Helm and Argo CD list the cluster's kinds, and know hooks. `helm template | kubectl apply` would run this at once. */}}
{{- if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}
# It wakes all that sleeps, while the rights to do so are still there. If it fails, nothing is uninstalled.
apiVersion: batch/v1
kind: Job
metadata:
  name: housekeeper-give-back
  namespace: housekeeper-system
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      annotations:
        # A mesh's sidecar would keep the Job from ever finishing.
        sidecar.istio.io/inject: "false"
        linkerd.io/inject: disabled
    spec:
      {{- include "housekeeper.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: give-back
          {{- include "housekeeper.container" . | nindent 10 }}
          args: [uninstall, --for-chart, --yes]
{{- end }}
