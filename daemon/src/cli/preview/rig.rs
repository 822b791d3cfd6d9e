//! The points that the page draws for a skeleton.

use glam::{DQuat, DVec3};
use posetape_format::internal::AxisMap;
use posetape_format::{Convention, Pose, Skeleton};
use serde_json::{Value, json};

/// How long the axes of a one-bone prop or camera are drawn.
const AXIS_METRES: f64 = 0.25;

/// Valid scales can multiply up to infinity, which the page could not draw around.
const FARTHEST_METRES: f64 = 1e12;

/// A skeleton's bones, and then its tips: points that are fixed to a bone and show how it turns.
pub(super) struct Rig<'a> {
    pub(super) skeleton: &'a Skeleton,
    /// Each tip's bone, and its place in that bone's space.
    tips: Vec<(usize, DVec3)>,
    to_page: AxisMap,
}

impl<'a> Rig<'a> {
    pub(super) fn new(skeleton: &'a Skeleton, convention: &Convention) -> Self {
        let mut tips = Vec::new();
        for (index, bone) in skeleton.bones().iter().enumerate() {
            tips.extend(bone.end_sites.iter().map(|site| (index, site.map(f64::from).into())));
        }
        if skeleton.bones().len() == 1 && tips.is_empty() {
            tips.extend(
                DVec3::AXES.map(|axis| (0, axis * AXIS_METRES / convention.metres_per_unit)),
            );
        }
        Self { skeleton, tips, to_page: to_page(convention) }
    }

    pub(super) fn point_count(&self) -> usize {
        self.skeleton.bones().len() + self.tips.len()
    }

    /// Where each point of a world-space `pose` is, in the page's axes.
    pub(super) fn points(&self, pose: &Pose) -> impl Iterator<Item = DVec3> {
        let joint = |bone| DVec3::from(pose.precise_translation(bone).unwrap_or_default());
        let tips = self.tips.iter().map(move |&(bone, offset)| {
            let transform = pose.transforms()[bone];
            let rotation = DQuat::from_array(transform.rotation.map(f64::from)).normalize();
            joint(bone) + rotation * (offset * DVec3::from(transform.scale.map(f64::from)))
        });
        let drawable = |metres: f64| {
            if metres.is_nan() { 0.0 } else { metres.clamp(-FARTHEST_METRES, FARTHEST_METRES) }
        };
        let points = (0..self.skeleton.bones().len()).map(joint).chain(tips);
        points.map(move |point| self.to_page.point(point.into()).map(drawable).into())
    }

    pub(super) fn describe(&self) -> Value {
        let bones = self.skeleton.bones();
        let parents = bones.iter().map(|bone| bone.parent.map_or(-1, |parent| parent as i64));
        let parents = parents.chain(self.tips.iter().map(|&(bone, _)| bone as i64));
        json!({
            "bones": Value::from_iter(bones.iter().map(|bone| bone.name.as_str())),
            "parents": Value::from_iter(parents),
        })
    }
}

/// The page draws in glTF's axes, whatever the take's are.
pub(super) fn to_page(convention: &Convention) -> AxisMap {
    AxisMap::new(convention, &Convention::GLTF)
}
