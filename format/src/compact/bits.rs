//! Writes the numbers that `codec` reads.

use crate::codec::residuals::{ESCAPE, HIGHEST_LEVEL, LEVEL_BITS, Level};

#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    /// Fewer than 64 bits.
    pending: u128,
    pending_bits: u32,
}

/// 0, −1, 1, −2, … as 0, 1, 2, 3, …
pub(super) fn folded(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

fn length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

impl BitWriter {
    /// Writes the lowest `count` bits of `value`.
    pub(super) fn bits(&mut self, value: u64, count: u32) {
        self.pending |= (u128::from(value) & ((1 << count) - 1)) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 64 {
            self.bytes.extend_from_slice(&(self.pending as u64).to_le_bytes());
            self.pending >>= 64;
            self.pending_bits -= 64;
        }
    }

    pub(super) fn flag(&mut self, flag: bool) {
        self.bits(flag.into(), 1);
    }

    pub(super) fn small(&mut self, value: usize) {
        let length = length(value as u64);
        self.bits(1 << length, length + 1);
        self.bits(value as u64, length.saturating_sub(1));
    }

    pub(super) fn signed(&mut self, value: i64) {
        self.small(folded(value) as usize);
    }

    pub(super) fn wide(&mut self, value: u64) {
        self.small(length(value) as usize);
        self.bits(value, length(value).saturating_sub(1));
    }

    pub(super) fn residuals(&mut self, mut residuals: &[i64]) {
        if residuals.is_empty() {
            return;
        }
        let exponent = starting_level(residuals);
        self.bits(exponent.into(), LEVEL_BITS);
        let mut level = Level::new(exponent);
        while !residuals.is_empty() {
            let quiet = level.is_quiet();
            if quiet {
                let run = residuals.iter().take_while(|&&residual| residual == 0).count();
                self.small(run);
                level.saw_zeros(run);
                residuals = &residuals[run..];
            }
            let Some(&residual) = residuals.split_off_first() else { break };
            let (value, low_bits) = (folded(residual) - u64::from(quiet), level.low_bits());
            if value >> low_bits < ESCAPE.into() {
                let high = (value >> low_bits) as u32;
                self.bits((value << 1 | 1) << high, high + 1 + low_bits);
            } else {
                self.bits(0, ESCAPE);
                self.wide(value);
            }
            level.saw(folded(residual), low_bits);
        }
    }

    pub(super) fn flags(&mut self, flags: impl Iterator<Item = bool>) {
        self.residuals(&flags.map(|flag| -i64::from(flag)).collect::<Vec<_>>());
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let rest = self.pending_bits.div_ceil(8) as usize;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..rest]);
        self.bytes
    }
}

/// From the first few, less the largest: those come before there is anything to predict from.
fn starting_level(residuals: &[i64]) -> u32 {
    let mut first: Vec<u64> = residuals.iter().take(12).map(|&value| folded(value)).collect();
    first.sort_unstable();
    first.truncate(first.len() - first.len() / 5);
    let sum: u128 = first.iter().copied().map(u128::from).sum();
    ((sum * 448 / first.len() as u128) | 1).ilog2().min(HIGHEST_LEVEL)
}
