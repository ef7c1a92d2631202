uid: kubesnag-health
title: kubesnag / Health
description: Whether kubesnag itself can be believed.
variables:
  cluster: kubesnag_build_info
rows:
  - height: 6
    panels:
      - type: table
        title: Replicas
        description: A restart forgets readiness changes, slow loops and an incident's peak severity.
        unit: dtdurations
        columns: [cluster, instance, version]
        queries:
          up for: |
            max by (cluster, instance, version) (
              kubesnag_build_info{cluster=~"$cluster"}
              * on (cluster, job, instance) group_left () max by (cluster, job, instance) (time() - process_start_time_seconds{cluster=~"$cluster"})
            )
      - type: stat
        title: Watches
        description: Down counts each replica's watches that are silent, failing or forbidden. Forbidden is the part that RBAC refuses.
        unit: none
        color: red
        queries:
          down: sum(1 - kubesnag_watch_up{cluster=~"$cluster"})
          forbidden: sum(kubesnag_watch_forbidden{cluster=~"$cluster"}) or 0 * sum(kubesnag_watch_up{cluster=~"$cluster"})
  - height: 8
    panels:
      - type: timeseries
        title: Replicas that cannot watch a resource
        description: While a watch is down, its findings are kept and no new one is raised from it.
        unit: none
        queries:
          "{{resource}}": sum by (resource) (1 - kubesnag_watch_up{cluster=~"$cluster"})
      - type: timeseries
        title: Time since the API server answered
        description: For the replica that has waited longest. A healthy, quiet watch climbs to about --watch-timeout and falls back.
        unit: s
        queries:
          "{{resource}}": max by (resource) (time() - (kubesnag_watch_last_contact_timestamp_seconds{cluster=~"$cluster"} > 0))
  - height: 8
    panels:
      - type: timeseries
        title: Watch errors
        description: Failed lists and watches a minute, for the worst replica.
        unit: opm
        queries:
          "{{resource}}": 60 * max by (resource) (rate(kubesnag_watch_errors_total{cluster=~"$cluster"}[$__rate_interval]))
      - type: timeseries
        title: Relists
        description: Relists a minute, for the worst replica. They are routine for events, and after an API server restart.
        unit: opm
        queries:
          "{{resource}}": 60 * max by (resource) (rate(kubesnag_watch_relists_total{cluster=~"$cluster"}[$__rate_interval]))
      - type: timeseries
        title: Left out
        description: Series over --max-series, and objects that could not be decoded. Both should be 0.
        unit: none
        queries:
          series dropped: sum(max by (cluster, metric) (kubesnag_series_dropped{cluster=~"$cluster"})) or vector(0)
          objects skipped: sum(max by (cluster, resource) (increase(kubesnag_decode_errors_total{cluster=~"$cluster"}[$__rate_interval]))) or vector(0)
  - height: 8
    panels:
      - type: timeseries
        title: Memory
        description: Resident memory of each replica.
        unit: bytes
        queries:
          "{{cluster}} {{instance}}": process_resident_memory_bytes{cluster=~"$cluster"} and on (cluster, job, instance) kubesnag_build_info{cluster=~"$cluster"}
      - type: timeseries
        title: CPU
        description: Each replica's share of one core.
        unit: percentunit
        queries:
          "{{cluster}} {{instance}}": rate(process_cpu_seconds_total{cluster=~"$cluster"}[$__rate_interval]) and on (cluster, job, instance) kubesnag_build_info{cluster=~"$cluster"}
      - type: timeseries
        title: Pushes to Alertmanager
        description: Alerts sent and requests failed, a minute. Both stay at 0 when alerts come from Prometheus rules.
        unit: opm
        queries:
          "sent {{alertmanager}}": 60 * sum by (alertmanager) (rate(kubesnag_alertmanager_alerts_sent_total{cluster=~"$cluster"}[$__rate_interval])) or on () vector(0)
          "failed {{alertmanager}}": 60 * sum by (alertmanager) (rate(kubesnag_alertmanager_errors_total{cluster=~"$cluster"}[$__rate_interval])) or on () vector(0)
