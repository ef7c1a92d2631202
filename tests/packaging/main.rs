//! Static checks of what ships beside the binary: rules, routes, runbooks, dashboards, chart and image.

mod alertmanager;
mod chart;
mod dashboards;
mod generated;
mod image;
mod programs;
mod rules;
mod runbooks;

use std::fs;
use std::path::{Path, PathBuf};

/// Tests run in the repository's root, so every path here is relative to it.
fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(&folder).unwrap();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty(), "{} is empty", folder.as_ref().display());
    files.sort();
    files
}

#[track_caller]
fn items(list: &serde_json::Value) -> &[serde_json::Value] {
    list.as_array().expect("a list")
}

#[track_caller]
fn text(value: &serde_json::Value) -> &str {
    value.as_str().expect("a string")
}
