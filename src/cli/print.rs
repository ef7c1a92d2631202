//! Standard output.

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::Context;
use clap::ValueEnum;
use serde::Serialize;

use crate::output::terminal::Terminal;

const WIDEST: usize = 100;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, anstream::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the report")
        }
        _ => Ok(()),
    }
}

pub fn print(
    format: Format,
    json: &impl Serialize,
    text: impl FnOnce(&mut Terminal<&mut dyn Write>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let width = if io::stdout().is_terminal() {
        textwrap::termwidth().clamp(40, WIDEST)
    } else {
        WIDEST
    };
    to_stdout(|out| match format {
        Format::Json => serde_json::to_writer_pretty(&mut *out, json)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out)),
        Format::Text => text(&mut Terminal { out, width }),
    })
}
