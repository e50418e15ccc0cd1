{{- define "housekeeper.selector" -}}
app.kubernetes.io/name: housekeeper
{{- end }}

{{- define "housekeeper.labels" -}}
{{ include "housekeeper.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
housekeeper.dev/chart: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The name and namespace are fixed, since a cluster has one Housekeeper. */}}
{{- define "housekeeper.metadata" -}}
name: housekeeper
namespace: housekeeper-system
labels:
  {{- include "housekeeper.labels" . | nindent 2 }}
{{- end }}

{{/* For what holds users' policies, settings or counts, and so must outlive the release. */}}
{{- define "housekeeper.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{/* Given the root and the result of a lookup: "true" if the object exists and is not this release's. */}}
{{- define "housekeeper.isForeign" -}}
{{- $release := (first .).Release }}
{{- with (last .) }}
{{- $owner := .metadata.annotations | default dict }}
{{- if or (ne (get $owner "meta.helm.sh/release-name") $release.Name) (ne (get $owner "meta.helm.sh/release-namespace") $release.Namespace) }}true{{ end }}
{{- end }}
{{- end }}

{{/* "true" if Helm can see the cluster. `helm template`, and so Argo CD, cannot. */}}
{{- define "housekeeper.isLive" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}true{{ end }}
{{- end }}

{{/* "true" if the server has admission policies. Without them, the rights that they confine are withheld. */}}
{{- define "housekeeper.canConfine" -}}
{{- $isServed := .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
{{- $listsKinds := .Capabilities.APIVersions.Has "apps/v1/Deployment" }}
{{- if or $isServed (and (not $listsKinds) (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version)) }}true{{ end }}
{{- end }}

{{- define "housekeeper.pod" -}}
serviceAccountName: housekeeper
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
{{- range $field, $value := dict "imagePullSecrets" .Values.image.pullSecrets "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations "priorityClassName" .Values.priorityClassName }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "housekeeper.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}
