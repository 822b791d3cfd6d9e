//! Choosing a clip's rate, and the times at which it is stored.

use crate::{Rate, Result, limits};

/// Slower than this, keys are an animator's poses rather than frames.
const LEAST_FRAME_RATE: f64 = 12.0;
/// Seconds in which nothing moves, but which the rounding of times cannot bridge.
const INSTANT: f64 = 1e-8;
/// The grids that sparse keys are tried on.
const USUAL_RATES: [u32; 6] = [30, 24, 25, 60, 50, 120];

/// How a clip moves between its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Between {
    /// As a sequence blends.
    Straight,
    /// Its frames are samples of a motion, and may be blended as a sequence's are.
    #[cfg_attr(not(feature = "fbx"), allow(dead_code))]
    Sampled,
    /// In a way of its own, which may need more keys to follow.
    Curved,
}

/// A set of times. Tracks mostly repeat each other's, so it drops repeats as it grows.
#[derive(Default)]
pub(crate) struct Times {
    times: Vec<f64>,
    distinct: usize,
}

impl Times {
    pub(crate) fn add(&mut self, times: impl IntoIterator<Item = f64>) {
        self.times.extend(times.into_iter().filter(|&time| time >= 0.0).map(f64::abs));
        if self.times.len() >= 2 * self.distinct {
            self.settle();
        }
    }

    fn settle(&mut self) {
        self.times.sort_by(f64::total_cmp);
        self.times.dedup();
        self.distinct = self.times.len();
    }

    pub(super) fn into_sorted(mut self) -> Vec<f64> {
        self.settle();
        self.times
    }
}

/// When a clip has keys.
pub(crate) struct Timing {
    pub(crate) keys: Times,
    /// The keys at which a value may jump.
    pub(crate) jumps: Times,
    pub(crate) between: Between,
}

/// A time at which a pose is stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Key {
    /// In the sequence.
    pub(super) time: f64,
    /// In the clip. It differs from `time` by the rounding of the file's key times.
    pub(super) source: f64,
    /// If the pose may jump here, the clip's last time before it does.
    pub(super) before_jump: Option<f64>,
}

pub(super) struct Timeline {
    pub(super) rate: Option<Rate>,
    /// From time 0, in order.
    pub(super) keys: Vec<Key>,
    pub(super) is_curved: bool,
}

impl Timing {
    pub(crate) fn new(between: Between) -> Self {
        Self { keys: Times::default(), jumps: Times::default(), between }
    }

    pub(super) fn timeline(self, stated_rate: Option<Rate>) -> Result<Timeline> {
        let (times, jumps) = (self.keys.into_sorted(), self.jumps.into_sorted());
        let end = times.last().copied().unwrap_or(0.0);
        limits::check_time(end)?;
        let is_plain = self.between == Between::Straight && jumps.is_empty();
        let (rate, is_gridded) = choose_rate(&times, stated_rate, is_plain);
        // A few keys that are days apart must not become millions of poses.
        let most_frames = 64 * times.len() as u64 + 20_000;
        let grid = rate.filter(|rate| is_gridded && rate.keys_in(end) <= most_frames);

        let mut keys: Vec<Key> = Vec::new();
        let mut add = |key: Key| match keys.last_mut() {
            // Keys that only rounding tells apart are one, and whatever moves between them jumps.
            Some(last) if key.time - last.time < 1e-6 => {
                last.before_jump = last.before_jump.or(Some(last.source - INSTANT));
                last.source = last.source.max(key.source);
            }
            _ => keys.push(key),
        };
        let on_frame = |time: f64| Key { time, source: time, before_jump: None };
        add(on_frame(0.0));
        let mut next_frame = 1;
        for &source in times.iter().filter(|&&source| source > 0.0) {
            let mut time = source;
            if let Some(rate) = grid {
                let frame = frame_of(source, rate);
                time = frame.map_or(source, |frame| rate.time_of(frame));
                while rate.time_of(next_frame) < time {
                    add(on_frame(rate.time_of(next_frame)));
                    next_frame += 1;
                }
                next_frame = frame.map_or(next_frame, |frame| frame + 1);
            }
            let jumps = jumps.binary_search_by(|jump| jump.total_cmp(&source)).is_ok();
            add(Key { time, source, before_jump: jumps.then_some(source - INSTANT) });
        }
        let is_curved = match self.between {
            Between::Straight => false,
            Between::Sampled => rate.is_none() || is_gridded && grid.is_none(),
            Between::Curved => true,
        };
        Ok(Timeline { rate, keys, is_curved })
    }
}

/// The clip's rate, and whether it is stored on each frame of that rate.
fn choose_rate(times: &[f64], stated: Option<Rate>, is_plain: bool) -> (Option<Rate>, bool) {
    let fits = |rate: &Rate| times.iter().all(|&time| frame_of(time, *rate).is_some());
    let mut intervals: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.retain(|&interval| interval > 1e-4);
    intervals.sort_by(f64::total_cmp);
    let Some(&median) = intervals.get(intervals.len() / 2) else { return (stated, true) };
    // The times are rounded, so the whole span gives the rate more exactly than one interval.
    let rate_with = |interval: f64| {
        let frames: f64 = intervals.iter().map(|each| (each / interval).round()).sum();
        Rate::near(frames / intervals.iter().sum::<f64>(), 4e-4)
    };
    let own = [median, intervals[0]].into_iter().filter_map(rate_with).find(fits);
    let is_frame_rate = |rate: &Rate| rate.fps() >= LEAST_FRAME_RATE - 1e-3;
    let mut usual = USUAL_RATES.into_iter().filter_map(|fps| Rate::new(fps, 1).ok());
    let fitting = (stated.filter(fits))
        .or(own.filter(|rate| is_frame_rate(rate) || is_plain && times.len() > 2))
        .or_else(|| usual.clone().find(fits).filter(|_| median > 1.0 / 125.0));
    match (fitting, Rate::near(1.0 / median, 4e-4).filter(is_frame_rate)) {
        (Some(rate), _) => (Some(rate), true),
        // Frames at uneven times, as a game makes them, stay as they are.
        (None, Some(measured)) => (stated.or((!is_plain).then_some(measured)), false),
        (None, None) => (stated.or(usual.next()), true),
    }
}

/// The frame that `time` is, but for rounding to `f32` or to a few decimals.
fn frame_of(time: f64, rate: Rate) -> Option<u64> {
    let frames = time * rate.fps();
    let slack = (2e-3 + frames * 2.0 * f64::from(f32::EPSILON)).min(0.25);
    let slack = slack.min((1e-4 + time * 2.0 * f64::from(f32::EPSILON)) * rate.fps());
    ((frames - frames.round()).abs() <= slack).then_some(frames.round() as u64)
}
