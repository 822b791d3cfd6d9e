//! The BVH reader.

mod hierarchy;
mod motion;
mod words;

use glam::{DQuat, DVec3, Vec3};

use self::hierarchy::{Column, Hierarchy, Property};
use self::motion::Motion;
use self::words::Words;
use super::{BvhPositions, ImportOptions, choose_clip, text};
use crate::{
    Convention, Error, Handedness, Result, Sequence, Skeleton, SubjectInfo, TakeInfo, Transform,
    Up, Writer,
};

/// BVH names no unit, and most files are in centimetres.
const USUAL_UNIT: f64 = 0.01;

pub(super) fn read(bytes: &[u8], name: &str, options: &ImportOptions) -> Result<Sequence> {
    choose_clip(options, &[name])?;
    let (text, encoding_is_guessed) = text::decode(bytes);
    let mut words = Words::new(&text);
    let hierarchy = Hierarchy::read(&mut words)?;
    let motion = Motion::read(&mut words, &hierarchy)?;

    let unit = options.metres_per_unit.unwrap_or(USUAL_UNIT);
    let mut info = TakeInfo::new(name, Convention::new(Up::Y, Handedness::Right, unit));
    (info.rate, info.source) = (motion.rate, "BVH".to_owned());
    let mut writer = Writer::in_memory(&info)?;
    let skeleton = Skeleton::new(hierarchy.bones.clone())?;
    let subject = writer.add_subject(&SubjectInfo::new(name, skeleton))?;
    if encoding_is_guessed {
        writer.add_note("the text is not Unicode, so names were read as Windows-1252");
    }
    let positions = options.bvh_positions.unwrap_or_else(|| dialect(&hierarchy, &motion));
    if options.bvh_positions.is_none() && positions == BvhPositions::Add {
        writer.add_note(
            "position channels stay near zero where OFFSETs do not, so they were added to the \
             OFFSETs; `--bvh-positions replace` overrides this",
        );
    }

    let rest: Vec<Transform> = hierarchy.bones.iter().map(|bone| bone.rest).collect();
    let rows = motion.values.chunks_exact(hierarchy.columns.len().max(1));
    if rows.len() == 0 {
        writer.add_note("the file has no motion, so its rest pose was read");
        writer.begin_frame(0.0, 0)?;
        writer.push(subject, &rest, &[], None)?;
    } else if rows.len() as u64 != motion.declared_frames {
        writer.add_note(format!(
            "`Frames:` says {}, but there are {} rows; every row was read",
            motion.declared_frames,
            rows.len()
        ));
    }
    let (mut pose, mut rotations) = (rest.clone(), vec![DQuat::IDENTITY; rest.len()]);
    for (frame, row) in (0..).zip(rows) {
        pose.copy_from_slice(&rest);
        rotations.fill(DQuat::IDENTITY);
        for (&Column { bone, property, axis }, &value) in hierarchy.columns.iter().zip(row) {
            match (property, positions) {
                (Property::Position, BvhPositions::Replace) => pose[bone].translation[axis] = value,
                (Property::Position, BvhPositions::Add) => pose[bone].translation[axis] += value,
                (Property::Scale, _) => pose[bone].scale[axis] = value,
                (Property::Rotation, _) => {
                    let angle = f64::from(value).to_radians();
                    rotations[bone] *= DQuat::from_axis_angle(DVec3::AXES[axis], angle);
                }
            }
        }
        for (transform, rotation) in pose.iter_mut().zip(&rotations) {
            transform.rotation = rotation.as_quat().to_array();
        }
        writer.begin_frame(motion.rate.map_or(0.0, |rate| rate.time_of(frame)), frame)?;
        if writer.push(subject, &pose, &[], None)?.is_some() {
            return Err(Error::invalid(format!("frame {frame} has a position that is too large")));
        }
    }
    writer.finish()
}

/// Bones keep their length, so a joint's position channels stay near its OFFSET if they replace
/// it, and near zero if they add to it. Roots travel, and have no say.
fn dialect(hierarchy: &Hierarchy, motion: &Motion) -> BvhPositions {
    /// As a part of the bone's length.
    const NEAR: f32 = 0.25;
    let numbered = hierarchy.columns.iter().copied().enumerate();
    let positions: Vec<(usize, Column)> = numbered
        .filter(|(_, column)| column.property == Property::Position)
        .filter(|(_, column)| hierarchy.bones[column.bone].parent.is_some())
        .collect();
    let (mut near_zero, mut near_offset) = (0u64, 0u64);
    for row in motion.values.chunks_exact(hierarchy.columns.len().max(1)) {
        for joint in positions.chunk_by(|a, b| a.1.bone == b.1.bone) {
            let (mut offset, mut position) = (Vec3::ZERO, Vec3::ZERO);
            for &(index, Column { bone, axis, .. }) in joint {
                offset[axis] = hierarchy.bones[bone].rest.translation[axis];
                position[axis] = row[index];
            }
            let near = offset.length() * NEAR;
            near_zero += u64::from(position.length() < near);
            near_offset += u64::from(position.distance(offset) < near);
        }
    }
    if near_zero > near_offset { BvhPositions::Add } else { BvhPositions::Replace }
}
