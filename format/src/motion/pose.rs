//! The caller's buffer for one pose.

use super::blend;
use super::joint::{self, Joint};
use crate::file::row::{RowShape, read_placement};
use crate::read::subject::StoredPose;
use crate::{Placement, Space, Subject, Transform};

/// Whether a subject has a pose at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The time is on a stored pose, or between two that were pushed one after the other.
    Present,
    /// Poses were dropped or rejected here, so the result only bridges the ones on either side.
    InGap,
    /// The time is before the subject's first stored pose, or after its last.
    Absent,
}

/// A buffer that [`Subject::read`] and [`Subject::sample`] fill.
///
/// It grows to fit on first use. After that, reading into it allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Pose {
    time: f64,
    frame: u64,
    after_cut: bool,
    placement: Placement,
    shape: RowShape,
    row: Vec<u32>,
    /// The pose that `row` is blended toward.
    other_row: Vec<u32>,
    /// The bones in `f64`, if they were last worked out here rather than read.
    joints: Vec<Joint>,
}

impl Pose {
    /// Its sequence time in seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The engine's frame number. For a sample, that of the stored pose at or before it.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Whether a cut comes just before that stored pose.
    pub fn after_cut(&self) -> bool {
        self.after_cut
    }

    /// One transform for each bone, in the space that was asked for.
    pub fn transforms(&self) -> &[Transform] {
        if self.row.is_empty() { &[] } else { self.shape.transforms(&self.row) }
    }

    /// A bone's translation, before it is rounded to `f32`. That matters far from the world's origin.
    pub fn precise_translation(&self, bone: usize) -> Option<[f64; 3]> {
        let rounded = self.transforms().get(bone)?.translation.map(f64::from);
        Some(self.joints.get(bone).map_or(rounded, |joint| joint.translation.to_array()))
    }

    /// The values of the subject's curves, in order. Curves that were added later are left off the end.
    pub fn curves(&self) -> &[f32] {
        if self.row.is_empty() { &[] } else { self.shape.curve_values(&self.row) }
    }

    /// The world transform of the subject's mesh component.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    pub(crate) fn set_time(&mut self, time: f64) {
        self.time = time;
    }

    pub(crate) fn load(&mut self, stored: &StoredPose<'_>) {
        let key = stored.key();
        (self.time, self.frame, self.after_cut) = (key.time, key.frame, key.after_cut());
        self.shape = stored.chunk.view().shape;
        load_row(stored, &mut self.row);
        self.placement = read_placement(&self.row);
        self.joints.clear();
    }

    pub(crate) fn normalize(&mut self) {
        self.placement.rotation = blend::unit(self.placement.rotation).to_array();
        for transform in self.shape.transforms_mut(&mut self.row) {
            transform.rotation = blend::unit(transform.rotation).to_array();
        }
    }

    /// Leaves the pose in local space.
    pub(crate) fn blend_toward(
        &mut self,
        subject: &Subject<'_>,
        later: &StoredPose<'_>,
        weight: f64,
    ) {
        let later_shape = later.chunk.view().shape;
        load_row(later, &mut self.other_row);
        self.placement =
            blend::placement(&self.placement, &read_placement(&self.other_row), weight);
        let weight = weight as f32;
        let later_curves = later_shape.curve_values(&self.other_row);
        for (value, &to) in self.shape.curve_values_mut(&mut self.row).iter_mut().zip(later_curves)
        {
            *value = blend::number(*value, to, weight);
        }
        let from = self.shape.transforms_mut(&mut self.row);
        let to = later_shape.transforms_mut(&mut self.other_row);
        if subject.info().space == Space::Component {
            make_local(subject, from, &mut self.joints);
            make_local(subject, to, &mut self.joints);
        }
        for (from, to) in from.iter_mut().zip(to) {
            *from = blend::transform(from, to, weight);
        }
    }

    pub(crate) fn change_space(&mut self, subject: &Subject<'_>, from: Space, to: Space) {
        if from == to {
            return;
        }
        let transforms = self.shape.transforms_mut(&mut self.row);
        if to == Space::Local {
            return make_local(subject, transforms, &mut self.joints);
        }
        let rule = subject.sequence().info().convention.composition;
        self.joints.extend(transforms.iter().map(Joint::from));
        if from == Space::Local {
            joint::to_component(&subject.info().skeleton, rule, &mut self.joints);
        }
        if to == Space::World {
            let placement = Joint::from(&self.placement);
            self.joints.iter_mut().for_each(|joint| *joint = placement.compose(joint, rule));
        }
        for (transform, joint) in transforms.iter_mut().zip(&self.joints) {
            *transform = joint.to_transform();
        }
    }
}

fn load_row(stored: &StoredPose<'_>, row: &mut Vec<u32>) {
    row.resize(stored.chunk.view().shape.words(), 0);
    stored.chunk.view().read_row(stored.index, row);
}

/// Turns component-space transforms into local ones. `scratch` is empty before and after.
fn make_local(subject: &Subject<'_>, transforms: &mut [Transform], scratch: &mut Vec<Joint>) {
    let rule = subject.sequence().info().convention.composition;
    scratch.extend(transforms.iter().map(Joint::from));
    joint::to_local(&subject.info().skeleton, rule, scratch, transforms);
    scratch.clear();
}
