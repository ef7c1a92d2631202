rule_files: [../../../alerts/kubesnag.rules.yaml]
evaluation_interval: 30s
tests:
  - name: owners that together waste a pod a second page once, and a restart does not resolve it
    interval: 30s
    input_series:
      - {series: 'kubesnag_pods_wasted_total{cluster="prod", instance="old", namespace="shop", owner_kind="Job", owner_name="a", cause="evicted"}', values: 0+18x20 stale}
      - {series: 'kubesnag_pods_wasted_total{cluster="prod", instance="old", namespace="mail", owner_kind="Job", owner_name="b", cause="evicted"}', values: 0+18x20 stale}
      - {series: 'kubesnag_pods_wasted_total{cluster="prod", instance="new", namespace="shop", owner_kind="Job", owner_name="a", cause="evicted"}', values: _x22 0+18x20}
      - {series: 'kubesnag_pods_wasted_total{cluster="prod", instance="new", namespace="mail", owner_kind="Job", owner_name="b", cause="evicted"}', values: _x22 0+18x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: KubesnagClusterChurnHigh}
      - eval_time: 8m
        alertname: KubesnagClusterChurnHigh
        exp_alerts:
          - exp_labels: {cluster: prod, severity: critical, incident: ClusterChurn}
            exp_annotations: &wasted
              summary: Many workloads together are wasting pods.
              description: 1.2 pods a second fail or are deleted young, and no single storm explains it.
              runbook_url: docs/runbooks/KubesnagClusterChurnHigh.md#pods_wasted
      - {eval_time: 30m, alertname: KubesnagClusterChurnHigh}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="KubesnagClusterChurnHigh", alertstate="firing"}[10m10s]))
        eval_time: 18m
        exp_samples: [{labels: "{}", value: 21}]

  - name: the overflow owner is many owners, so it is not taken for a storm
    interval: 30s
    input_series:
      - {series: 'kubesnag_pods_wasted_total{namespace="monitoring", owner_kind="Overflow", owner_name="overflow", cause="evicted"}', values: 0+36x20}
    alert_rule_test:
      - eval_time: 8m
        alertname: KubesnagClusterChurnHigh
        exp_alerts:
          - {exp_labels: {severity: critical, incident: ClusterChurn}, exp_annotations: *wasted}

  - name: near misses of wasted pods, one in each cluster
    interval: 30s
    input_series:
      - {series: 'kubesnag_pods_wasted_total{cluster="two replicas", instance="a", namespace="shop", owner_kind="Job", owner_name="a", cause="evicted"}', values: 0+27x30}
      - {series: 'kubesnag_pods_wasted_total{cluster="two replicas", instance="b", namespace="shop", owner_kind="Job", owner_name="a", cause="evicted"}', values: 0+27x30}
      - {series: 'kubesnag_pods_wasted_total{cluster="one burst", namespace="shop", owner_kind="Overflow", owner_name="overflow", cause="evicted"}', values: 0 0 5000+0x28}
      - {series: 'kubesnag_pods_wasted_total{cluster="ignored storm", namespace="shop", owner_kind="Job", owner_name="a", cause="evicted"}', values: 0+24x30}
      - {series: 'kubesnag_pods_wasted_total{cluster="ignored storm", namespace="shop", owner_kind="Job", owner_name="a", cause="preempted"}', values: 0+24x30}
      - {series: 'kubesnag_pods_wasted_total{cluster="paged storm", namespace="monitoring", exported_namespace="shop", owner_kind="Job", owner_name="a", cause="evicted"}', values: 0+27x30}
      - {series: 'kubesnag_pods_wasted_total{cluster="paged storm", namespace="monitoring", exported_namespace="shop", owner_kind="Job", owner_name="b", cause="evicted"}', values: 0+4x30}
      - {series: 'kubesnag_finding_age_seconds{cluster="paged storm", namespace="monitoring", exported_namespace="shop", signal="pod_churn", kind="Job", name="a", cause="evicted", severity="critical", incident="Job/shop/a"}', values: _x5 135+30x25}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="KubesnagClusterChurnHigh", alertstate="firing"}[15m])
        eval_time: 15m

  - name: five creations a second for fifteen minutes is a warning, and two replicas do not add up to it
    interval: 1m
    input_series:
      - {series: 'kubesnag_pods_created_total{cluster="busy", instance="a", namespace="ci", owner_kind="Job", owner_name="a"}', values: 0+180x20}
      - {series: 'kubesnag_pods_created_total{cluster="busy", instance="a", namespace="etl", owner_kind="Job", owner_name="b"}', values: 0+180x20}
      - {series: 'kubesnag_pods_created_total{cluster="calm", instance="a", namespace="ci", owner_kind="Job", owner_name="a"}', values: 0+290x20}
      - {series: 'kubesnag_pods_created_total{cluster="calm", instance="b", namespace="ci", owner_kind="Job", owner_name="a"}', values: 0+290x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: KubesnagClusterChurnHigh}
      - eval_time: 18m
        alertname: KubesnagClusterChurnHigh
        exp_alerts:
          - exp_labels: {cluster: busy, severity: warning, incident: ClusterChurn}
            exp_annotations:
              summary: The cluster is creating pods at a high rate.
              description: 6.0 pods a second are being created, which strains the network plugin and the control plane.
              runbook_url: docs/runbooks/KubesnagClusterChurnHigh.md#pods_created

  - name: a node that fails three times is flapping, and one that reboots twice is not
    interval: 1m
    input_series:
      - {series: 'kubesnag_node_ready_transitions_total{cluster="prod", instance="a", namespace="monitoring", pod="kubesnag-a", node="n1"}', values: 0+0x10 1 2 3 4 5 6+0x20}
      - {series: 'kubesnag_node_ready_transitions_total{cluster="prod", instance="b", node="its-own", exported_node="n1"}', values: 0+0x10 1 2 3 4 5 6+0x20}
      - {series: 'kubesnag_node_ready_transitions_total{cluster="prod", instance="a", node="n2"}', values: _x10 0 1 2 3 4+0x20}
      - {series: 'kubesnag_node_ready_transitions_total{cluster="prod", instance="b", node="n2"}', values: _x10 0 1 2 3 4+0x20}
    alert_rule_test:
      - eval_time: 30m
        alertname: KubesnagNodeFlapping
        exp_alerts:
          - exp_labels: {cluster: prod, node: n1, severity: warning, incident: Node/n1}
            exp_annotations:
              summary: A node keeps going in and out of Ready.
              description: Node n1 changed readiness about 6 times in 30m.
              runbook_url: docs/runbooks/KubesnagNodeFlapping.md
