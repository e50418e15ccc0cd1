{{- $chosen := include "housekeeper.chosen" . | fromJson }}
{{- $groups := .Values.apiGroups | default list }}
{{- range .Capabilities.APIVersions }}
{{- /* An entry is a version or a group, and what follows it. A version alone is the core group, which has Secrets. */}}
{{- $first := first (splitList "/" .) }}
{{- if not (regexMatch "^(v[0-9]+|__internal)?$" $first) }}{{ $groups = append $groups $first }}{{ end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "housekeeper.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- $everyGroup := dict "apiGroups" ($groups | uniq | sortAlpha) "resources" (list "*") "verbs" (list "list" "watch") }}
{{- $_ := set $chosen.rules "" (append (get $chosen.rules "") $everyGroup) }}
{{- range $namespace, $own := $chosen.rules }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: housekeeper-pod
  {{- with $namespace }}
  namespace: {{ . }}
  {{- end }}
  labels:
    {{- include "housekeeper.labels" $ | nindent 4 }}
rules:
  {{- uniq $own | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: housekeeper-pod
  {{- with $namespace }}
  namespace: {{ . }}
  {{- end }}
  labels:
    {{- include "housekeeper.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: housekeeper-pod
subjects:
  - kind: ServiceAccount
    name: housekeeper
    namespace: housekeeper-system
{{- end }}
---
# Kubernetes adds this to the built-in role `view`, so that each team can read its own report.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: housekeeper-pod-view-reports
  labels:
    {{- include "housekeeper.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [housekeeper.dev]
    resources: [servicereports]
    verbs: [get, list, watch]
{{- $confinements := (.Files.Get "generated/rules.json" | mustFromJson).confinements }}
{{- $first := dict "argocd.argoproj.io/sync-wave" "-1" }}
{{- range $chosen.confined }}
{{- range get $confinements . }}
---
{{ merge . (dict "metadata" (dict "labels" (include "housekeeper.labels" $ | fromYaml) "annotations" $first)) | toYaml }}
{{- end }}
{{- end }}
