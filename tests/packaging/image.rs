//! What can be checked of the image with no container engine.

use std::process::Command;

use serde_json::Value;

use crate::programs::run;
use crate::{items, read, text};

#[test]
fn the_build_context_holds_every_target_that_cargo_looks_for() {
    let metadata =
        run(Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]));
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let root = format!("{}/", text(&metadata["workspace_root"]));
    let targets = items(&metadata["packages"])
        .iter()
        .flat_map(|package| items(&package["targets"]));
    let sources = targets.map(|target| text(&target["src_path"]).strip_prefix(&root).unwrap());

    let ignore = read(".dockerignore");
    for path in sources.chain(["Cargo.toml", "Cargo.lock", "LICENSE", "templates"]) {
        let allowed = format!("!{}", path.split('/').next().unwrap());
        assert!(
            ignore.lines().any(|line| line == allowed),
            ".dockerignore needs {allowed}"
        );
    }
}

#[test]
fn the_image_agrees_with_the_crate_and_the_chart() {
    let dockerfile = read("Dockerfile");
    let values: Value = serde_saphyr::from_str(&read("deploy/helm/kubesnag/values.yaml")).unwrap();
    let user = &values["podSecurityContext"];
    for expected in [
        format!("/rust:{}-", env!("CARGO_PKG_RUST_VERSION")),
        format!("\nUSER {}:{}\n", user["runAsUser"], user["runAsGroup"]),
        format!("\nEXPOSE {}\n", values["web"]["port"]),
    ] {
        assert!(
            dockerfile.contains(&expected),
            "the Dockerfile lacks {expected:?}"
        );
    }
    let chart: Value = serde_saphyr::from_str(&read("deploy/helm/kubesnag/Chart.yaml")).unwrap();
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
}
