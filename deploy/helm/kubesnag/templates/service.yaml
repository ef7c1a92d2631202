apiVersion: v1
kind: Service
metadata:
  {{- include "kubesnag.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "kubesnag.selectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.web.port }}
      targetPort: http
      appProtocol: {{ .Values.web.tls.secretName | empty | ternary "http" "https" }}
