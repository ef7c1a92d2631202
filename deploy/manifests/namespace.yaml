# Generated from the Helm chart by deploy/generate. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: kubesnag
  labels:
    pod-security.kubernetes.io/enforce: restricted
