//! The caller's buffer for one pose.

use super::blend;
use super::joint::{self, Joint};
use super::rows::{self, Ends};
use crate::file::layout::Layout;
use crate::file::row::{PLACEMENT_WORDS, RowShape, read_placement};
use crate::read::subject::StoredPose;
use crate::{Placement, Space, Subject, SubjectInfo, Transform};

/// Whether a subject has a pose at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// The largest shape that every buffer has room for.
    room: Room,
    /// The two poses to blend, where that cannot be done in place.
    ends: [Vec<u32>; 2],
    /// Of the chunk that was last blended in place.
    kept: Layout,
    whole: Layout,
    /// The bones in `f64`, if they were last worked out here rather than read.
    joints: Vec<Joint>,
}

#[derive(Debug, Default)]
struct Room(RowShape);

/// A clone of a vector has no spare capacity.
impl Clone for Room {
    fn clone(&self) -> Self {
        Self::default()
    }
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

    /// Gives the row away without a copy. The pose must be filled again before it is read, and that
    /// may allocate.
    pub(crate) fn exchange_row(&mut self, spare: &mut Vec<u32>) {
        std::mem::swap(&mut self.row, spare);
    }

    /// Grows every buffer now, so that no later read of this subject has to.
    #[inline]
    pub(crate) fn make_room(&mut self, info: &SubjectInfo) {
        let RowShape { bones, curves } = self.room.0;
        if bones < info.skeleton.bones().len() || curves < info.curves.len() {
            let bones = bones.max(info.skeleton.bones().len());
            self.grow(RowShape { bones, curves: curves.max(info.curves.len()) });
        }
    }

    #[cold]
    fn grow(&mut self, shape: RowShape) {
        for row in self.ends.iter_mut().chain([&mut self.row]) {
            row.reserve(shape.words().saturating_sub(row.len()));
        }
        self.joints.reserve(shape.bones);
        self.kept.reserve(shape);
        self.whole.reserve(shape);
        self.room = Room(shape);
    }

    #[inline]
    fn begin(&mut self, stored: &StoredPose<'_>) {
        let key = stored.key();
        (self.time, self.frame, self.after_cut) = (key.time, key.frame, key.after_cut());
        self.shape = stored.chunk.view().shape;
        self.row.resize(self.shape.words(), 0);
        self.joints.clear();
    }

    pub(crate) fn load(&mut self, stored: &StoredPose<'_>) {
        self.begin(stored);
        stored.chunk.view().read_row(stored.index, &mut self.row);
        self.placement = read_placement(&self.row);
    }

    pub(crate) fn normalize(&mut self) {
        self.placement.rotation = blend::unit(self.placement.rotation).to_array();
        self.whole.update(self.shape, &[[0, self.shape.words() as u32]]);
        rows::normalize(&self.whole.varying_rotations, &mut self.row);
    }

    /// Loads the blend of a pose and the next, in local space.
    #[inline]
    pub(crate) fn load_blend(
        &mut self,
        subject: &Subject<'_>,
        earlier: &StoredPose<'_>,
        later: &StoredPose<'_>,
        weight: f64,
    ) {
        self.begin(earlier);
        let chunk = earlier.chunk.view();
        if subject.info().space == Space::Local
            && let Some(from) = chunk.kept_words(earlier.index)
            && let Some(to) = chunk.kept_words(later.index)
        {
            self.kept.update(chunk.shape, chunk.runs);
            if !self.kept.splits_a_rotation {
                let [start, end] = [from, to]
                    .map(|kept| read_placement(&self.kept.placement_words(chunk.first_row, kept)));
                self.placement = blend::placement(&start, &end, weight);
                if from.len() - self.kept.placement.len() < self.row.len() - PLACEMENT_WORDS {
                    self.row.copy_from_slice(chunk.first_row);
                    rows::normalize(&self.kept.constant_rotations, &mut self.row);
                }
                return Ends::new(from, to, weight as f32).blend(&self.kept, &mut self.row);
            }
        }
        self.blend_copies(subject, [earlier, later], weight);
    }

    fn blend_copies(&mut self, subject: &Subject<'_>, ends: [&StoredPose<'_>; 2], weight: f64) {
        for (row, stored) in self.ends.iter_mut().zip(ends) {
            let chunk = stored.chunk.view();
            row.resize(chunk.shape.words(), 0);
            chunk.read_row(stored.index, row);
            if subject.info().space == Space::Component {
                make_local(subject, chunk.shape.transforms_mut(row), &mut self.joints);
            }
        }
        let [from, to] = &mut self.ends;
        // A curve that the later pose lacks holds its value.
        to.extend_from_slice(from.get(to.len()..).unwrap_or_default());
        self.placement = blend::placement(&read_placement(from), &read_placement(to), weight);
        self.whole.update(self.shape, &[[0, self.shape.words() as u32]]);
        Ends::new(from, to, weight as f32).blend(&self.whole, &mut self.row);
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

/// Turns component-space transforms into local ones. `scratch` is empty before and after.
fn make_local(subject: &Subject<'_>, transforms: &mut [Transform], scratch: &mut Vec<Joint>) {
    let rule = subject.sequence().info().convention.composition;
    scratch.extend(transforms.iter().map(Joint::from));
    joint::to_local(&subject.info().skeleton, rule, scratch, transforms);
    scratch.clear();
}
