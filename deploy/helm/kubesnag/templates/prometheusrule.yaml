{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "kubesnag.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: kubesnag
      interval: {{ .Values.prometheusRule.interval }}
      rules:
        {{- include "kubesnag.rules" . | trim | default "[]" | nindent 8 }}
{{- end }}
