//! Procedural takes, and compacting them.

use std::ops::Deref;
use std::path::PathBuf;

use posetape_format::{
    Bone, CompactOptions, Convention, Placement, Sequence, Skeleton, Space, SubjectInfo, TakeInfo,
    Transform, Writer, compact,
};
use tempfile::TempDir;

use crate::maths::{Affine, product, turn};

/// A number from −1 to 1 that has nothing to do with its neighbours.
pub fn noise(seed: usize) -> f64 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / 2f64.powi(52) - 1.0
}

/// Two limbs on a spine, with children listed before their parents.
const PARENTS: [Option<usize>; 9] =
    [Some(1), Some(2), Some(4), Some(4), None, Some(3), Some(5), Some(6), Some(0)];

#[derive(Clone, Copy)]
pub struct Recipe {
    pub convention: Convention,
    pub space: Space,
    pub poses: usize,
    pub uneven: bool,
    /// A bone's local scale at a time.
    pub scale: fn(usize, f64) -> [f64; 3],
    /// The placement at a time, in metres.
    pub placement: fn(f64) -> Placement,
}

pub const PLAIN: Recipe = Recipe {
    convention: Convention::GLTF,
    space: Space::Local,
    poses: 70,
    uneven: false,
    scale: |_, _| [1.0; 3],
    placement: |_| Placement::IDENTITY,
};

/// Walks a curve, 10 km from the origin.
pub fn far_walk(time: f64) -> Placement {
    Placement {
        translation: [10_000.0 + time * 1.4, 0.02 * (time * 9.0).sin(), -7_000.0 + time * time],
        rotation: turn([0.0, 1.0, 0.0], time * 0.8).map(|part| part as f32),
        scale: [1.5; 3],
    }
}

impl Recipe {
    fn local(&self, bone: usize, time: f64) -> Transform {
        let wave = |seed: usize| (time * (3.0 + 2.0 * noise(seed)) + 3.0 * noise(seed + 50)).sin();
        let mut translation = [0.05 * noise(bone), 0.25, 0.05 * noise(bone + 20)];
        let mut rotation =
            product(turn([1.0, 0.0, 0.0], wave(bone)), turn([0.0, 0.6, 0.8], 0.5 * wave(bone + 9)));
        match bone {
            // The root travels and spins through whole turns.
            4 => {
                (translation[0], rotation) =
                    (time, product(turn([0.0, 1.0, 0.0], 9.0 * time), rotation))
            }
            5 => rotation = turn([0.0, 0.0, 1.0], 0.4),
            6 => rotation = turn([1.0, 0.0, 0.0], wave(bone)),
            _ => {}
        }
        Transform {
            translation: translation.map(|part| (part / self.convention.metres_per_unit) as f32),
            rotation: rotation.map(|part| part as f32),
            scale: (self.scale)(bone, time).map(|part| part as f32),
        }
    }

    pub fn subject(&self) -> SubjectInfo {
        let bone =
            |index| Bone::new(format!("bone_{index}"), PARENTS[index], self.local(index, 0.0));
        let mut bones: Vec<Bone> = (0..PARENTS.len()).map(bone).collect();
        bones[8].end_sites.push([0.0, -0.0, 0.1]);
        let mut info = SubjectInfo::new("figure", Skeleton::new(bones).unwrap());
        info.space = self.space;
        info
    }

    pub fn pose(&self, time: f64) -> Vec<Transform> {
        let locals: Vec<Transform> =
            (0..PARENTS.len()).map(|bone| self.local(bone, time)).collect();
        if self.space == Space::Local {
            return locals;
        }
        let rule = Convention::UNREAL.composition;
        let component =
            |bone| Affine::chain(&locals, &|bone| PARENTS[bone], bone, rule).transform();
        (0..locals.len()).map(component).collect()
    }

    pub fn take(&self) -> Sequence {
        let mut writer = Writer::in_memory(&TakeInfo::new("take", self.convention)).unwrap();
        let subject = writer.add_subject(&self.subject()).unwrap();
        for frame in 0..self.poses {
            let time =
                (frame as f64 + if self.uneven { 0.3 + 0.3 * noise(frame) } else { 0.0 }) / 60.0;
            let mut placement = (self.placement)(time);
            placement.translation =
                placement.translation.map(|x| x / self.convention.metres_per_unit);
            writer.begin_frame(time, frame as u64).unwrap();
            assert_eq!(
                writer.push(subject, &self.pose(time), &[], Some(&placement)).unwrap(),
                None
            );
        }
        writer.finish().unwrap()
    }
}

/// A compact file, which has passed `verify`.
pub struct Compacted {
    sequence: Sequence,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub folder: TempDir,
}

impl Deref for Compacted {
    type Target = Sequence;

    fn deref(&self) -> &Sequence {
        &self.sequence
    }
}

impl Compacted {
    pub fn new(source: &Sequence, error_mm: Option<f64>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("compact.ptape");
        let mut options = CompactOptions::default();
        options.error_mm = error_mm;
        compact(source, &path, &options, |_| ()).unwrap();
        let sequence = Sequence::open(&path).unwrap();
        sequence.verify().unwrap();
        Self { sequence, bytes: std::fs::read(&path).unwrap(), path, folder }
    }

    pub fn has(&self, name: &[u8; 4]) -> bool {
        self.bytes.windows(4).any(|bytes| bytes == name)
    }
}
