//! One whole number for each pose, predicted from its own past and from the series before it.

use super::bits::{BitReader, signed};
use super::residuals::read_residuals;

/// How many earlier series a prediction draws on: the other axes, and the bone before.
pub(crate) const NEIGHBOURS: usize = 5;
/// Speed, acceleration and jerk, then the neighbours.
pub(crate) const TERMS: usize = 3 + NEIGHBOURS;
/// The fraction bits of a term.
pub(crate) const TERM_BITS: u32 = 12;
/// The fraction bits of a weight.
pub(crate) const WEIGHT_BITS: u32 = 5;

/// What one unit of a stored weight is worth.
pub(crate) fn weight_unit(term: usize) -> i64 {
    if term == 0 { 1 } else { 4 }
}

/// The three earlier changes that predict one change.
#[derive(Clone, Copy, Default)]
struct Past {
    changes: [usize; 3],
    /// How much longer this interval is than each of theirs.
    stretches: [i64; 3],
}

/// What the series of a chunk share. Change number `i` leads from pose `i` to pose `i + 1`.
pub(crate) struct Predictor {
    pasts: Vec<Past>,
    /// For each change, the residuals of the latest series, newest first.
    neighbours: Vec<[i64; NEIGHBOURS]>,
}

impl Predictor {
    /// `intervals` has the length of each change. Nothing is predicted from before one of `jumps`.
    pub(crate) fn new(intervals: &[f64], jumps: &[bool]) -> Self {
        let mut first = 0;
        let past = |(change, &is_jump): (usize, &bool)| {
            if is_jump {
                first = change + 1;
            }
            if change <= first {
                return Past::default();
            }
            let changes = [1, 2, 3].map(|back| change.saturating_sub(back).max(first));
            let stretch = |earlier: usize| {
                let ratio = intervals[change] / intervals[earlier];
                ((ratio * f64::from(1 << TERM_BITS) + 0.5) as i64).clamp(0, 16 << TERM_BITS)
            };
            Past { changes, stretches: changes.map(stretch) }
        };
        let pasts = jumps.iter().enumerate().map(past).collect();
        Self { pasts, neighbours: vec![[0; NEIGHBOURS]; jumps.len()] }
    }

    /// For a series of `values` that stands alone, with even intervals.
    pub(crate) fn plain(values: usize) -> Self {
        Self::new(&vec![1.0; values - 1], &vec![false; values - 1])
    }

    pub(crate) fn poses(&self) -> usize {
        self.pasts.len() + 1
    }

    /// The terms that predict change number `change`, from the `changes` before it.
    #[inline]
    pub(crate) fn terms(&self, changes: &[i64], change: usize) -> [i64; TERMS] {
        let past = &self.pasts[change];
        let [a, b, c] = [0, 1, 2].map(|i| changes[past.changes[i]].wrapping_mul(past.stretches[i]));
        let mut terms = [0; TERMS];
        let (acceleration, before) = (a.wrapping_sub(b), b.wrapping_sub(c));
        terms[..3].copy_from_slice(&[a, acceleration, acceleration.wrapping_sub(before)]);
        terms[3..].copy_from_slice(&self.neighbours[change].map(|residual| residual << TERM_BITS));
        terms
    }

    /// Makes `residual` the newest neighbour of change number `change`.
    #[inline]
    pub(crate) fn remember(&mut self, change: usize, residual: i64) {
        let old = self.neighbours[change];
        self.neighbours[change] =
            std::array::from_fn(|i| if i == 0 { residual } else { old[i - 1] });
    }

    /// Reads a series into `values`.
    pub(super) fn read(&mut self, reader: &mut BitReader<'_>, values: &mut Vec<i64>) {
        values.resize(self.poses(), 0);
        values[0] = signed(reader.wide());
        let weights = weights(std::array::from_fn(|_| signed(reader.small())));
        let changes = &mut values[1..];
        read_residuals(reader, changes);
        for change in 0..changes.len() {
            let (residual, terms) = (changes[change], self.terms(changes, change));
            changes[change] = residual.wrapping_add(predict(&weights, &terms));
            self.remember(change, residual);
        }
        let mut sum = 0i64;
        for value in values {
            sum = sum.wrapping_add(*value);
            *value = sum;
        }
    }
}

/// All zeros stand for constant speed.
pub(crate) fn weights(stored: [i64; TERMS]) -> [i64; TERMS] {
    let mut weights: [i64; TERMS] = std::array::from_fn(|term| stored[term] * weight_unit(term));
    weights[0] += 1 << WEIGHT_BITS;
    weights
}

#[inline]
pub(crate) fn predict(weights: &[i64; TERMS], terms: &[i64; TERMS]) -> i64 {
    const SHIFT: u32 = TERM_BITS + WEIGHT_BITS;
    let products = weights.iter().zip(terms).rev().map(|(weight, term)| weight.wrapping_mul(*term));
    products.fold(1 << (SHIFT - 1), i64::wrapping_add) >> SHIFT
}
