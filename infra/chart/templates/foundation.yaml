{{- /* `housekeeper install` makes these too. Whichever tool comes first has them, and the other leaves them alone. */}}
{{- if and (ne .Release.Namespace "housekeeper-system") (not (include "housekeeper.isForeign" (list $ (lookup "v1" "Namespace" "" "housekeeper-system")))) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: housekeeper-system
  labels:
    {{- include "housekeeper.labels" . | nindent 4 }}
  annotations:
    {{- include "housekeeper.kept" . | nindent 4 }}
{{- end }}

{{- /*
Helm installs crds/ before it reads any template, so policies and features are plain objects of the release from the start.
It does so only at the first install. So a CRD that a later version adds is rendered here, and is the release's from then on.
*/}}
{{- range $_, $file := (include "housekeeper.isLive" . | empty | ternary dict (.Files.Glob "crds/*")) }}
{{- $crd := toString $file | fromYaml }}
{{- if not (include "housekeeper.isForeign" (list $ (lookup $crd.apiVersion $crd.kind "" $crd.metadata.name))) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- if not (include "housekeeper.isForeign" (list $ (lookup "v1" "ConfigMap" "housekeeper-system" "housekeeper"))) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "housekeeper.metadata" . | nindent 2 }}
  annotations:
    {{- include "housekeeper.kept" . | nindent 4 }}
    housekeeper.dev/defaults: "true"
{{- with .Values.settings }}
data:
  settings.yaml: {{ toYaml . | quote }}
{{- end }}
{{- else if .Values.settings }}
{{- fail "settings: the ConfigMap housekeeper in housekeeper-system is not this release's; edit it there, or delete it first" }}
{{- end }}
