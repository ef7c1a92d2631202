use crate::{files_in, read, rules, text};

const CAUSES: [(&str, &str); 6] = [
    (
        "KubesnagPodStuckTerminating",
        "finalizer node_gone node_down network_agent_missing network_teardown container_runtime volume_unmount unknown",
    ),
    (
        "KubesnagNodeNotReady",
        "mass_outage shut_down never_joined unreachable container_runtime network_plugin unknown",
    ),
    (
        "KubesnagPodChurn",
        "node_pressure kubelet_rejected taint_eviction preempted evicted template_flapping pods_failing deleted_young high_turnover unknown",
    ),
    (
        "KubesnagMultiAttach",
        "holder_node_gone holder_node_down detach_failed holder_terminating rolling_update shared_claim stale_attachment attached_outside_cluster unknown",
    ),
    (
        "KubesnagVolumeAffinityConflict",
        "volumes_disagree local_node_gone topology_label_missing no_node_in_topology selector_conflict nodes_full nodes_tainted nodes_cordoned nodes_down unknown",
    ),
    (
        "KubesnagDrainStuck",
        "node_down pods_terminating overlapping_budgets do_not_disrupt disruption_budget pods_return volumes_attached unknown",
    ),
];

/// Fails unless `FILE` or `FILE#HEADING` is among the runbooks.
#[track_caller]
fn assert_exists(link: &str) {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let runbook = read(format!("docs/runbooks/{file}"));
    let found = heading.is_empty() || runbook.contains(&format!("\n## {heading}\n"));
    assert!(found, "{file} has no section {heading}");
}

#[test]
fn every_runbook_url_leads_to_its_section() {
    for rule in rules::shipped() {
        let url = text(&rule["annotations"]["runbook_url"]);
        let link = url.strip_prefix("docs/runbooks/").unwrap();
        assert!(link.starts_with(text(&rule["alert"])), "{url}");
        match CAUSES.iter().find(|(alert, _)| rule["alert"] == *alert) {
            Some((_, causes)) => {
                for cause in causes.split(' ') {
                    assert_exists(&link.replace("{{ $labels.cause }}", cause));
                }
            }
            None => assert_exists(link),
        }
    }
    assert_exists("KubesnagHeartbeat.md");
}

#[test]
fn links_between_runbooks_lead_somewhere() {
    for file in files_in("docs/runbooks") {
        let own_name = file.file_name().unwrap().to_str().unwrap();
        for rest in read(&file).split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();
            let file = if link.starts_with('#') { own_name } else { "" };
            assert_exists(&format!("{file}{link}"));
        }
    }
}
