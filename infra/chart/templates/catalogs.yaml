{{- $chosen := include "housekeeper.chosen" . | fromJson }}
{{- $labels := dict "housekeeper.dev/chart" .Chart.AppVersion }}
{{- /* A service that is left running still needs its namespace and its roles. One that someone else has made stays theirs. */}}
{{- range $chosen.objects }}
{{- if not (include "housekeeper.isForeign" (list $ (lookup .apiVersion .kind (.metadata.namespace | default "") .metadata.name))) }}
---
{{ merge (dict "metadata" (dict "labels" (deepCopy $labels) "annotations" (include "housekeeper.kept" $ | fromYaml))) . | toYaml }}
{{- end }}
{{- end }}
{{- $isServed := .Capabilities.APIVersions.Has "housekeeper.dev/v1alpha1/FeatureService" }}
{{- range $name, $feature := $chosen.features }}
{{- $live := dict }}
{{- if $isServed }}{{ $live = lookup .apiVersion .kind "" $name }}{{ end }}
{{- if include "housekeeper.isForeign" (list $ $live) }}
{{- fail (printf "catalogs: the FeatureService %s is not this release's; delete it first, which leaves its service running" $name) }}
{{- end }}
{{- /* A catalog may set a grace period, but that field is the operator's. One that they have set in the cluster stays. */}}
{{- if and $live .spec.gracePeriod (not (dig $name "gracePeriod" "" ($.Values.features | default dict))) }}
{{- range $live.metadata.managedFields }}
{{- if and (ne .manager "helm") (hasKey (dig "fieldsV1" "f:spec" dict .) "f:gracePeriod") }}
{{- $_ := set $feature.spec "gracePeriod" $live.spec.gracePeriod }}
{{- end }}
{{- end }}
{{- end }}
{{- $annotations := has "services" $chosen.confined | ternary (dict "housekeeper.dev/aliases" "granted") dict }}
---
{{ merge $feature (dict "metadata" (dict "labels" (deepCopy $labels) "annotations" $annotations)) | toYaml }}
{{- end }}
