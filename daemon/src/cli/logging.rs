//! Logs on standard error.

use std::io::{self, IsTerminal};

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;

#[derive(clap::Args)]
#[group(id = "logging")]
#[command(next_help_heading = "Logging")]
pub(super) struct Args {
    /// The least urgent logs to show: off, error, warn, info or debug
    #[arg(long, global = true, env = "POSETAPE_LOG", default_value = "info", value_name = "LEVEL")]
    log: LevelFilter,
    /// How logs are written
    #[arg(
        long,
        global = true,
        env = "POSETAPE_LOG_FORMAT",
        default_value = "text",
        value_name = "FORMAT"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn start(args: &Args) {
    let no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    // A log that cannot be written must not stop a recording.
    let logs = tracing_subscriber::fmt()
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .with_max_level(args.log)
        .with_target(false);
    match args.log_format {
        Format::Text => logs.with_ansi(io::stderr().is_terminal() && !no_color).init(),
        Format::Json => logs.json().flatten_event(true).init(),
    }
}
