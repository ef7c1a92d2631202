{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kubesnag.metadata" . | nindent 2 }}
spec:
  # Unlike minAvailable, this allows an eviction at any number of replicas.
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "kubesnag.selectorLabels" . | nindent 6 }}
{{- end }}
