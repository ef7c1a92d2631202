rule_files: [../../../alerts/kubesnag.rules.yaml]
evaluation_interval: 30s
tests:
  - name: a cluster that no replica can see is one critical alert, through missed scrapes and for as long as it lasts
    interval: 1m
    input_series:
      - {series: 'kubesnag_watch_up{cluster="prod", instance="a", namespace="monitoring", pod="kubesnag-a", resource="pods"}', values: 1 0x10 stale 0x20}
      - {series: 'kubesnag_watch_up{cluster="prod", instance="b", namespace="monitoring", pod="kubesnag-b", resource="pods"}', values: 1 0x10 stale 0x20 1}
      - {series: 'kubesnag_watch_up{cluster="prod", instance="a", namespace="monitoring", pod="kubesnag-a", resource="jobs"}', values: 1 0x10 stale 0x20}
      - {series: 'kubesnag_watch_up{cluster="test", instance="a", namespace="monitoring", pod="kubesnag-a", resource="pods"}', values: 1x35}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubesnagWatchStale}
      - eval_time: 12m30s
        alertname: KubesnagWatchStale
        exp_alerts: &blind
          - exp_labels: {cluster: prod, severity: critical, incident: Kubesnag}
            exp_annotations:
              summary: No kubesnag replica can see the cluster.
              description: No replica can watch jobs, pods. New failures go unreported, and current findings may be out of date.
              runbook_url: docs/runbooks/KubesnagWatchStale.md
      - {eval_time: 30m, alertname: KubesnagWatchStale, exp_alerts: *blind}
      - {eval_time: 34m, alertname: KubesnagWatchStale}

  - name: one blind replica, a forbidden optional resource or a failing one is a warning, and a short outage is nothing
    interval: 1m
    input_series:
      - {series: 'kubesnag_watch_up{cluster="one blind", instance="a", resource="pods"}', values: 0x20}
      - {series: 'kubesnag_watch_up{cluster="one blind", instance="b", resource="pods"}', values: 1x20}
      - {series: 'kubesnag_watch_up{cluster="forbidden", instance="a", resource="nodes"}', values: 0x20}
      - {series: 'kubesnag_watch_forbidden{cluster="forbidden", instance="a", resource="nodes"}', values: 1x20}
      - {series: 'kubesnag_watch_up{cluster="forbidden", instance="a", resource="events"}', values: 0x20}
      - {series: 'kubesnag_watch_up{cluster="upgrade", instance="a", resource="pods"}', values: 1x5 0x3 1x10}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="KubesnagWatchStale", alertstate="firing", severity="critical"}[20m])
        eval_time: 20m
    alert_rule_test:
      - {eval_time: 14m, alertname: KubesnagWatchStale}
      - eval_time: 20m
        alertname: KubesnagWatchStale
        exp_alerts:
          - exp_labels: {cluster: one blind, severity: warning, incident: Kubesnag}
            exp_annotations:
              summary: kubesnag sees only part of the cluster.
              description: At least one replica cannot watch pods.
              runbook_url: docs/runbooks/KubesnagWatchStale.md
          - exp_labels: {cluster: forbidden, severity: warning, incident: Kubesnag}
            exp_annotations:
              summary: kubesnag sees only part of the cluster.
              description: At least one replica cannot watch events, nodes.
              runbook_url: docs/runbooks/KubesnagWatchStale.md

  - name: forbidden pods page, because nothing works without them
    interval: 1m
    input_series:
      - {series: 'kubesnag_watch_up{resource="pods"}', values: 0x5}
      - {series: 'kubesnag_watch_forbidden{resource="pods"}', values: 1x5}
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertname="KubesnagWatchStale", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{severity="critical"}', value: 1}]

  - name: a cluster whose replicas fail or vanish is down, and one with a replica left or a short gap is not
    interval: 1m
    input_series:
      - {series: 'up{cluster="failing", job="kubesnag", instance="a", namespace="monitoring", pod="kubesnag-a"}', values: 1 0x10}
      - {series: 'up{cluster="failing", job="kubesnag", instance="b", namespace="monitoring", pod="kubesnag-b"}', values: 1 0x10}
      - {series: 'kubesnag_build_info{cluster="vanished", job="pods", instance="a"}', values: 1 stale}
      - {series: 'up{cluster="one left", job="kubesnag", instance="a"}', values: 0x11}
      - {series: 'up{cluster="one left", job="kubesnag", instance="b"}', values: 1x11}
      - {series: 'kubesnag_build_info{cluster="restarted", job="pods", instance="old"}', values: 1x3 stale}
      - {series: 'kubesnag_build_info{cluster="restarted", job="pods", instance="new"}', values: _x8 1x3}
      # Scraped before the cluster label was added.
      - {series: 'up{job="kubesnag", instance="a"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubesnagDown}
      - eval_time: 7m30s
        alertname: KubesnagDown
        exp_alerts:
          - exp_labels: {cluster: failing, severity: critical, incident: Kubesnag}
            exp_annotations: &down
              summary: Prometheus cannot scrape any kubesnag replica.
              description: No replica has answered for 5m. Until one does, stuck failures go unreported, and resolved kubesnag alerts prove nothing.
              runbook_url: docs/runbooks/KubesnagDown.md
          - {exp_labels: {cluster: vanished, severity: critical, incident: Kubesnag}, exp_annotations: *down}

  - name: a kubesnag that was never scraped is down, until it is
    interval: 1m
    input_series:
      - {series: 'up{job="another"}', values: 1x10}
      - {series: 'kubesnag_build_info{job="pods"}', values: _x8 1x2}
    alert_rule_test:
      - eval_time: 6m
        alertname: KubesnagDown
        exp_alerts:
          - {exp_labels: {severity: critical, incident: Kubesnag}, exp_annotations: *down}
      - {eval_time: 8m, alertname: KubesnagDown}
