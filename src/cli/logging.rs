//! The log.

use clap::{Args, ValueEnum};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt,
    prelude::*,
};

#[derive(Args)]
#[command(next_help_heading = "Log")]
pub struct Logging {
    /// error, warn, info, debug, trace or off [default: info when serving, else error]
    #[arg(long = "log.level", value_name = "LEVEL", global = true)]
    level: Option<LevelFilter>,
    /// The form of log lines
    #[arg(
        long = "log.format",
        value_name = "FORMAT",
        global = true,
        default_value = "text"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Logging {
    /// Only kubesnag's own lines pass: libraries log requests and bodies, which hold tokens and objects.
    pub fn start(&self, serving: bool) {
        let level = self.level.unwrap_or(if serving {
            LevelFilter::INFO
        } else {
            LevelFilter::ERROR
        });
        let lines = fmt::layer()
            .with_writer(std::io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry()
            .with(lines)
            .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level))
            .init();
    }
}
