//! A progress bar on standard error, for work that turns out to be long.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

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
