//! Skeletons and single poses in another convention, for the C library.

use super::bake::Converter;
use crate::{Convention, Placement, Pose, Result, RootMotion, Skeleton, Space, Subject, Transform};

/// The subject's skeleton, with its rest pose in `target`.
pub fn skeleton_in(subject: &Subject<'_>, target: &Convention) -> Result<Skeleton> {
    Converter::new(subject, target, RootMotion::None).skeleton()
}

/// Fills `out` with a pose that was read in `space`, and returns its placement, both in `target`.
pub fn pose_in(
    subject: &Subject<'_>,
    pose: &Pose,
    space: Space,
    target: &Convention,
    out: &mut [Transform],
) -> Placement {
    let mut converter = Converter::new(subject, target, RootMotion::None);
    let axes = converter.axes;
    if space == Space::Local
        && subject.sequence().info().convention.composition != target.composition
    {
        out.iter_mut().zip(converter.placed(pose)).for_each(|(to, from)| *to = from);
    } else {
        out.iter_mut().zip(pose.transforms()).for_each(|(to, from)| *to = axes.transform(from));
    }
    axes.placement(&pose.placement())
}
