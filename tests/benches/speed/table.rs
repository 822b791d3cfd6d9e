//! Prints each figure as it is measured.

use std::time::Duration;

/// What a ratio of our time to the other's should reach.
#[derive(Clone, Copy)]
pub enum Goal {
    /// It is only reported.
    None,
    AtMost(f64),
    TimesFaster(f64),
}

#[derive(Default)]
pub struct Table {
    short: Vec<String>,
}

impl Table {
    pub fn begin(&mut self, group: &str) {
        println!(
            "\n## {group}\n\n| Work | Ours | Beside | Theirs | Ratio | Goal |\n|---|---|---|---|---|---|"
        );
    }

    /// Our time for `work`, beside another's.
    pub fn ratio(
        &mut self,
        work: &str,
        ours: Duration,
        beside: &str,
        theirs: Duration,
        goal: Goal,
    ) {
        let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
        let (shown, goal) = match goal {
            Goal::None => (format!("{ratio:.2}×"), String::new()),
            Goal::AtMost(most) => {
                (format!("{ratio:.2}×"), self.judge(work, &format!("≤ {most}×"), ratio <= most))
            }
            Goal::TimesFaster(least) => (
                format!("{:.1}× faster", 1.0 / ratio),
                self.judge(work, &format!("≥ {least}× faster"), 1.0 / ratio >= least),
            ),
        };
        println!("| {work} | {ours:.2?} | {beside} | {theirs:.2?} | {shown} | {goal} |");
    }

    /// A figure that is no ratio of times, with its goal and whether that is met.
    pub fn figure(&mut self, work: &str, ours: &str, goal: Option<(&str, bool)>) {
        let goal = goal.map_or_else(String::new, |(goal, is_met)| self.judge(work, goal, is_met));
        println!("| {work} | {ours} | | | | {goal} |");
    }

    fn judge(&mut self, work: &str, goal: &str, is_met: bool) -> String {
        if !is_met {
            self.short.push(format!("{work}: {goal}"));
        }
        format!("{goal}: {}", if is_met { "met" } else { "SHORT" })
    }

    pub fn finish(self) {
        println!("\n{} short of the goal", self.short.len());
        self.short.iter().for_each(|work| println!("- {work}"));
    }
}

/// The time that `fraction` of the samples do not exceed.
pub fn percentile(samples: &mut [Duration], fraction: f64) -> Duration {
    samples.sort();
    samples[((samples.len() - 1) as f64 * fraction).round() as usize]
}
