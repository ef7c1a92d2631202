use serde_json::json;

use crate::{check::*, objects::*};

const NEVER: &str = "budget_never_allows PodDisruptionBudget/shop/web";

fn two_replicas(budget: Object) -> Vec<Object> {
    dump![
        nodes(&["a1", "a2", "a3"]),
        pod("web-0", "a1"),
        pod("web-1", "a2"),
        budget
    ]
}

#[test]
fn a_budget_never_allows_if_it_needs_every_pod_with_percentages_rounded_up() {
    let at_least =
        |amount| two_replicas(budget("web", 1, 2, 2).spec(json!({"minAvailable": amount})));
    let at_most = |amount| two_replicas(budget("web", 1, 2, 2).max_unavailable(amount));
    for strict in [
        at_least(json!(2)),
        at_least(json!("51%")),
        at_most(json!(0)),
        at_most(json!("0%")),
    ] {
        preflight(&strict, &[NEVER]).says("web-0 on a1");
    }
    for lenient in [
        at_least(json!(1)),
        at_least(json!("50%")),
        at_most(json!(1)),
        at_most(json!("1%")),
    ] {
        preflight(&lenient, &[]);
    }
}

#[test]
fn a_budget_that_cannot_be_computed_never_allows() {
    let failed = budget("web", 1, 0, 0).condition(
        "DisruptionAllowed",
        "False",
        HOUR,
        "SyncFailed",
        "no scale",
    );
    preflight(&two_replicas(failed), &[NEVER]).says("no scale");
}

#[test]
fn a_budget_over_no_pod_that_a_drain_moves_is_harmless() {
    preflight(&two_replicas(budget("api", 1, 0, 0)), &[]);
    preflight(
        &dump![network_agent_on("a1"), budget("cni", 1, 1, 1).within("net")],
        &[],
    );
}

#[test]
fn without_pods_a_budgets_status_decides() {
    preflight(&[budget("web", 2, 2, 2), budget("api", 1, 0, 0)], &[NEVER]).has_gap("No pods");
}

#[test]
fn budgets_overlap_only_if_a_pod_is_under_both() {
    let also = |selector| {
        dump![
            two_replicas(budget("web", 1, 2, 2)),
            budget("all", 1, 2, 2).selector(selector)
        ]
    };
    preflight(
        &also(json!({})),
        &[
            "overlapping_budgets PodDisruptionBudget/shop/all",
            "overlapping_budgets PodDisruptionBudget/shop/web",
        ],
    )
    .says("web-0, web-1");
    preflight(&also(term("canary", "Exists", &[])), &[]);
}

#[test]
fn a_budget_concerns_only_the_nodes_that_run_its_pods() {
    let objects = two_replicas(budget("web", 2, 2, 2));
    check_with("preflight --node=a1", &objects, &[NEVER]);
    check_with("preflight --node=a3", &objects, &[]);
}

#[test]
fn a_budget_that_is_used_up_for_now_is_a_risk_only_for_one_drain() {
    let used_up = two_replicas(budget("web", 2, 2, 3));
    check_with(
        "preflight --node=a1",
        &used_up,
        &["budget_exhausted PodDisruptionBudget/shop/web"],
    );
    preflight(&used_up, &[]);
    check_with(
        "preflight --node=a1",
        &two_replicas(budget("web", 1, 2, 2)),
        &[],
    );
}
