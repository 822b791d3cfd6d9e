//! A progress bar on standard error, for work that turns out to be long.

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::signals::{self, Signal};

const STEPS: u64 = 1000;
/// Work that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// A function to call with the part that is done. The bar shows only on a terminal, and goes when
/// the function is dropped.
pub(super) fn bar(action: &'static str) -> impl FnMut(f64) {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}% {eta:>4}");
    let bar = ProgressBar::new(STEPS)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_prefix(action)
        .with_finish(ProgressFinish::AndClear);
    move |done| {
        if bar.elapsed() > PATIENCE {
            bar.set_position((done * STEPS as f64) as u64);
        }
    }
}

/// Runs `work`, which writes `output`, under a bar. A signal unwinds it rather than end the
/// process, so that its temporary file goes too.
pub(super) fn while_writing<T>(
    action: &'static str,
    output: &Path,
    work: impl FnOnce(&mut dyn FnMut(f64)) -> posetape_format::Result<T>,
) -> Result<T, Box<dyn Error>> {
    let (signals, mut bar) = (signals::listen()?, bar(action));
    let mut on_progress = move |done| match signals.try_recv() {
        Ok(signal) if done < 1.0 => resume_unwind(Box::new(signal)),
        _ => bar(done),
    };
    match catch_unwind(AssertUnwindSafe(|| work(&mut on_progress)))
        .map_err(|cause| cause.downcast::<Signal>())
    {
        Ok(result) => Ok(result?),
        Err(Ok(_)) => Err(format!("stopped, so {} was not written", output.display()).into()),
        Err(Err(panic)) => resume_unwind(panic),
    }
}
