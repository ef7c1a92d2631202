//! Churn in a watch stream.

use serde_json::json;

use crate::{check::*, objects::*};

/// Pods that are born at a steady pace, and that each last for `life`.
#[derive(Clone, Copy)]
struct Pace {
    every: i64,
    life: i64,
    /// How long ago the first one ended.
    from: i64,
    /// The last one ended no later than this.
    until: i64,
}

const STORM: Pace = Pace { every: 6, life: 5, from: 4 * MINUTE, until: 0 };
const SLOW: Pace = Pace { every: 4 * MINUTE, life: 4 * MINUTE, from: 40 * MINUTE, until: 0 };
const BUSY: Pace = Pace { every: 1, life: 20, from: 11 * MINUTE, until: 0 };

impl Pace {
    /// `end` turns a pod into what it was when it ended, at the age given.
    fn stream(self, born: impl Fn(Object, i64) -> Object, end: impl Fn(Object, i64) -> Object) -> Vec<Object> {
        let ages = (self.until..=self.from).rev().step_by(self.every as usize);
        let life = |age: i64| {
            let pod = born(pod(&format!("web-{age}"), "a1").aged(age + self.life), age);
            [pod.clone().watched("ADDED", 1), end(pod, age).watched("DELETED", 2)]
        };
        ages.flat_map(life).collect()
    }
}

fn replica(pod: Object, _: i64) -> Object {
    pod.of_deployment("web", "v1")
}

fn task(pod: Object, _: i64) -> Object {
    pod.task().owned_by("Job", "import")
}

fn deleted(pod: Object, age: i64) -> Object {
    pod.deleted(age, 30)
}

fn evicted(pod: Object, age: i64) -> Object {
    deleted(pod, age).disrupted("EvictionByEvictionAPI", age)
}

fn failed(pod: Object, age: i64) -> Object {
    pod.exited(1, age)
}

fn succeeded(pod: Object, age: i64) -> Object {
    pod.exited(0, age)
}

#[track_caller]
fn storm_of(cause: &str, objects: &[Object]) -> Report {
    check(objects, &[&format!("critical pod_churn/{cause} Deployment/shop/web")])
}

#[test]
fn ten_wasted_pods_in_each_of_three_minutes_are_a_storm() {
    let storm = STORM.stream(replica, deleted);
    storm_of("deleted_young", &storm).says("wasted 30 pods").never_says("estimated");
    check(&Pace { every: 7, ..STORM }.stream(replica, deleted), &[]);
    check_with("diagnose --storm-pods=11", &storm, &[]);
}

#[test]
fn one_burst_or_a_storm_that_is_over_is_no_storm() {
    check(&Pace { every: 1, from: 110, ..STORM }.stream(replica, failed), &[]);
    check(&Pace { from: 15 * MINUTE, until: 6 * MINUTE, ..STORM }.stream(replica, failed), &[]);
}

#[test]
fn a_pod_that_lasts_over_two_minutes_is_not_wasted() {
    storm_of("pods_failing", &Pace { life: 120, ..STORM }.stream(replica, failed)).says("exit code 1");
    check(&Pace { life: 121, ..STORM }.stream(replica, failed), &[]);
}

#[test]
fn a_pod_that_succeeds_on_its_way_out_is_still_wasted() {
    storm_of("deleted_young", &STORM.stream(replica, |pod, age| deleted(pod, age).exited(0, age)));
}

#[test]
fn a_pod_counts_once_however_often_it_is_seen() {
    let few = Pace { every: 10, ..STORM }.stream(replica, deleted);
    check(&dump![few, few], &[]);
}

#[test]
fn one_name_under_many_uids_counts_each_time() {
    let reborn = |pod: Object, _| pod.metadata(json!({"name": "orders-1"})).owned_by("Cluster", "orders");
    check(&STORM.stream(reborn, deleted), &["critical pod_churn/deleted_young Cluster/shop/orders"]);
}

#[test]
fn the_disruption_condition_names_who_ended_them() {
    let causes = [
        ("taint_eviction", "DeletionByTaintManager"),
        ("preempted", "PreemptionByScheduler"),
        ("evicted", "EvictionByEvictionAPI"),
    ];
    for (cause, reason) in causes {
        storm_of(cause, &STORM.stream(replica, |pod, age| deleted(pod, age).disrupted(reason, age)));
        let called_off = |pod, age| deleted(pod, age).condition("DisruptionTarget", "False", age, reason, "");
        storm_of("deleted_young", &STORM.stream(replica, called_off));
    }
}

#[test]
fn the_kubelets_reason_tells_pressure_from_rejection() {
    let refused = |reason, message| STORM.stream(replica, |pod, age| pod.refused(reason, message, age));
    storm_of("node_pressure", &refused("Evicted", "Pod was rejected: The node had condition: [DiskPressure]."));
    storm_of("kubelet_rejected", &refused("OutOfcpu", "Pod Node didn't have enough resource")).says("OutOfcpu");
    storm_of("kubelet_rejected", &refused("BrandNewReason", "Pod was rejected: no")).says("BrandNewReason");
    storm_of("pods_failing", &refused("DeadlineExceeded", "Pod was active on the node longer than the deadline"));
}

#[test]
fn the_cause_is_what_ended_most_of_them() {
    let mostly_failing = |pod, age| if age % 18 == 0 { evicted(pod, age) } else { failed(pod, age) };
    storm_of("pods_failing", &STORM.stream(replica, mostly_failing)).says("20 pods_failing, 10 evicted");
}

#[test]
fn a_template_that_keeps_changing_is_flapping_and_one_change_is_not() {
    let flapping = |pod: Object, age: i64| pod.of_deployment("web", &format!("v{}", age / 12 % 2));
    storm_of("template_flapping", &STORM.stream(flapping, deleted)).says("--show-managed-fields");
    let once = |pod: Object, age: i64| pod.of_deployment("web", if age > 90 { "v1" } else { "v2" });
    storm_of("deleted_young", &STORM.stream(once, deleted));
}

#[test]
fn tasks_that_ran_and_failed_are_a_warning_and_rejected_ones_are_critical() {
    check(&STORM.stream(task, failed), &["warning pod_churn/pods_failing Job/shop/import"]);
    let rejected = |pod: Object, age| pod.refused("OutOfcpu", "", age);
    check(&STORM.stream(task, rejected), &["critical pod_churn/kubelet_rejected Job/shop/import"]);
}

#[test]
fn tasks_that_succeed_or_ran_before_a_plain_deletion_have_done_their_work() {
    check(&STORM.stream(task, succeeded), &[]);
    check(&STORM.stream(task, deleted), &[]);
    let never_ran = |pod, age| task(pod, age).status(json!({"phase": "Pending"}));
    check(&STORM.stream(never_ran, deleted), &["critical pod_churn/deleted_young Job/shop/import"]);
}

#[test]
fn a_rollout_or_a_scale_down_is_silent() {
    let old = Pace { life: HOUR, ..STORM }.stream(replica, deleted);
    let new = (0..40).map(|index| pod(&format!("new-{index}"), "a1").aged(index * 6).of_deployment("web", "v2"));
    check(&old, &[]);
    check(&dump![old, new.clone().collect::<Vec<_>>()], &[]);
}

#[test]
fn scaling_up_and_straight_down_again_is_silent() {
    let all_at_once = |pod, age| replica(pod, age).aged(130);
    check(&Pace { every: 1, from: 125, until: 10, ..STORM }.stream(all_at_once, deleted), &[]);
}

#[test]
fn pods_with_no_owner_group_by_the_stem_of_their_names() {
    let generated = |pod: Object, _| pod.metadata(json!({"generateName": "runner-"}));
    check(&STORM.stream(generated, deleted), &["critical pod_churn/deleted_young Pod/shop/runner"]);
    let named = |name: fn(i64) -> String| STORM.stream(|pod, age| pod.metadata(json!({"name": name(age)})), deleted);
    check(&named(|age| format!("probe-{age}-x7k2p")), &["critical pod_churn/deleted_young Pod/shop/probe"]);
    check(&named(|age| format!("{}-{age}", ["probe", "audit"][age as usize / 6 % 2])), &[]);
}

#[test]
fn the_top_owner_is_whatever_owns_the_replica_set() {
    check(
        &dump![STORM.stream(replica, deleted), replica_set("web-v1").owned_by("Rollout", "canary")],
        &["critical pod_churn/deleted_young Rollout/shop/canary"],
    );
}

#[test]
fn pods_of_deleted_jobs_count_under_their_cron_job() {
    let expected = ["warning pod_churn/pods_failing CronJob/shop/report"];
    let of_job = |name: fn(i64) -> String| STORM.stream(|pod, age| pod.task().owned_by("Job", &name(age)), failed);
    let gone = |age| job(&format!("run-{age}")).owned_by("CronJob", "report").watched("DELETED", 3);
    let pods = of_job(|age| format!("run-{age}"));
    check(&dump![pods, (0..=STORM.from).map(gone).collect::<Vec<_>>()], &expected);
    check(&pods, &[]);
    // A Job that was never seen is known by the minute in its name.
    check(&of_job(|age| format!("report-{}", 29_539_440 - age / MINUTE)), &expected);
}

#[test]
fn ten_pods_replaced_over_half_an_hour_are_a_slow_loop() {
    check(&SLOW.stream(replica, evicted), &["warning pod_churn/evicted Deployment/shop/web"]).says("replaced 10 pods");
    check(&Pace { from: 36 * MINUTE, ..SLOW }.stream(replica, evicted), &[]);
    let brief = Pace { every: MINUTE, life: MINUTE, from: 25 * MINUTE, until: 0 };
    check(&brief.stream(replica, evicted), &[]);
}

#[test]
fn long_lives_scaling_rollouts_and_tasks_make_no_slow_loop() {
    check(&Pace { life: 12 * MINUTE, from: HOUR, ..SLOW }.stream(replica, evicted), &[]);
    check(&Pace { life: 2 * MINUTE, from: HOUR, ..SLOW }.stream(replica, deleted), &[]);
    check(&SLOW.stream(|pod, age| pod.of_deployment("web", &format!("v{age}")), deleted), &[]);
    check(&SLOW.stream(task, succeeded), &[]);
}

#[test]
fn pods_that_go_with_their_nodes_make_no_slow_loop() {
    check(&SLOW.stream(replica, |pod, age| deleted(pod, age).disrupted("DeletionByPodGC", age)), &[]);
    check(&dump![SLOW.stream(replica, evicted), node("a1").scaled_down_for(0)], &[]);
}

#[test]
fn a_working_pod_a_second_for_ten_minutes_is_high_turnover() {
    check(&BUSY.stream(task, succeeded), &["warning pod_churn/high_turnover Job/shop/import"]);
    check(&Pace { every: 2, ..BUSY }.stream(task, succeeded), &[]);
    check(&Pace { from: 9 * MINUTE, ..BUSY }.stream(task, succeeded), &[]);
}
