//! Slow loops and high turnover.

use super::*;
use crate::check::*;

#[test]
fn ten_pods_replaced_over_half_an_hour_are_a_slow_loop() {
    check(
        &SLOW.stream(replica, evicted),
        &["warning pod_churn/evicted Deployment/shop/web"],
    )
    .says("replaced 10 pods");
    check(
        &Pace {
            from: 36 * MINUTE,
            ..SLOW
        }
        .stream(replica, evicted),
        &[],
    );
    let brief = Pace {
        every: MINUTE,
        life: MINUTE,
        from: 25 * MINUTE,
        until: 0,
    };
    check(&brief.stream(replica, evicted), &[]);
}

#[test]
fn long_lives_scaling_rollouts_and_tasks_make_no_slow_loop() {
    check(
        &Pace {
            life: 12 * MINUTE,
            from: HOUR,
            ..SLOW
        }
        .stream(replica, evicted),
        &[],
    );
    check(
        &Pace {
            life: 2 * MINUTE,
            from: HOUR,
            ..SLOW
        }
        .stream(replica, deleted),
        &[],
    );
    check(
        &SLOW.stream(
            |pod, age| pod.of_deployment("web", &format!("v{age}")),
            deleted,
        ),
        &[],
    );
    check(&SLOW.stream(task, succeeded), &[]);
}

#[test]
fn pods_that_go_with_their_nodes_make_no_slow_loop() {
    check(
        &SLOW.stream(replica, |pod, age| {
            deleted(pod, age).disrupted("DeletionByPodGC", age)
        }),
        &[],
    );
    check(
        &dump![SLOW.stream(replica, evicted), node("a1").scaled_down_for(0)],
        &[],
    );
}

#[test]
fn a_working_pod_a_second_for_ten_minutes_is_high_turnover() {
    check(
        &BUSY.stream(task, succeeded),
        &["warning pod_churn/high_turnover Job/shop/import"],
    );
    check(&Pace { every: 2, ..BUSY }.stream(task, succeeded), &[]);
    check(
        &Pace {
            from: 9 * MINUTE,
            ..BUSY
        }
        .stream(task, succeeded),
        &[],
    );
}
