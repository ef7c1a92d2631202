//! Churn in a dump that has no watch stream.

use crate::{check::*, objects::*};

const REJECTED: &str = "InitContainerRestartPolicyForbidden";

/// Failed pods that their ReplicaSet left behind, one every five seconds for four minutes.
pub fn pile(newest: i64) -> Vec<Object> {
    let rejected = |age| {
        let pod = pod(&format!("web-{age}"), "a1")
            .of_deployment("web", "v1")
            .with_sidecar();
        pod.aged(age)
            .refused(REJECTED, "Pod was rejected: no restartPolicy", age)
    };
    (newest..newest + 4 * MINUTE)
        .step_by(5)
        .map(rejected)
        .collect()
}

/// One event for each earlier life of `orders-1`.
fn lives(reason: &str, every: usize) -> Vec<Object> {
    let life = |age: i64| {
        event(
            &pod("orders-1", "a1").uid(&format!("life-{age}")),
            reason,
            "no",
            age,
        )
    };
    (0..4 * MINUTE).step_by(every).map(life).collect()
}

fn present() -> Object {
    starting("orders-1", "a1", 0)
        .uid("life-0")
        .owned_by("Cluster", "orders")
}

#[test]
fn a_pile_of_failed_pods_is_a_storm_only_while_it_grows() {
    check(
        &pile(0),
        &["critical pod_churn/kubelet_rejected Deployment/shop/web"],
    )
    .says("estimated")
    .has_gap("no watch to go by");
    check(&pile(HOUR), &[]);
}

#[test]
fn version_skew_is_named_only_where_the_kubelet_is_old() {
    let expected = ["critical pod_churn/kubelet_rejected Deployment/shop/web"];
    check(&dump![pile(0), node("a1").kubelet("v1.28.9")], &expected)
        .says("v1.28.9, and the sidecar proxy needs 1.29");
    check(&dump![pile(0), node("a1")], &expected).never_says("skew");
}

#[test]
fn events_that_show_one_name_under_many_uids_are_a_storm() {
    check(
        &dump![lives(REJECTED, 4), present()],
        &["critical pod_churn/kubelet_rejected Cluster/shop/orders"],
    )
    .says("estimated")
    .says(REJECTED);
    check(&dump![lives(REJECTED, 10), present()], &[]);
}

#[test]
fn events_are_enough_while_the_pod_is_between_lives() {
    check(
        &lives(REJECTED, 4),
        &["critical pod_churn/kubelet_rejected Pod/shop/orders"],
    );
}

#[test]
fn events_that_do_not_say_what_ended_the_pods_leave_the_cause_unknown() {
    check(
        &dump![lives("Scheduled", 4), present()],
        &["critical pod_churn/unknown Cluster/shop/orders"],
    );
}

#[test]
fn the_pod_that_is_present_speaks_for_its_earlier_lives() {
    check(
        &dump![
            lives(REJECTED, 4),
            present().annotated("kubesnag/ignore", "true")
        ],
        &[],
    );
}

#[test]
fn a_task_that_reuses_its_name_is_no_storm() {
    check(&dump![lives("Scheduled", 4), present().task()], &[]);
}

#[test]
fn a_stateful_sets_rollout_is_silent_at_any_pace() {
    for every in [4, 3 * MINUTE] {
        let restart = |index: i64| {
            let (name, age) = (format!("db-{index}"), index * every);
            let new = pod(&name, "a1").stateful().aged(age);
            let old = new.clone().uid(&format!("old-{index}"));
            [
                event(&old, "Killing", "", age + 3),
                event(&new, "Scheduled", "", age),
                new,
            ]
        };
        check(&(0..60).flat_map(restart).collect::<Vec<_>>(), &[]);
    }
}
