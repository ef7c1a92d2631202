//! The measurements of trouble, and the findings.

use std::fmt;

use strum::IntoEnumIterator;

use super::writer::Writer;
use crate::{
    incident::{Report, Severity},
    model::{Deletion, Kind, Name, Object, Pod, Signal, Time},
    state::Cluster,
};

pub fn write_pods(writer: &mut Writer, cluster: &Cluster, now: Time) -> fmt::Result {
    const TERMINATING: &str = "kubesnag_pod_terminating_seconds";
    const OVERDUE: &str = "kubesnag_pod_terminating_overdue_seconds";
    let visible = cluster.pods.unsettled().filter(|pod| {
        cluster.settings.scope.includes(&pod.shape.namespace) && cluster.sees(Kind::Pod)
    });
    let mut worst = writer.worst(
        &[TERMINATING, OVERDUE],
        visible.filter_map(|pod| Some((pod.deletion()?, pod))),
        |(deletion, pod)| (deletion.deadline, pod.uid),
    );
    // During a relist one name can be here under two UIDs, which would repeat a series.
    worst.sort_by_key(|(_, pod)| (&pod.shape.namespace, &pod.name));
    worst.dedup_by_key(|(_, pod)| (&pod.shape.namespace, &pod.name));
    let pods: Vec<(Deletion, &Pod, Object)> = worst
        .into_iter()
        .map(|(deletion, pod)| (deletion, pod, cluster.owners.top(pod)))
        .collect();
    let series = |start: fn(&Deletion) -> Time| {
        pods.iter().map(move |(deletion, pod, owner)| {
            let labels = [
                ("namespace", &*pod.shape.namespace),
                ("pod", &*pod.name),
                ("node", &*pod.node),
                ("owner_kind", &*owner.kind),
                ("owner_name", &*owner.name),
            ];
            (labels, now.since(start(deletion)))
        })
    };
    writer.gauge(
        TERMINATING,
        "Time since the deletion of a pod that still exists was requested.",
        series(|deletion| deletion.requested),
    )?;
    writer.gauge(
        OVERDUE,
        "Time since the grace period of a terminating pod ended, or 0 while it runs.",
        series(|deletion| deletion.deadline),
    )
}

pub fn write_report(writer: &mut Writer, report: &Report) -> fmt::Result {
    let (now, measured) = (report.now, &report.measurements);
    let mut by_node = |name, help, nodes: &[(Time, Name)]| {
        let nodes = writer.worst(&[name], nodes, |node| *node);
        writer.gauge(
            name,
            help,
            nodes
                .iter()
                .map(|(since, node)| ([("node", &**node)], now.since(*since))),
        )
    };
    by_node(
        "kubesnag_node_not_ready_seconds",
        "Time since a node stopped being Ready.",
        &measured.nodes_not_ready,
    )?;
    by_node(
        "kubesnag_drain_stalled_seconds",
        "Time since the drain of a node last made progress.",
        &measured.drains_stalled,
    )?;

    let name = "kubesnag_multi_attach_seconds";
    let series = writer
        .worst(&[name], &measured.volumes_held, |held| *held)
        .into_iter()
        .map(|(since, held)| {
            let labels = [
                ("namespace", &*held.pod.namespace),
                ("pod", &held.pod.name),
                ("node", &held.node),
                ("persistentvolume", &held.volume),
                ("holder_node", &held.holder_node),
            ];
            (labels, now.since(*since))
        });
    writer.gauge(
        name,
        "Time for which a pod has waited for a single-node volume that is attached elsewhere.",
        series,
    )?;

    let name = "kubesnag_volume_affinity_pending_seconds";
    let series = writer
        .worst(&[name], &measured.pods_pending, |pending| *pending)
        .into_iter();
    let series = series.map(|(since, (pod, claim))| {
        (
            [
                ("namespace", &*pod.namespace),
                ("pod", &pod.name),
                ("persistentvolumeclaim", claim),
            ],
            now.since(*since),
        )
    });
    writer.gauge(
        name,
        "Time for which a pod has been unschedulable on the nodes that its volume allows.",
        series,
    )?;

    write_findings(writer, report)
}

fn write_findings(writer: &mut Writer, report: &Report) -> fmt::Result {
    let name = "kubesnag_finding_age_seconds";
    writer.note_dropped(
        name,
        report.findings.len().saturating_sub(writer.max_series),
    );
    let series = report
        .worst_first()
        .take(writer.max_series)
        .map(|finding| (finding.labels(), report.now.since(finding.trouble.since)));
    writer.gauge(name, "Age of the trouble behind a finding.", series)?;

    let mut totals: Vec<Vec<i64>> = Signal::iter()
        .map(|_| Severity::iter().map(|_| 0).collect())
        .collect();
    report
        .findings
        .iter()
        .for_each(|finding| totals[finding.signal() as usize][finding.severity as usize] += 1);
    let pairs =
        Signal::iter().flat_map(|signal| Severity::iter().map(move |severity| (signal, severity)));
    let series = pairs.map(|(signal, severity)| {
        (
            [("signal", signal.into()), ("severity", severity.into())],
            totals[signal as usize][severity as usize],
        )
    });
    writer.gauge(
        "kubesnag_findings",
        "Findings, whatever the series cap.",
        series,
    )
}
