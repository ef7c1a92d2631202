//! `diagnose -f` on what `kubectl get pods -A` prints, against jq merely counting the JSON's items.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Serializer, Value, ser::PrettyFormatter};
use tempfile::NamedTempFile;

use crate::lab::Object;
use crate::objects::{self, PodState, ago};
use crate::output::{compare, heading, number, row};
use crate::population::{Population, STUCK_POD, has_claim};
use crate::stencil::Stencil;
use crate::usage::Finished;

/// How kubectl lays out a List.
struct Format {
    name: &'static str,
    opening: &'static str,
    separator: &'static str,
    closing: &'static str,
    item: fn(&Value) -> String,
}

const JSON: Format = Format {
    name: "JSON",
    opening: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n",
    separator: ",\n",
    closing: "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n",
    item: |pod| {
        let mut printer =
            Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"    "));
        pod.serialize(&mut printer).unwrap();
        textwrap::indent(
            &String::from_utf8(printer.into_inner()).unwrap(),
            "        ",
        )
    },
};

const YAML: Format = Format {
    name: "YAML",
    opening: "apiVersion: v1\nitems:\n",
    separator: "",
    closing: "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
    item: |pod| serde_saphyr::to_string(&[pod]).unwrap(),
};

pub fn run(binary: &Path, most_pods: usize) -> Result<()> {
    let small = measure(binary, most_pods / 10)?;
    let large = measure(binary, most_pods)?;
    heading("Growth with ten times the pods");
    row("", ["large", "small", "growth"]);
    for ((format, large), small) in [JSON, YAML].iter().zip(large).zip(small) {
        compare(
            &format!("{}: time, s", format.name),
            large.seconds,
            &[Some(small.seconds)],
        );
        compare(
            &format!("{}: peak memory, MiB", format.name),
            large.peak_mib,
            &[Some(small.peak_mib)],
        );
    }
    Ok(())
}

fn measure(binary: &Path, pods: usize) -> Result<[Finished; 2]> {
    heading(&format!("A dump of {pods} pods"));
    row("", ["kubesnag", "jq on JSON", "to jq"]);
    let json = write_dump(&JSON, pods)?;
    let jq = Finished::median(|| {
        Finished::run(Command::new("jq").arg(".items | length").arg(json.path()))
    })?;
    ensure!(
        jq.output.stdout == format!("{pods}\n").as_bytes(),
        "jq miscounted: {:?}",
        jq.output
    );
    let report = |format: &Format, dump: NamedTempFile| -> Result<Finished> {
        let ours = Finished::median(|| diagnose(binary, dump.path()))?;
        let size = number(dump.as_file().metadata()?.len() as f64 / f64::from(1 << 20));
        compare(
            &format!("{}, {size} MiB: time, s", format.name),
            ours.seconds,
            &[Some(jq.seconds)],
        );
        compare(
            &format!("{}: peak memory, MiB", format.name),
            ours.peak_mib,
            &[Some(jq.peak_mib)],
        );
        Ok(ours)
    };
    Ok([
        report(&JSON, json)?,
        report(&YAML, write_dump(&YAML, pods)?)?,
    ])
}

fn diagnose(binary: &Path, dump: &Path) -> Result<Finished> {
    let run = Finished::run(
        Command::new(binary)
            .args(["diagnose", "-o", "json", "--now", &ago(0), "-f"])
            .arg(dump),
    )?;
    let report: Value = serde_json::from_slice(&run.output.stdout).unwrap_or_default();
    let stuck: Vec<_> = report
        .items("/findings")
        .iter()
        .map(|finding| finding.text("/object/name"))
        .collect();
    let complaint = String::from_utf8_lossy(&run.output.stderr);
    ensure!(
        stuck == [STUCK_POD],
        "diagnose found {stuck:?} instead of the stuck pod: {complaint}"
    );
    Ok(run)
}

/// The stuck pod comes last.
fn write_dump(format: &Format, pods: usize) -> Result<NamedTempFile> {
    let stencil = |state, has_claim| {
        let mut pod = objects::pod(state, has_claim);
        // kubectl hides these.
        pod["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("managedFields");
        Stencil::new(&(format.item)(&pod))
    };
    let running = [false, true].map(|has_claim| stencil(PodState::Running, has_claim));
    let population = Population::new(pods);
    let mut dump = BufWriter::with_capacity(1 << 20, NamedTempFile::new()?);
    write!(dump, "{}", format.opening)?;
    for pod in 1..pods {
        let item = running[usize::from(has_claim(pod))].fill(&population.pod(pod));
        write!(dump, "{item}{}", format.separator)?;
    }
    let stuck = stencil(PodState::Terminating, false).fill(&population.stuck_pod());
    write!(dump, "{stuck}{}", format.closing)?;
    let dump = dump.into_inner()?;
    // Otherwise the kernel writes it out while the first run reads it.
    dump.as_file().sync_all()?;
    Ok(dump)
}
