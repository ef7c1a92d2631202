//! What users set on their objects: annotations that quieten, and labels that route.

use serde_json::json;

use crate::{check::*, churn::estimate::pile, objects::*};

const IGNORE: &str = "kubesnag/ignore";
const PAGE: &str = "critical pod_terminating/unknown Pod/shop/db-0";

fn stuck(name: &str) -> Object {
    pod(name, "a1").stateful().overdue(HOUR)
}

fn capped(name: &str) -> Object {
    namespace(name).annotated("kubesnag/max-severity", "warning")
}

#[test]
fn ignore_takes_true_or_a_list_of_signals() {
    let cases: [(&str, &[&str]); 4] = [
        ("true", &[]),
        ("pod_churn, pod_terminating", &[]),
        ("pod_churn", &[PAGE]),
        ("false", &[PAGE]),
    ];
    for (value, expected) in cases {
        check(&dump![stuck("db-0").annotated(IGNORE, value)], expected);
        check(
            &dump![stuck("db-0"), namespace("shop").annotated(IGNORE, value)],
            expected,
        );
    }
}

#[test]
fn ignore_covers_neither_other_namespaces_nor_the_pods_of_a_node() {
    let ignored = [namespace("other"), node("a1")].map(|object| object.annotated(IGNORE, "true"));
    check(&dump![stuck("db-0"), ignored], &[PAGE]);
}

#[test]
fn ignore_on_the_pods_covers_their_owners_churn() {
    let pods = pile(0)
        .into_iter()
        .map(|pod| pod.annotated(IGNORE, "pod_churn"));
    check(&pods.collect::<Vec<_>>(), &[]);
}

#[test]
fn an_ignored_nodes_consequences_are_still_one_incident() {
    let dead = node("a1").silent_for(2 * HOUR).annotated(IGNORE, "true");
    check(&dump![dead], &[]);
    check(
        &dump![dead, stuck("db-0"), stuck("db-1")],
        &[
            "critical pod_terminating/node_down Pod/shop/db-0 in Node/a1",
            "info pod_terminating/node_down Pod/shop/db-1 in Node/a1",
        ],
    );
}

#[test]
fn max_severity_caps_only_its_own_namespace() {
    check(
        &dump![stuck("db-0"), capped("shop")],
        &["warning pod_terminating/unknown Pod/shop/db-0"],
    );
    check(&dump![stuck("db-0"), capped("other")], &[PAGE]);
}

#[test]
fn a_capped_pod_does_not_make_its_root_page() {
    check(
        &dump![
            node("a1").silent_for(2 * HOUR),
            stuck("db-0"),
            capped("shop")
        ],
        &[
            "warning node_not_ready/unreachable Node/a1",
            "info pod_terminating/node_down Pod/shop/db-0 from Node/a1",
        ],
    );
}

#[test]
fn an_older_capped_pod_does_not_swallow_another_namespaces_page() {
    check(
        &dump![
            node("a2"),
            stuck("db-0"),
            stuck("test-0").overdue(2 * HOUR).within("dev"),
            capped("dev")
        ],
        &[
            "critical pod_terminating/node_gone Pod/shop/db-0 in Node/a1",
            "info pod_terminating/node_gone Pod/dev/test-0 in Node/a1",
        ],
    );
}

#[test]
fn namespace_flags_narrow_the_report() {
    let objects = dump![stuck("db-0"), stuck("test-0").within("dev")];
    check_with("diagnose -n shop", &objects, &[PAGE]);
    check_with("diagnose --exclude-namespace=dev", &objects, &[PAGE]);
}

#[test]
fn a_copied_label_comes_from_the_pod_then_its_namespace_then_its_node() {
    let objects = dump![
        stuck("db-0").label("team", "pod").label("secret", "pod"),
        namespace("shop")
            .label("team", "namespace")
            .label("example.com/tier", "namespace"),
        node("a1")
            .label("example.com/tier", "node")
            .label("pool", "node"),
    ];
    let command = "diagnose --copy-pod-label=team,absent --copy-namespace-label=team,example.com/tier --copy-node-label=example.com/tier,pool";
    assert_eq!(
        check_with(command, &objects, &[PAGE]).entries()[0]["labels"],
        json!({"label_team": "pod", "label_example_com_tier": "namespace", "label_pool": "node"})
    );
    assert_eq!(check(&objects, &[PAGE]).entries()[0].get("labels"), None);
}
