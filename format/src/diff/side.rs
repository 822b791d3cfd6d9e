//! One subject of a comparison, as world poses in glTF's axes and metres.

use glam::{DQuat, DVec3, Quat};

use crate::motion::axes::AxisMap;
use crate::motion::joint::Joint;
use crate::{Convention, Cut, Placement, Pose, Result, RootMotion, Space, Subject};

/// Its times count from `origin`.
pub(super) struct Side<'a> {
    subject: Subject<'a>,
    /// The sequence time of time 0.
    pub(super) origin: f64,
    /// The placement of its first pose.
    pub(super) start: Placement,
    /// Each bone, as last loaded.
    pub(super) world: Vec<(DVec3, DQuat)>,
    cuts: Vec<f64>,
    pose: Pose,
}

impl<'a> Side<'a> {
    pub(super) fn new(subject: Subject<'a>, origin: f64, cuts: &[Cut]) -> Result<Self> {
        let mut pose = Pose::default();
        subject.read(0, subject.info().space, &mut pose)?;
        let own = cuts.iter().filter(|cut| cut.subject == subject.index());
        let cuts = own.map(|cut| cut.time - origin).collect();
        Ok(Self { subject, origin, start: pose.placement(), world: Vec::new(), cuts, pose })
    }

    pub(super) fn key_times(&self) -> Result<Vec<f64>> {
        let time = |number| Ok(self.subject.stored_pose(number)?.key().time - self.origin);
        (0..self.subject.stored()).map(time).collect()
    }

    /// Infinity if there is none.
    pub(super) fn nearest_cut(&self, time: f64) -> f64 {
        let after = self.cuts.partition_point(|&cut| cut < time);
        let around = self.cuts.iter().copied().skip(after.saturating_sub(1)).take(2);
        around.min_by(|a, b| (a - time).abs().total_cmp(&(b - time).abs())).unwrap_or(f64::INFINITY)
    }

    pub(super) fn load(&mut self, time: f64, root_motion: RootMotion) -> Result<()> {
        let [birth, death] = self.subject.life().unwrap_or_default();
        let time = (self.origin + time).clamp(birth, death);
        self.subject.sample(time, Space::Component, &mut self.pose)?;

        let convention = self.subject.sequence().info().convention;
        let (rule, axes) = (convention.composition, AxisMap::new(&convention, &Convention::GLTF));
        let motion = root_motion.carried(&self.start, &self.pose.placement(), rule);
        self.world.clear();
        for (bone, transform) in self.pose.transforms().iter().enumerate() {
            let translation = self.pose.precise_translation(bone).unwrap_or_default();
            let mut place =
                Placement { translation, rotation: transform.rotation, scale: [1.0; 3] };
            if let Some(motion) = &motion {
                let joint = motion.compose(&Joint::from(&place), rule);
                (place.translation, place.rotation) =
                    (joint.translation.into(), joint.rotation.as_quat().into());
            }
            let Placement { translation, rotation, .. } = axes.placement(&place);
            self.world.push((translation.into(), Quat::from_array(rotation).as_dquat()));
        }
        Ok(())
    }
}
