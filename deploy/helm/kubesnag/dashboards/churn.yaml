uid: kubesnag-churn
title: kubesnag / Churn by owner
description: Who creates and wastes pods, and what ends them.
variables:
  cluster: kubesnag_build_info
  namespace: '{__name__=~"kubesnag_.+", cluster=~"$cluster"}'
rows:
  - height: 6
    panels:
      - type: table
        title: Churn findings
        description: Storms, slow loops and high turnover, by top owner.
        unit: dtdurations
        columns: [severity, cluster, namespace, kind, name, cause, incident]
        queries:
          running for: |
            max by (cluster, severity, namespace, kind, name, cause, incident) (
              kubesnag_finding_age_seconds{signal="pod_churn", cluster=~"$cluster", namespace=~"$namespace"}
            )
  - height: 8
    panels:
      - type: timeseries
        title: Pods created and deleted
        description: Pods a minute. Creations with no deletions mean that Failed pods are piling up.
        unit: opm
        queries:
          created: |
            60 * sum(max by (cluster, namespace, owner_kind, owner_name) (
              rate(kubesnag_pods_created_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            ))
          deleted: |
            60 * sum(max by (cluster, namespace, owner_kind, owner_name) (
              rate(kubesnag_pods_deleted_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            ))
      - type: timeseries
        title: Wasted pods by cause
        description: Pods a minute that failed or were deleted young, by what ended them.
        unit: opm
        queries:
          "{{cause}}": |
            60 * sum by (cause) (max by (cluster, namespace, owner_kind, owner_name, cause) (
              rate(kubesnag_pods_wasted_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            ))
  - height: 9
    panels:
      - type: timeseries
        title: Owners that create most
        description: Pods a minute, for the ten highest. A rollout or a batch run shows here and is harmless.
        unit: opm
        queries:
          "{{cluster}} {{owner_kind}} {{namespace}}/{{owner_name}}": |
            topk(10, 60 * max by (cluster, namespace, owner_kind, owner_name) (
              rate(kubesnag_pods_created_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            ))
      - type: timeseries
        title: Owners that waste most
        description: Pods a minute, for the ten highest. By default, ten a minute for three minutes is a storm.
        unit: opm
        queries:
          "{{cluster}} {{owner_kind}} {{namespace}}/{{owner_name}}": |
            topk(10, 60 * sum without (cause) (max by (cluster, namespace, owner_kind, owner_name, cause) (
              rate(kubesnag_pods_wasted_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            )))
  - height: 9
    panels:
      - type: table
        title: Wasted in this time range
        description: The fifty highest owners and causes. Overflow stands for all owners past --max-series.
        unit: none
        columns: [cluster, namespace, owner_kind, owner_name, cause]
        queries:
          pods: |
            topk(50, round(max by (cluster, namespace, owner_kind, owner_name, cause) (
              increase(kubesnag_pods_wasted_total{cluster=~"$cluster", namespace=~"$namespace"}[$__range])
            )))
