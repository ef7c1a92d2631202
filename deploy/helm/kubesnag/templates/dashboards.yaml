{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.yaml" }}
{{- $name := base $path | trimSuffix ".yaml" }}
{{- $model := $.Files.Get $path | fromYaml | include "kubesnag.dashboard" | fromYaml }}
{{- with $model.Error }}{{ fail (printf "%s: %s" $path .) }}{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kubesnag.fullname" $ }}-dashboard-{{ $name }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge (include "kubesnag.labels" $ | fromYaml) $.Values.dashboards.labels | toYaml | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ $model.uid }}.json: |
    {{- toPrettyJson $model | nindent 4 }}
{{- end }}
{{- end }}
