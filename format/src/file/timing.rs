//! The median frame time and the hitches, in memory that does not grow with the take.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::{Frame, Hitch, Rate};

/// One missed refresh doubles a frame's time. This catches it through ordinary jitter.
const HITCH_FACTOR: f64 = 1.75;
const LISTED_HITCHES: usize = 1024;
/// Keeps the exponent and 8 bits of fraction: bins are at most 0.4% wide.
const BIN_SHIFT: u32 = 44;
/// Under half the distance from a whole rate to its broadcast twin.
const RATE_TOLERANCE: f64 = 4e-4;

#[derive(Default)]
struct Bin {
    count: u64,
    sum: f64,
}

impl Bin {
    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }
}

#[derive(Default)]
pub(crate) struct Timing {
    last_time: Option<f64>,
    last_number: u64,
    bins: BTreeMap<u64, Bin>,
    /// Interval, time and frame. Positive floats sort as their bits do.
    longest: BinaryHeap<Reverse<(u64, u64, u64)>>,
}

impl Timing {
    pub(crate) fn last_time(&self) -> Option<f64> {
        self.last_time
    }

    pub(crate) fn last_number(&self) -> u64 {
        self.last_number
    }

    pub(crate) fn add(&mut self, frame: &Frame) {
        self.last_number = frame.number;
        let before = self.last_time.replace(frame.time).filter(|_| !frame.after_break);
        let Some(interval) = before.map(|before| frame.time - before).filter(|&gap| gap > 0.0)
        else {
            return;
        };
        let bin = self.bins.entry(interval.to_bits() >> BIN_SHIFT).or_default();
        bin.count += 1;
        bin.sum += interval;
        let entry = Reverse((interval.to_bits(), frame.time.to_bits(), frame.number));
        if self.longest.len() < LISTED_HITCHES {
            self.longest.push(entry);
        } else if let Some(mut shortest) = self.longest.peek_mut().filter(|least| entry < **least) {
            *shortest = entry;
        }
    }

    fn median(&self) -> Option<f64> {
        let intervals: u64 = self.bins.values().map(|bin| bin.count).sum();
        let mut seen = 0;
        let middle = self.bins.values().find(|bin| {
            seen += bin.count;
            seen * 2 >= intervals
        });
        middle.map(Bin::mean)
    }

    pub(crate) fn rate(&self) -> Option<Rate> {
        Rate::near(1.0 / self.median()?, RATE_TOLERANCE)
    }

    /// How many hitches there were, and the longest of them.
    pub(crate) fn hitches(&self) -> (u64, Vec<Hitch>) {
        let threshold = self.median().unwrap_or(f64::INFINITY) * HITCH_FACTOR;
        let hitch = |&Reverse((seconds, time, frame)): &Reverse<(u64, u64, u64)>| Hitch {
            time: f64::from_bits(time),
            frame,
            seconds: f64::from_bits(seconds),
        };
        let mut hitches: Vec<Hitch> =
            self.longest.iter().map(hitch).filter(|hitch| hitch.seconds > threshold).collect();
        hitches.sort_by(|a, b| a.time.total_cmp(&b.time));
        let mut count = hitches.len() as u64;
        if hitches.len() == LISTED_HITCHES {
            let long = self.bins.values().filter(|bin| bin.mean() > threshold);
            count = count.max(long.map(|bin| bin.count).sum());
        }
        (count, hitches)
    }
}
