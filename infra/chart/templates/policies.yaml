{{- range $name, $spec := .Values.policies }}
---
apiVersion: housekeeper.dev/v1alpha1
kind: SleepPolicy
metadata:
  name: {{ $name | quote }}
  labels:
    app.kubernetes.io/managed-by: {{ $.Release.Service }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- /*
Chart 0.3.0 stored its policies as hooks. Helm never deletes a hook, and Helm 3 adopts one without applying its changes.
So one that differs from the values is made anew after the upgrade, and one that has left them is deleted.
*/}}
{{- if and .Release.IsUpgrade (.Capabilities.APIVersions.Has "housekeeper.dev/v1alpha1/SleepPolicy") }}
{{- range (lookup "housekeeper.dev/v1alpha1" "SleepPolicy" "" "").items }}
{{- $wanted := get $.Values.policies .metadata.name }}
{{- $isOldHook := eq (get (.metadata.annotations | default dict) "helm.sh/hook") "post-install,post-upgrade" }}
{{- if and $isOldHook (not (include "housekeeper.isForeign" (list $ .))) (ne (toJson $wanted) (toJson .spec)) }}
{{- $nowhere := dict "matchExpressions" (list (dict "key" "kubernetes.io/metadata.name" "operator" "DoesNotExist")) }}
---
apiVersion: housekeeper.dev/v1alpha1
kind: SleepPolicy
metadata:
  name: {{ .metadata.name | quote }}
  labels:
    app.kubernetes.io/managed-by: {{ $.Release.Service }}
  annotations:
    helm.sh/hook: post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation{{ if not $wanted }},hook-succeeded{{ end }}
    meta.helm.sh/release-name: {{ $.Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ $.Release.Namespace | quote }}
spec:
  {{- toYaml ($wanted | default (dict "namespaceSelector" $nowhere)) | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
