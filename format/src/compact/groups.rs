//! The forms that a translation, rotation or scale takes in the lossy codec.

use glam::{DQuat, DVec3};

use super::tracks::TrackWriter;
use crate::codec::grid::{STEP_BITS, Step, rotation_at};
use crate::codec::tracks::Track;

/// Past this, predicting a series would overflow, and the floats themselves are smaller.
const MOST_STEPS: f64 = (1u64 << 40) as f64;

/// The largest step that is not over `size`, if any is.
pub(super) fn step_within(size: f64) -> Option<Step> {
    let code = (size > 0.0).then(|| (size.to_bits() >> 49).checked_sub(Step::FIRST))??;
    Some(Step(code.min(Step::LARGEST.0.into()) as u16))
}

/// The whole number of steps that is nearest to `point`.
#[inline]
pub(super) fn nearest(point: DVec3, step: Step) -> DVec3 {
    // Adding this leaves no fraction bits. `round` is a call on processors without SSE4.
    const WHOLE: f64 = (3u64 << 51) as f64;
    point / step.size() + WHOLE - WHOLE
}

/// A point for each pose, in whole steps.
pub(super) struct Grid {
    step: Step,
    cells: Vec<DVec3>,
}

impl Grid {
    pub(super) fn new(step: Step, cells: Vec<DVec3>) -> Option<Self> {
        let fits = cells.iter().all(|cell| cell.abs().cmplt(DVec3::splat(MOST_STEPS)).all());
        fits.then_some(Self { step, cells })
    }

    /// Moves none of `points` by more than `distance`.
    pub(super) fn within(distance: f64, points: &[DVec3]) -> Option<Self> {
        let step = step_within(distance * 2.0 / 3f64.sqrt())?;
        Self::new(step, points.iter().map(|&point| nearest(point, step)).collect())
    }

    pub(super) fn point(&self, pose: usize) -> DVec3 {
        self.cells[pose] * self.step.size()
    }

    pub(super) fn rotation(&self, pose: usize) -> [f32; 4] {
        rotation_at(self.point(pose).to_array())
    }
}

/// Writes whether a group is on a grid, and the grid. Returns whether its tracks are still due.
pub(super) fn write_grid(writer: &mut TrackWriter, grid: Option<&Grid>) -> bool {
    writer.out.flag(grid.is_some());
    let Some(grid) = grid else { return true };
    writer.out.bits(grid.step.0.into(), STEP_BITS);
    for axis in 0..3 {
        writer.series(&grid.cells.iter().map(|cell| cell[axis] as i64).collect::<Vec<_>>());
    }
    false
}

/// The stereographic projections of `rotations`. A small turn moves one by a quarter of its angle,
/// or more far from the origin.
pub(super) fn project(rotations: impl Iterator<Item = DQuat>) -> Vec<DVec3> {
    /// A path may run on past a half turn, since flipping its sign costs a leap.
    const FARTHEST_W: f64 = -0.5;
    let mut before = DQuat::IDENTITY;
    let point = |rotation: DQuat| {
        let near = if rotation.dot(before) < 0.0 { -rotation } else { rotation };
        before = if near.w < FARTHEST_W { -near } else { near };
        before.xyz() / (1.0 + before.w)
    };
    rotations.map(point).collect()
}

/// Rounds away the bits of `value` that change it by less than the fraction `tolerance`.
pub(super) fn shorten(value: f32, tolerance: f64) -> f32 {
    let spare_bits = ((tolerance * f64::from(1 << 24)) as u32 | 1).ilog2().min(16);
    let rounded = (value.to_bits() + (1 << spare_bits >> 1)) >> spare_bits << spare_bits;
    Some(f32::from_bits(rounded)).filter(|rounded| rounded.is_normal()).unwrap_or(value)
}

/// A track for each part of a group.
pub(super) fn tracks_of<const N: usize>(
    values: impl Iterator<Item = [f32; N]> + Clone,
) -> Vec<Track> {
    (0..N).map(|part| values.clone().map(|value| value[part].to_bits()).collect()).collect()
}
