//! The poses that benchmarks push and read.

use std::path::PathBuf;
use std::sync::LazyLock;

use posetape_format::{Bone, ImportOptions, Pose, Sequence, Skeleton, Space, Transform, import};
use posetape_tests::{Stage, corpus, posetape, run};

pub const BONES: usize = 89;

/// Real motion capture if the corpus is at hand, and otherwise the demo's walk.
static CLIP: LazyLock<(&str, Sequence)> = LazyLock::new(|| {
    let stage = Stage::default();
    let (source, file): (_, PathBuf) = if std::env::var_os("POSETAPE_CORPUS").is_some() {
        ("neuron_milad.bvh, its bones repeated", corpus("bvh/neuron_milad.bvh"))
    } else {
        run(posetape!(stage, "demo")).exits(0);
        ("the demo's walk; set POSETAPE_CORPUS for motion capture", stage.sequences().remove(0))
    };
    (source, import(file, &ImportOptions::default()).expect("the clip reads"))
});

pub fn source() -> &'static str {
    CLIP.0
}

#[derive(Clone, Copy, PartialEq)]
pub enum Channels {
    /// As captured: most translations and all scales never change.
    SomeConstant,
    /// Every number changes on every frame, as in component space with scale.
    AllVarying,
}

impl Channels {
    pub const BOTH: [Self; 2] = [Self::SomeConstant, Self::AllVarying];

    pub fn name(self) -> &'static str {
        match self {
            Self::SomeConstant => "constant channels",
            Self::AllVarying => "every channel varying",
        }
    }
}

pub struct Motion {
    pub skeleton: Skeleton,
    poses: Vec<Vec<Transform>>,
}

impl Motion {
    /// The clip, with its skeleton repeated or cut to `bones`.
    pub fn new(bones: usize, channels: Channels) -> Self {
        let subject = CLIP.1.subject(0).expect("a subject");
        let own = subject.info().skeleton.bones();
        let bone = |index: usize| {
            let bone = &own[index % own.len()];
            let parent = bone.parent.map(|parent| index - index % own.len() + parent);
            Bone::new(format!("{}_{index}", bone.name), parent, bone.rest)
        };
        let (mut pose, mut random) = (Pose::default(), fastrand::Rng::with_seed(1));
        let poses = (0..subject.stored()).map(|number| {
            subject.read(number, Space::Local, &mut pose).expect("the pose reads");
            let mut transforms: Vec<Transform> =
                pose.transforms().iter().cycle().take(bones).copied().collect();
            if channels == Channels::AllVarying {
                let values: &mut [f32] = bytemuck::cast_slice_mut(&mut transforms);
                values.iter_mut().for_each(|value| *value += (random.f32() - 0.5) * 1e-4);
                for transform in &mut transforms {
                    transform.rotation =
                        glam::Quat::from_array(transform.rotation).normalize().to_array();
                }
            }
            transforms
        });
        Self {
            poses: poses.collect(),
            skeleton: Skeleton::new((0..bones).map(bone).collect()).expect("a skeleton"),
        }
    }

    /// The clip loops.
    pub fn pose(&self, frame: usize) -> &[Transform] {
        &self.poses[frame % self.poses.len()]
    }
}
