apiVersion: v2
name: kubesnag
description: Prometheus exporter and alerting daemon for the Kubernetes failures that never heal by themselves
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [kubernetes, prometheus, exporter, alerting]
