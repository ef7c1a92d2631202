//! `kubesnag diagnose`

use clap::Args;

use super::{Outcome, flags::FindingFlags, input::Input, print::print};
use crate::{incident::diagnose, model::Kind};

#[derive(Args)]
pub struct Diagnose {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    findings: FindingFlags,
}

impl Diagnose {
    pub fn run(&self) -> anyhow::Result<Outcome> {
        let snapshot = self.input.read(self.findings.settings(), Kind::watched())?;
        let report = diagnose(&snapshot.cluster, snapshot.now);
        print(self.input.output, &report, |terminal| {
            terminal.report(&report, &snapshot.source)
        })?;
        Ok(if report.findings.is_empty() {
            Outcome::Clear
        } else {
            Outcome::Found
        })
    }
}
