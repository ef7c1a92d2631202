use crate::{check::*, objects::*};

#[track_caller]
fn cause_is(cause: &str, node: Object) -> Report {
    check(
        &[node],
        &[&format!("warning node_not_ready/{cause} Node/a1")],
    )
}

fn silent(names: &[&str], age: i64) -> Vec<Object> {
    names
        .iter()
        .map(|name| node(name).silent_for(age))
        .collect()
}

fn healthy(zone: &str, number: usize) -> Vec<Object> {
    (0..number)
        .map(|index| node(&format!("{zone}-well-{index}")))
        .collect()
}

#[test]
fn a_silent_node_is_unreachable_after_five_minutes() {
    cause_is("unreachable", node("a1").silent_for(5 * MINUTE)).says("powered off");
    check(&[node("a1").silent_for(5 * MINUTE - 1)], &[]);
    check_with(
        "diagnose --not-ready-after=2h",
        &[node("a1").silent_for(HOUR)],
        &[],
    );
}

#[test]
fn a_node_that_was_cordoned_or_being_removed_gets_fifteen_minutes() {
    for leaving in [
        node("a1").cordoned_for(HOUR),
        node("a1").scaled_down_for(HOUR),
    ] {
        check(&[leaving.clone().silent_for(15 * MINUTE - 1)], &[]);
        cause_is("unreachable", leaving.silent_for(15 * MINUTE));
    }
}

#[test]
fn cordoning_a_node_that_is_already_down_buys_no_time() {
    cause_is(
        "unreachable",
        node("a1").silent_for(6 * MINUTE).cordoned_for(MINUTE),
    );
}

#[test]
fn a_stopped_machine_is_shut_down() {
    let stopped =
        |node: Object| node.tainted("node.cloudprovider.kubernetes.io/shutdown", "NoSchedule");
    cause_is("shut_down", stopped(node("a1").silent_for(HOUR)));
    cause_is(
        "shut_down",
        node("a1").not_ready_for(HOUR, "node is shutting down"),
    );
    check(&[stopped(node("a1"))], &[]);
}

#[test]
fn a_node_that_never_reported_never_joined_after_fifteen_minutes() {
    cause_is("never_joined", node("a1").joining_for(15 * MINUTE));
    check(&[node("a1").joining_for(15 * MINUTE - 1)], &[]);
    let given_up =
        node("a1")
            .aged(HOUR)
            .condition("Ready", "Unknown", MINUTE, "NodeStatusNeverUpdated", "");
    cause_is("never_joined", given_up);
}

#[test]
fn a_young_node_that_was_ready_once_has_joined() {
    cause_is(
        "unreachable",
        node("a1").aged(10 * MINUTE).silent_for(6 * MINUTE),
    );
}

#[test]
fn the_kubelets_words_tell_the_runtime_from_the_network() {
    let saying = |message: &str| node("a1").not_ready_for(HOUR, message);
    cause_is("container_runtime", saying(PLEG)).says(PLEG);
    cause_is("container_runtime", saying("container runtime is down"));
    cause_is(
        "container_runtime",
        saying(&format!("[{NO_NETWORK}, {PLEG}]")),
    );
    cause_is("network_plugin", saying(NO_NETWORK));
    cause_is("unknown", saying("CSINode is not yet initialized")).says("CSINode");
}

#[test]
fn a_new_node_has_fifteen_minutes_to_start_its_network() {
    let new = |age| node("a1").aged(age).not_ready_for(age, NO_NETWORK);
    check(&[new(14 * MINUTE)], &[]);
    cause_is("network_plugin", new(15 * MINUTE));
}

#[test]
fn three_silent_nodes_of_ten_in_a_zone_are_an_outage_after_two_minutes() {
    let lost = |age, well| {
        dump![
            silent(&["b1", "b2", "b3"], age),
            healthy("b", well),
            healthy("a", 20)
        ]
    };
    let outage = [
        "critical node_not_ready/mass_outage Node/b1 in Zone/b",
        "info node_not_ready/mass_outage Node/b2 in Zone/b",
        "info node_not_ready/mass_outage Node/b3 in Zone/b",
    ];
    check(&lost(2 * MINUTE, 7), &outage).says("3 of the 10 nodes in zone b");
    check(&lost(2 * MINUTE - 1, 7), &[]);
    check(&lost(2 * MINUTE, 8), &[]);
}

#[test]
fn silent_nodes_across_zones_are_an_outage_of_the_cluster() {
    check(
        &dump![silent(&["a1", "b1", "c1"], 2 * MINUTE), healthy("a", 3)],
        &[
            "critical node_not_ready/mass_outage Node/a1 in Cluster",
            "info node_not_ready/mass_outage Node/b1 in Cluster",
            "info node_not_ready/mass_outage Node/c1 in Cluster",
        ],
    );
}

#[test]
fn only_silent_nodes_that_were_in_service_count_towards_an_outage() {
    let thirds = [
        node("b3"),
        node("b3").not_ready_for(3 * MINUTE, PLEG),
        node("b3").joining_for(3 * MINUTE),
        node("b3")
            .scaled_down_for(4 * MINUTE)
            .silent_for(3 * MINUTE),
    ];
    for third in thirds {
        check(&dump![silent(&["b1", "b2"], 3 * MINUTE), third], &[]);
    }
}
