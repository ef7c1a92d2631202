# Generated from the Helm chart by deploy/generate. Do not edit.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kubesnag
  namespace: "kubesnag"
  labels:
    app.kubernetes.io/name: "kubesnag"
    app.kubernetes.io/instance: "kubesnag"
    app.kubernetes.io/version: "0.1.0"
spec:
  # Unlike minAvailable, this allows an eviction at any number of replicas.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: "kubesnag"
      app.kubernetes.io/instance: "kubesnag"
