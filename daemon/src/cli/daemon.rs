//! `posetape daemon`.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::input::{Drops, Out};
use super::{Outcome, exit_code, signals};
use crate::{Daemon, DaemonOptions, Event, seal_finished};

/// Seals every take that games publish, and prints each file's path
#[derive(clap::Args)]
#[command(after_help = "Example:\n  posetape daemon --out takes")]
pub(super) struct Args {
    #[command(flatten)]
    drops: Drops,
    #[command(flatten)]
    out: Out,
    /// Seal the takes that have ended, and exit
    #[arg(long)]
    once: bool,
}

pub(super) fn run(args: &Args) -> Outcome {
    let mut options = DaemonOptions::new(&args.out.out);
    options.drops.clone_from(&args.drops.drops);
    let has_failed = Arc::new(AtomicBool::new(false));
    let failed = has_failed.clone();
    let on_event = move |event| match event {
        Event::Sealed { file, .. } => _ = writeln!(io::stdout(), "{}", file.display()),
        Event::Failed { .. } => failed.store(true, Ordering::SeqCst),
    };
    if args.once {
        seal_finished(&options, on_event)?;
        return Ok(exit_code(!has_failed.load(Ordering::SeqCst)));
    }
    let signals = signals::listen()?;
    let daemon = Daemon::start(&options, on_event)?;
    signals.recv()?;
    tracing::info!("stopping");
    daemon.stop();
    Ok(exit_code(true))
}
