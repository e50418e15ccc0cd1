{{- $rules := .Files.Get "generated/rules.yaml" | fromYaml }}
{{- $groups := list }}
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
{{- range $kind, $own := dict "ClusterRole" (append $rules.cluster $everyGroup) "Role" $rules.namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: housekeeper-pod
  {{- if eq $kind "Role" }}
  namespace: housekeeper-system
  {{- end }}
  labels:
    {{- include "housekeeper.labels" $ | nindent 4 }}
rules:
  {{- toYaml $own | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: housekeeper-pod
  {{- if eq $kind "Role" }}
  namespace: housekeeper-system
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
