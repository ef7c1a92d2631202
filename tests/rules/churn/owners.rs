//! Whose churn it is.

use serde_json::json;

use super::*;
use crate::check::*;

#[test]
fn pods_with_no_owner_group_by_the_stem_of_their_names() {
    let generated = |pod: Object, _| pod.metadata(json!({"generateName": "runner-"}));
    check(
        &STORM.stream(generated, deleted),
        &["critical pod_churn/deleted_young Pod/shop/runner"],
    );
    let named = |name: fn(i64) -> String| {
        STORM.stream(|pod, age| pod.metadata(json!({"name": name(age)})), deleted)
    };
    check(
        &named(|age| format!("probe-{age}-x7k2p")),
        &["critical pod_churn/deleted_young Pod/shop/probe"],
    );
    check(
        &named(|age| format!("{}-{age}", ["probe", "audit"][age as usize / 6 % 2])),
        &[],
    );
}

#[test]
fn the_top_owner_is_whatever_owns_the_replica_set() {
    check(
        &dump![
            STORM.stream(replica, deleted),
            replica_set("web-v1").owned_by("Rollout", "canary")
        ],
        &["critical pod_churn/deleted_young Rollout/shop/canary"],
    );
}

#[test]
fn pods_of_deleted_jobs_count_under_their_cron_job() {
    let expected = ["warning pod_churn/pods_failing CronJob/shop/report"];
    let of_job = |name: fn(i64) -> String| {
        STORM.stream(|pod, age| pod.task().owned_by("Job", &name(age)), failed)
    };
    let gone = |age| {
        job(&format!("run-{age}"))
            .owned_by("CronJob", "report")
            .watched("DELETED", 3)
    };
    let pods = of_job(|age| format!("run-{age}"));
    check(
        &dump![pods, (0..=STORM.from).map(gone).collect::<Vec<_>>()],
        &expected,
    );
    check(&pods, &[]);
    // A Job that was never seen is known by the minute in its name.
    check(
        &of_job(|age| format!("report-{}", 29_539_440 - age / MINUTE)),
        &expected,
    );
}
