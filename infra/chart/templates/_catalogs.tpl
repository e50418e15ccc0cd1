{{/* As JSON: the chosen catalogs' features with the operator's fields, the objects that they need, and all the pod's rights. */}}
{{- define "housekeeper.chosen" -}}
{{- $data := .Files.Get "generated/catalogs.json" | mustFromJson }}
{{- $rights := (.Files.Get "generated/rules.json" | mustFromJson).rights }}
{{- $overrides := .Values.features | default dict }}
{{- $features := dict }}
{{- $objects := dict }}
{{- range $name, $offer := $data.features }}
  {{- $mix := list }}
  {{- range $offer.catalogs }}{{ if has . ($.Values.catalogs | default list) }}{{ $mix = append $mix . }}{{ end }}{{ end }}
  {{- with get $offer.mixes (join "." $mix) }}
    {{- $feature := get $data.parts .feature | deepCopy }}
    {{- range $field, $ids := .lists }}
      {{- $items := list }}
      {{- range $ids }}{{ $items = append $items (get $data.parts .) }}{{ end }}
      {{- $_ := set $feature.spec $field $items }}
    {{- end }}
    {{- $routeRights := get $data.parts .routeRights }}
    {{- range $field, $value := get $overrides $name | default dict }}
      {{- $_ := set $feature.spec $field $value }}
      {{- $rights = concat $rights (get $routeRights $field | default list) }}
    {{- end }}
    {{- range .rights }}{{ $rights = append $rights (get $data.parts .) }}{{ end }}
    {{- range .objects }}
      {{- $object := get $data.parts . }}
      {{- $_ := set $objects (printf "%s/%v/%s" $object.kind $object.metadata.namespace $object.metadata.name) $object }}
    {{- end }}
    {{- $_ := set $features $name $feature }}
  {{- end }}
{{- end }}
{{- range $name, $_ := $overrides }}
  {{- if not (hasKey $data.features $name) }}
    {{- fail (printf "features.%s: no catalog has that feature; there are: %s" $name (keys $data.features | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}
{{- $canConfine := include "housekeeper.canConfine" . }}
{{- $rules := dict }}
{{- $confined := list }}
{{- range $rights }}
  {{- if or $canConfine (not .confined) }}
    {{- $_ := set $rules .namespace (append (get $rules .namespace | default list) .rule) }}
    {{- with .confined }}{{ $confined = append $confined . }}{{ end }}
  {{- end }}
{{- end }}
{{- toJson (dict "features" $features "objects" $objects "rules" $rules "confined" (uniq $confined)) }}
{{- end }}
