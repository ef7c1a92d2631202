# Generated from the Helm chart by deploy/generate. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubesnag
  namespace: "kubesnag"
  labels:
    app.kubernetes.io/name: "kubesnag"
    app.kubernetes.io/instance: "kubesnag"
    app.kubernetes.io/version: "0.1.0"
