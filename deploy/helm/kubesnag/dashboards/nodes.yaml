uid: kubesnag-nodes
title: kubesnag / Nodes, drains and volumes
description: The measurements behind the findings, from the first second of trouble. An empty panel is a healthy one.
variables:
  cluster: kubesnag_build_info
  namespace: '{__name__=~"kubesnag_.+", cluster=~"$cluster"}'
rows:
  - height: 8
    panels:
      - type: table
        title: Nodes not ready
        description: The clock keeps running when a node goes between False and Unknown.
        unit: dtdurations
        columns: [cluster, node]
        queries:
          not ready for: max by (cluster, node) (kubesnag_node_not_ready_seconds{cluster=~"$cluster"})
      - type: table
        title: Drains
        description: Draining nodes, and how long ago each last made progress.
        unit: dtdurations
        columns: [cluster, node]
        queries:
          stalled for: max by (cluster, node) (kubesnag_drain_stalled_seconds{cluster=~"$cluster"})
      - type: table
        title: Readiness changes in this time range
        description: The twenty highest. A reboot makes two.
        unit: none
        columns: [cluster, node]
        queries:
          changes: topk(20, round(max by (cluster, node) (increase(kubesnag_node_ready_transitions_total{cluster=~"$cluster"}[$__range]))))
  - height: 8
    panels:
      - type: timeseries
        title: Nodes not ready, over time
        description: Many at once point to a zone, the network or the control plane.
        unit: none
        queries:
          "nodes {{cluster}}": count by (cluster) (group by (cluster, node) (kubesnag_node_not_ready_seconds{cluster=~"$cluster"}))
      - type: timeseries
        title: Overdue terminating pods by node
        description: Pods past the end of their grace period, for the ten highest nodes.
        unit: none
        queries:
          "{{cluster}} {{node}}": |
            topk(10, count by (cluster, node) (
              max by (cluster, node, namespace, pod) (kubesnag_pod_terminating_overdue_seconds{cluster=~"$cluster", namespace=~"$namespace"}) > 0
            ))
      - type: timeseries
        title: Multi-Attach errors
        description: Events a minute, in either wording. A few are routine in a rolling update.
        unit: opm
        queries:
          errors: |
            60 * sum(max by (cluster, namespace) (
              rate(kubesnag_multi_attach_errors_total{cluster=~"$cluster", namespace=~"$namespace"}[$__rate_interval])
            )) or vector(0)
  - height: 9
    panels:
      - type: table
        title: Terminating pods
        description: The hundred that have been terminating longest, grace period included.
        unit: dtdurations
        columns: [cluster, namespace, pod, node, owner_kind, owner_name]
        queries:
          terminating for: |
            topk(100, max by (cluster, namespace, pod, node, owner_kind, owner_name) (
              kubesnag_pod_terminating_seconds{cluster=~"$cluster", namespace=~"$namespace"}
            ))
  - height: 8
    panels:
      - type: table
        title: Pods whose volume is attached elsewhere
        description: The pod is on node, and its volume is still on holder_node.
        unit: dtdurations
        columns: [cluster, namespace, pod, node, persistentvolume, holder_node]
        queries:
          waiting for: |
            max by (cluster, namespace, pod, node, persistentvolume, holder_node) (
              kubesnag_multi_attach_seconds{cluster=~"$cluster", namespace=~"$namespace"}
            )
      - type: table
        title: Pods that cannot be scheduled where their volumes are
        description: One row for each claim that restricts the pod's nodes.
        unit: dtdurations
        columns: [cluster, namespace, pod, persistentvolumeclaim]
        queries:
          pending for: |
            max by (cluster, namespace, pod, persistentvolumeclaim) (
              kubesnag_volume_affinity_pending_seconds{cluster=~"$cluster", namespace=~"$namespace"}
            )
