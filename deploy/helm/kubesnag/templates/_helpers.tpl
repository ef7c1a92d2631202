{{- define "kubesnag.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kubesnag.fullname" -}}
{{- $name := include "kubesnag.name" . }}
{{- $default := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $default | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "kubesnag.selectorLabels" -}}
app.kubernetes.io/name: {{ include "kubesnag.name" . | quote }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "kubesnag.labels" -}}
{{ include "kubesnag.selectorLabels" . }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* The metadata of an object in the release's namespace. More labels may follow it. */}}
{{- define "kubesnag.metadata" -}}
name: {{ include "kubesnag.fullname" . }}
namespace: {{ quote .Release.Namespace }}
labels:
  {{- include "kubesnag.labels" . | nindent 2 }}
{{- end }}

{{- define "kubesnag.serviceAccountName" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "kubesnag.fullname" .) }}
{{- else }}
{{- required "serviceAccount.name must name an existing account when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{/* The namespaces to watch, as a JSON array. Empty means all. */}}
{{- define "kubesnag.namespaces" -}}
{{ .Values.namespaces | default (.Values.rbac.namespaced | ternary (list .Release.Namespace) (list)) | toJson }}
{{- end }}
