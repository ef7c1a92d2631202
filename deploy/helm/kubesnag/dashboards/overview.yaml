uid: kubesnag-overview
title: kubesnag / Overview
description: What is stuck, and why, in every cluster.
variables:
  cluster: kubesnag_build_info
  namespace: '{__name__=~"kubesnag_.+", cluster=~"$cluster"}'
rows:
  - height: 4
    panels:
      - type: stat
        title: Critical incidents
        description: Incidents that page, in all namespaces. Each has exactly one critical finding.
        unit: none
        color: red
        queries:
          critical: sum(max by (cluster, signal) (kubesnag_findings{severity="critical", cluster=~"$cluster"}))
      - type: stat
        title: Warning incidents
        description: Incidents that can wait for the morning, in all namespaces.
        unit: none
        color: orange
        queries:
          warning: sum(max by (cluster, signal) (kubesnag_findings{severity="warning", cluster=~"$cluster"}))
      - type: stat
        title: Consequences
        description: Findings that belong to one of those incidents, and should end with it.
        unit: none
        color: blue
        queries:
          info: sum(max by (cluster, signal) (kubesnag_findings{severity="info", cluster=~"$cluster"}))
      - type: stat
        title: Clusters not fully seen
        description: Clusters where no replica watches some resource, or whose kubesnag stopped answering in this time range. Unless this is 0, the rest may be incomplete.
        unit: none
        color: red
        link: kubesnag-health
        queries:
          clusters: |
            count(group by (cluster) (max_over_time(kubesnag_watch_up{cluster=~"$cluster"}[$__range])))
            - (sum(min by (cluster) (max by (cluster, resource) (kubesnag_watch_up{cluster=~"$cluster"}))) or vector(0))
  - height: 8
    panels:
      - type: table
        title: Start here
        description: The leading finding of each incident that touches the chosen namespaces. Repair this, and its consequences should follow. The cause names a section of the alert's runbook.
        unit: dtdurations
        columns: [severity, cluster, incident, signal, cause, kind, namespace, name]
        sortBy: severity
        queries:
          stuck for: |
            max by (cluster, severity, incident, signal, cause, kind, namespace, name) (
              label_replace(
                kubesnag_finding_age_seconds{severity!="info", cluster=~"$cluster"},
                "namespace", "", "signal", "node_not_ready|drain_stuck"
              )
            )
            and on (cluster, incident) kubesnag_finding_age_seconds{cluster=~"$cluster", namespace=~"$namespace"}
  - height: 9
    panels:
      - type: table
        title: What else each incident holds
        description: The consequences, which do not page.
        unit: dtdurations
        columns: [cluster, incident, signal, cause, kind, namespace, name]
        sortBy: incident
        queries:
          stuck for: |
            max by (cluster, incident, signal, cause, kind, namespace, name) (
              label_replace(
                kubesnag_finding_age_seconds{severity="info", cluster=~"$cluster", namespace=~"$namespace"},
                "namespace", "", "signal", "node_not_ready|drain_stuck"
              )
            )
  - height: 8
    panels:
      - type: timeseries
        title: Findings by signal
        description: Every finding, of any severity, in all namespaces.
        unit: none
        link: kubesnag-nodes
        queries:
          "{{signal}}": sum by (signal) (max by (cluster, signal, severity) (kubesnag_findings{cluster=~"$cluster"}))
      - type: timeseries
        title: Wasted pods by cluster
        description: Pods a minute that failed or were deleted young.
        unit: opm
        link: kubesnag-churn
        queries:
          "wasted {{cluster}}": |
            60 * sum by (cluster) (max by (cluster, namespace, owner_kind, owner_name, cause) (
              rate(kubesnag_pods_wasted_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            ))
