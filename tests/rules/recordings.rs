//! Dumps of a real control plane, against the answers beside them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::check::{Report, kubesnag, name, text};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

/// Judges `files` as of the time in the folder's `expected.json`, and compares.
fn assert_as_expected(folder: &Path, files: impl Iterator<Item = PathBuf>) {
    println!("{}", folder.display());
    let expected: Value =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let mut command = kubesnag();
    command.args(["diagnose", "-o", "json", "--now", text(&expected["now"])]);
    for file in files {
        command.arg("-f").arg(file);
    }
    let report = Report::of(&command.output().unwrap());
    let (found, wanted) = (report.entries(), expected["findings"].as_array().unwrap());

    let pages = found
        .iter()
        .filter(|finding| finding["severity"] == "critical");
    assert_eq!(expected["pages"], pages.count(), "{found:#?}");
    assert_eq!(found.len(), wanted.len(), "{found:#?}");
    let about = |object: &Value| {
        let object = text(object).to_owned();
        found
            .iter()
            .filter(move |finding| name(&finding["object"]) == object)
    };
    for want in wanted {
        let finding = about(&want["object"]).find(|finding| finding["signal"] == want["signal"]);
        let finding = finding.unwrap_or_else(|| panic!("missed {want}"));
        assert_eq!(finding["cause"], want["cause"], "{want}");
        if let Some(root) = want.get("root") {
            assert_eq!(name(&finding["root"]["object"]), text(root), "{want}");
            assert!(
                about(root).all(|root| root["incident"] == finding["incident"]),
                "{want}"
            );
        }
    }
}

#[test]
fn every_recording_gives_its_expected_findings() {
    let folders: Vec<PathBuf> = children(RECORDINGS.as_ref())
        .filter(|path| path.is_dir())
        .collect();
    assert_eq!(folders.len(), 21);
    for folder in &folders {
        assert_as_expected(
            folder,
            children(folder).filter(|file| !file.ends_with("expected.json")),
        );
    }
}

#[test]
fn the_recorded_recreate_loop_is_found_without_its_watch_stream() {
    let mut command = kubesnag();
    command.args([
        "diagnose",
        "-o",
        "json",
        "-f",
        &format!("{RECORDINGS}/operator-recreate-loop/cluster.json"),
    ]);
    let report = Report::of(&command.output().unwrap());
    let [storm] = report.says("estimated").entries() else {
        panic!("{:#?}", report.entries());
    };
    // The dump has only Scheduled events, which do not say what ended the pods.
    assert_eq!(
        [&storm["signal"], &storm["cause"]],
        ["pod_churn", "unknown"]
    );
}

#[test]
fn quiet_recordings_are_quiet_without_their_watch_streams_too() {
    for recording in ["quiet-batch-job", "quiet-rolling-restart"] {
        let folder = Path::new(RECORDINGS).join(recording);
        assert_as_expected(&folder, [folder.join("cluster.json")].into_iter());
    }
}
