//! Baking a subject to per-bone tracks, which is what an engine's importer asks for.

use glam::Vec4;

use super::axes::AxisMap;
use super::blend;
use super::joint::{self, Joint};
use crate::file::row::RowShape;
use crate::read::subject::SAME_TIME;
use crate::{
    Composition, Convention, Error, ErrorKind, Placement, Pose, Presence, Rate, Result, Skeleton,
    Subject, Transform, limits, prefetch,
};

/// Keeps a batch of poses in the second-level cache.
const BATCH_WORDS: usize = 60_000;
const LEAST_BATCH: usize = 16;

/// What becomes of a subject's placement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootMotion {
    /// The root bones carry the placement's motion since the first key.
    #[default]
    Relative,
    /// The root bones carry the whole placement.
    World,
    /// The placement is left out. A root bone keeps any motion of its own.
    None,
}

impl RootMotion {
    /// What the roots carry of `placement`, if anything, for a subject that began at `start`.
    pub(crate) fn carried(
        self,
        start: &Placement,
        placement: &Placement,
        rule: Composition,
    ) -> Option<Joint> {
        let origin = match self {
            Self::Relative => start,
            Self::World => &Placement::IDENTITY,
            Self::None => placement,
        };
        (placement != origin)
            .then(|| Joint::from(origin).relative(&Joint::from(placement), rule, &Joint::IDENTITY))
    }
}

/// When the baked keys fall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keys {
    /// Evenly, at the sequence's own [rate](crate::Sequence::rate), or 30 fps if it has none.
    #[default]
    Nominal,
    /// Evenly, at this rate.
    Uniform(Rate),
    /// On each stored pose, however uneven, and on both ends of the range.
    Stored,
}

/// Choices for [`Subject::bake`]. The default bakes the subject's whole life in its own convention.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BakeOptions {
    /// When the keys fall.
    pub keys: Keys,
    /// What becomes of the placement.
    pub root_motion: RootMotion,
    /// The axes, unit and composition rule of the result.
    pub convention: Option<Convention>,
    /// The sequence time of the first key. Before the subject's life, its first pose holds.
    pub from: Option<f64>,
    /// The sequence time to reach. After the subject's life, its last pose holds.
    pub to: Option<f64>,
}

/// One bone's local transform at each key.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BoneTrack {
    /// Translations.
    pub positions: Vec<[f32; 3]>,
    /// Unit quaternions as x, y, z, w. Neighbours have a dot product of zero or more.
    pub rotations: Vec<[f32; 4]>,
    /// Scales.
    pub scales: Vec<[f32; 3]>,
}

/// One curve's value at each key.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CurveTrack {
    /// The curve's name.
    pub name: String,
    /// The first key at which the curve exists. Values before it are zero.
    pub first_key: usize,
    /// Values.
    pub values: Vec<f32>,
}

/// A subject as tracks, which all have one value for each key.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Baked {
    /// The subject's skeleton, with its rest pose in the result's convention.
    pub skeleton: Skeleton,
    /// The rate of the keys, if they are even.
    pub rate: Option<Rate>,
    /// The sequence time of the first key. Subtract it from the times of markers and cuts.
    pub start: f64,
    /// Each key's time, in seconds after the first.
    pub times: Vec<f64>,
    /// The engine's frame number of the stored pose at or before each key.
    pub frames: Vec<u64>,
    /// Which keys are in a gap, or outside the subject's life.
    pub presence: Vec<Presence>,
    /// A track for each bone.
    pub bones: Vec<BoneTrack>,
    /// A track for each curve.
    pub curves: Vec<CurveTrack>,
}

impl Subject<'_> {
    /// Samples the subject into local-space tracks. Fails if it has no stored pose.
    ///
    /// N even keys span N − 1 intervals. The last is at or just after the end, and holds the pose there.
    pub fn bake(&self, options: &BakeOptions) -> Result<Baked> {
        bake(self, options, &mut |_| ()).map_err(|error| self.sequence().named(error))
    }
}

/// `progress` is told the part that is done, at each key.
pub(crate) fn bake(
    subject: &Subject<'_>,
    options: &BakeOptions,
    progress: &mut dyn FnMut(f64),
) -> Result<Baked> {
    let info = subject.info();
    let [birth, death] = subject.life().ok_or_else(|| {
        Error::invalid(format!("subject {:?} has no stored pose to bake", info.name))
    })?;
    let (from, to) = (options.from.unwrap_or(birth), options.to.unwrap_or(death));
    if !(from <= to && (to - from).is_finite()) {
        return Err(Error::invalid(format!(
            "there is nothing from {from} s to {to} s; subject {:?} lasts from {birth} s to {death} s",
            info.name
        )));
    }
    let source = subject.sequence().info().convention;
    let target = options.convention.unwrap_or(source);
    target.check()?;
    let mut converter = Converter::new(subject, &target, options.root_motion);
    let mut baked = empty_tracks(subject, options.keys, [from, to], converter.skeleton()?)?;

    // Poses are gathered, then dealt out a bone at a time, so that each track is written in runs.
    let (mut pose, mut last) = (Pose::default(), None);
    let shape = RowShape { bones: baked.bones.len(), curves: baked.curves.len() };
    let mut rows = vec![Vec::new(); (BATCH_WORDS / shape.words()).max(LEAST_BATCH)];
    for key in 0..baked.times.len() {
        progress(key as f64 / baked.times.len() as f64);
        let is_last = key + 1 == baked.times.len();
        let time = if is_last && key > 0 { to } else { from + baked.times[key] };
        let held = time.clamp(birth, death);
        let presence = subject.sample_next(&mut last, held, &mut pose)?;
        baked.presence.push(if (time - held).abs() > SAME_TIME {
            Presence::Absent
        } else {
            presence
        });
        baked.frames.push(pose.frame());
        for (index, track) in baked.curves.iter_mut().enumerate() {
            let value = pose.curves().get(index);
            track.first_key += usize::from(value.is_none());
            track.values.push(value.copied().unwrap_or(0.0));
        }

        let (slot, motion) = (key % rows.len(), converter.motion(&pose));
        pose.exchange_row(&mut rows[slot]);
        converter.convert(shape.transforms_mut(&mut rows[slot]), motion);
        if slot + 1 == rows.len() || is_last {
            let poses: Vec<_> = rows[..=slot].iter().map(|row| shape.transforms(row)).collect();
            deal_out(&poses, &mut baked.bones);
        }
    }
    Ok(baked)
}

fn deal_out(poses: &[&[Transform]], tracks: &mut [BoneTrack]) {
    for bone in 0..tracks.len() {
        if let Some(next) = tracks.get_mut(bone + 1) {
            next.prefetch(poses.len());
        }
        tracks[bone].extend(poses.iter().map(|pose| &pose[bone]));
    }
}

impl BoneTrack {
    /// A batch's run in each array is too short for the processor to start reading ahead by itself.
    fn prefetch(&mut self, keys: usize) {
        prefetch::first(self.positions.spare_capacity_mut(), keys);
        prefetch::first(self.rotations.spare_capacity_mut(), keys);
        prefetch::first(self.scales.spare_capacity_mut(), keys);
    }

    /// Adds a key for each of `transforms`, in one pass over them.
    fn extend<'a>(&mut self, transforms: impl Iterator<Item = &'a Transform>) {
        let mut before = self.rotations.last().map_or(Vec4::ZERO, |&q| q.into());
        let room = (self.positions.spare_capacity_mut().iter_mut())
            .zip(self.rotations.spare_capacity_mut())
            .zip(self.scales.spare_capacity_mut());
        let mut added = 0;
        for (((position, rotation), scale), transform) in room.zip(transforms) {
            let given = Vec4::from_array(transform.rotation);
            before = if given.dot(before) < 0.0 { opposite(given) } else { given };
            position.write(transform.translation);
            rotation.write(before.to_array());
            scale.write(transform.scale);
            added += 1;
        }
        // SAFETY: the loop has written this many past the end of each.
        unsafe {
            self.positions.set_len(self.positions.len() + added);
            self.rotations.set_len(self.rotations.len() + added);
            self.scales.set_len(self.scales.len() + added);
        }
    }
}

/// Marked cold to keep the choice a branch, so that no key waits for the one before.
#[cold]
fn opposite(rotation: Vec4) -> Vec4 {
    -rotation
}

/// The key times, and room for every track.
fn empty_tracks(
    subject: &Subject<'_>,
    keys: Keys,
    [from, to]: [f64; 2],
    skeleton: Skeleton,
) -> Result<Baked> {
    let rate = match keys {
        Keys::Nominal => Some(subject.sequence().rate().map_or_else(|| Rate::new(30, 1), Ok)?),
        Keys::Uniform(rate) => Some(rate),
        Keys::Stored => None,
    };
    let inner_poses =
        subject.poses_until(from + SAME_TIME)?..subject.poses_until(to - 2.0 * SAME_TIME)?;
    let count = match rate {
        Some(rate) => rate.keys_in(to - from),
        None => inner_poses.end.saturating_sub(inner_poses.start) + 2,
    };
    let names = &subject.info().curves;
    let key_bytes = skeleton.bones().len() * size_of::<Transform>() + names.len() * 4 + 17;
    if count.saturating_mul(key_bytes as u64) > limits::BAKE_BYTES {
        return Err(too_large(count));
    }
    let mut times = room_for(count)?;
    match rate {
        Some(rate) => times.extend((0..count).map(|key| rate.time_of(key))),
        None => {
            times.push(0.0);
            for number in inner_poses {
                times.push(subject.stored_pose(number)?.key().time - from);
            }
            times.extend((to - from > SAME_TIME).then_some(to - from));
        }
    }
    let bone = |_| {
        let (positions, rotations, scales) = (room_for(count)?, room_for(count)?, room_for(count)?);
        Ok(BoneTrack { positions, rotations, scales })
    };
    let curve = |name: &String| {
        Ok(CurveTrack { name: name.clone(), first_key: 0, values: room_for(count)? })
    };
    Ok(Baked {
        rate,
        start: from,
        times,
        frames: room_for(count)?,
        presence: room_for(count)?,
        bones: skeleton.bones().iter().map(bone).collect::<Result<_>>()?,
        curves: names.iter().map(curve).collect::<Result<_>>()?,
        skeleton,
    })
}

fn room_for<T>(keys: u64) -> Result<Vec<T>> {
    let mut track = Vec::new();
    track.try_reserve_exact(keys as usize).map_err(|_| too_large(keys))?;
    Ok(track)
}

fn too_large(keys: u64) -> Error {
    let message =
        format!("{keys} keys are too many to bake at once; lower the rate, or bake a part");
    Error::new(ErrorKind::Limit, message)
}

/// Carries local poses into another convention, with root motion folded into the roots.
pub(crate) struct Converter<'a> {
    skeleton: &'a Skeleton,
    rules: [Composition; 2],
    pub(crate) axes: AxisMap,
    root_motion: RootMotion,
    /// The placement that relative root motion starts from.
    start: Option<Placement>,
    joints: Vec<Joint>,
    locals: Vec<Transform>,
}

impl<'a> Converter<'a> {
    pub(crate) fn new(subject: &Subject<'a>, target: &Convention, root_motion: RootMotion) -> Self {
        let source = &subject.sequence().info().convention;
        Self {
            skeleton: &subject.info().skeleton,
            rules: [source.composition, target.composition],
            axes: AxisMap::new(source, target),
            root_motion,
            start: None,
            joints: Vec::new(),
            locals: Vec::new(),
        }
    }

    /// Makes root motion relative to `pose`. Otherwise it is relative to the first one placed.
    pub(crate) fn start_at(&mut self, pose: &Pose) {
        self.start = Some(pose.placement());
    }

    /// Converts a local-space pose.
    pub(crate) fn placed(&mut self, pose: &Pose) -> impl Iterator<Item = Transform> {
        let motion = self.motion(pose);
        self.pose(pose.transforms(), motion)
    }

    fn motion(&mut self, pose: &Pose) -> Option<Joint> {
        let placement = pose.placement();
        let start = self.start.get_or_insert(placement);
        self.root_motion.carried(start, &placement, self.rules[0])
    }

    pub(crate) fn skeleton(&mut self) -> Result<Skeleton> {
        let mut bones = self.skeleton.bones().to_vec();
        let unit =
            |rest: Transform| Transform { rotation: blend::unit(rest.rotation).into(), ..rest };
        let rest: Vec<Transform> = bones.iter().map(|bone| unit(bone.rest)).collect();
        let axes = self.axes;
        for (bone, rest) in bones.iter_mut().zip(self.pose(&rest, None)) {
            bone.rest = rest;
            bone.end_sites.iter_mut().for_each(|site| *site = axes.offset(*site));
        }
        Skeleton::new(bones)
    }

    fn pose(
        &mut self,
        locals: &[Transform],
        motion: Option<Joint>,
    ) -> impl Iterator<Item = Transform> {
        let mut converted = std::mem::take(&mut self.locals);
        locals.clone_into(&mut converted);
        self.convert(&mut converted, motion);
        self.locals = converted;
        self.locals.iter().copied()
    }

    fn convert(&mut self, locals: &mut [Transform], motion: Option<Joint>) {
        let [source, target] = self.rules;
        let is_uneven = |[x, y, z]: [f32; 3]| x != y || y != z;
        let rules_differ = source != target && locals.iter().any(|local| is_uneven(local.scale));
        if rules_differ || motion.is_some_and(|motion| is_uneven(motion.to_transform().scale)) {
            // Uneven scale reaches the children differently, so each bone is solved anew.
            self.joints.clear();
            self.joints.extend(locals.iter().map(Joint::from));
            joint::to_component(self.skeleton, source, &mut self.joints);
            if let Some(motion) = motion {
                self.joints.iter_mut().for_each(|joint| *joint = motion.compose(joint, source));
            }
            joint::to_local(self.skeleton, target, &mut self.joints, locals);
        } else if let Some(motion) = motion {
            let bones = locals.iter_mut().zip(self.skeleton.bones());
            for (root, _) in bones.filter(|(_, bone)| bone.parent.is_none()) {
                *root = motion.compose(&Joint::from(&*root), source).to_transform();
            }
        }
        self.axes.apply(locals);
    }
}
