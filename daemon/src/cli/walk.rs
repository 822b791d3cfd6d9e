//! The demo's clip: an 89-bone humanoid that walks a curved path, with a game's uneven frame times.
//!
//! It is in glTF's convention. The figure faces +Z, with its left hand toward +X.

use std::f32::consts::{PI, TAU};

use glam::{EulerRot, Quat, Vec3};
use posetape_format::{
    Bone, Convention, Marker, Placement, Result, Sequence, Skeleton, SubjectInfo, TakeInfo,
    Transform, Writer,
};

const SECONDS: f64 = 6.0;
const STRIDE_SECONDS: f64 = 1.1;
const SPEED: f64 = 1.25;
const PATH_RADIUS: f64 = 3.5;
const HITCH_FRAME: u64 = 200;
const THIGH: f32 = 0.44;
const CALF: f32 = 0.42;
const ANKLE_HEIGHT: f32 = 0.08;
/// Each side's name, and its direction along X.
const SIDES: [(&str, f32); 2] = [("l", 1.0), ("r", -1.0)];

#[derive(Default)]
struct Rig {
    bones: Vec<Bone>,
}

impl Rig {
    fn find(&self, name: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.name == name)
    }

    fn add(&mut self, name: &str, parent: &str, offset: [f32; 3]) {
        self.bones.push(Bone::new(name, self.find(parent), Transform::from_translation(offset)));
    }

    /// Adds `stem_01suffix` to `stem_NNsuffix`, each the child of the one before.
    fn add_chain(
        &mut self,
        [stem, suffix]: [&str; 2],
        parent: &str,
        first: [f32; 3],
        step: [f32; 3],
        links: usize,
    ) {
        let mut parent = parent.to_owned();
        for link in 1..=links {
            let name = format!("{stem}_{link:02}{suffix}");
            self.add(&name, &parent, if link == 1 { first } else { step });
            parent = name;
        }
    }

    fn humanoid() -> Self {
        let mut rig = Self::default();
        rig.add("root", "", [0.0; 3]);
        rig.add("pelvis", "root", [0.0, THIGH + CALF + ANKLE_HEIGHT, 0.0]);
        rig.add_chain(["spine", ""], "pelvis", [0.0, 0.08, 0.0], [0.0, 0.095, 0.0], 5);
        rig.add_chain(["neck", ""], "spine_05", [0.0, 0.08, 0.0], [0.0, 0.05, 0.005], 2);
        rig.add("head", "neck_02", [0.0, 0.07, 0.01]);
        rig.add("jaw", "head", [0.0, -0.02, 0.07]);
        rig.add_chain(["ponytail", ""], "head", [0.0, 0.1, -0.09], [0.0, -0.07, -0.025], 4);
        for (side, x) in SIDES {
            rig.add_side(&format!("_{side}"), x);
        }
        rig
    }

    fn add_side(&mut self, side: &str, x: f32) {
        for (name, parent, offset) in [
            ("eye", "head", [0.03 * x, 0.06, 0.08]),
            ("clavicle", "spine_05", [0.03 * x, 0.03, 0.0]),
            ("upperarm", "clavicle", [0.16 * x, 0.0, 0.0]),
            ("lowerarm", "upperarm", [0.0, -0.28, 0.0]),
            ("hand", "lowerarm", [0.0, -0.26, 0.0]),
            ("thigh", "pelvis", [0.09 * x, 0.0, 0.0]),
            ("calf", "thigh", [0.0, -THIGH, 0.0]),
            ("foot", "calf", [0.0, -CALF, 0.0]),
            ("ball", "foot", [0.0, 0.02 - ANKLE_HEIGHT, 0.13]),
            ("toe", "ball", [0.0, 0.0, 0.06]),
        ] {
            let parent =
                if self.find(parent).is_some() { parent.into() } else { format!("{parent}{side}") };
            self.add(&format!("{name}{side}"), &parent, offset);
        }
        for (limb, length) in
            [("upperarm", 0.28), ("lowerarm", 0.26), ("thigh", THIGH), ("calf", CALF)]
        {
            let third = [0.0, -length / 3.0, 0.0];
            self.add_chain(
                [&format!("{limb}_twist"), side],
                &format!("{limb}{side}"),
                third,
                third,
                2,
            );
        }
        let hand = format!("hand{side}");
        self.add_chain(["thumb", side], &hand, [-0.01 * x, -0.03, 0.035], [0.0, -0.03, 0.012], 3);
        for (finger, z) in [("index", 0.03), ("middle", 0.01), ("ring", -0.01), ("pinky", -0.03)] {
            self.add_chain([finger, side], &hand, [0.0, -0.07, z], [0.0, -0.028, 0.0], 4);
        }
    }

    /// `phase` is in radians, and is a quarter turn when the left heel lands.
    fn pose(&self, phase: f32) -> Vec<Transform> {
        let mut pose: Vec<Transform> = self.bones.iter().map(|bone| bone.rest).collect();
        let mut turn = |name: &str, pitch: f32, yaw: f32, roll: f32| {
            if let Some(bone) = self.find(name) {
                pose[bone].rotation = Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll).to_array();
            }
        };
        turn("pelvis", 0.0, -0.1 * phase.sin(), 0.0);
        turn("head", 0.03 * (2.0 * phase).sin(), 0.15, 0.0);
        for link in 1..=5 {
            turn(&format!("spine_{link:02}"), 0.012, 0.04 * phase.sin(), 0.0);
            turn(
                &format!("ponytail_{link:02}"),
                0.0,
                0.0,
                0.15 * (phase - 0.6 * link as f32).sin(),
            );
        }
        let mut longest_leg = 0f32;
        for (side, x) in SIDES {
            let phase = if x > 0.0 { phase } else { phase + PI };
            let hip = -0.4 * phase.sin() - 0.08;
            let knee = 0.12 + 0.95 * (phase + 0.5).cos().max(0.0).powi(2);
            longest_leg = longest_leg.max(THIGH * hip.cos() + CALF * (hip + knee).cos());
            turn(&format!("thigh_{side}"), hip, 0.0, 0.0);
            turn(&format!("calf_{side}"), knee, 0.0, 0.0);
            turn(&format!("foot_{side}"), -0.7 * (hip + knee), 0.0, 0.0);
            turn(&format!("upperarm_{side}"), 0.4 * phase.sin(), 0.0, 0.1 * x);
            turn(&format!("lowerarm_{side}"), 0.2 * phase.sin() - 0.4, 0.0, 0.0);
            for finger in ["index", "middle", "ring", "pinky"] {
                (1..=3).for_each(|link| {
                    turn(&format!("{finger}_{link:02}_{side}"), 0.0, 0.0, -0.3 * x)
                });
            }
        }
        // The lower foot stays on the ground.
        pose[1].translation =
            Vec3::new(-0.02 * phase.cos(), longest_leg + ANKLE_HEIGHT, 0.0).into();
        pose
    }
}

fn placement(time: f64) -> Placement {
    let heading = time * SPEED / PATH_RADIUS;
    Placement {
        translation: [PATH_RADIUS * (1.0 - heading.cos()), 0.0, PATH_RADIUS * heading.sin()],
        rotation: Quat::from_rotation_y(heading as f32).to_array(),
        scale: [1.0; 3],
    }
}

/// Near 60 fps, with jitter and one hitch.
fn frame_seconds(frame: u64) -> f64 {
    let jitter = (frame as f64 * 2.399).sin().powi(5);
    if frame == HITCH_FRAME { 0.07 } else { (1.0 + 0.25 * jitter) / 60.0 }
}

pub(super) fn sequence() -> Result<Sequence> {
    let rig = Rig::humanoid();
    let mut info = TakeInfo::new("walk", Convention::GLTF);
    info.source = "posetape demo".into();
    let mut writer = Writer::in_memory(&info)?;
    let mut walker = SubjectInfo::new("walker", Skeleton::new(rig.bones.clone())?);
    walker.curves.push("breath".into());
    let walker = writer.add_subject(&walker)?;

    let (mut time, mut frame, mut steps) = (0.0, 0, 0);
    while time <= SECONDS {
        let strides = time / STRIDE_SECONDS;
        let breath = 0.5 - 0.5 * (time as f32 * TAU / 3.0).cos();
        writer.begin_frame(time, frame)?;
        writer.push(walker, &rig.pose(strides as f32 * TAU), &[breath], Some(&placement(time)))?;
        if strides >= 0.25 + 0.5 * steps as f64 {
            let mut step = Marker::new("footstep", time);
            (step.subject, step.text) = (Some(walker), ["left", "right"][steps % 2].into());
            writer.add_marker(step)?;
            steps += 1;
        }
        frame += 1;
        time += frame_seconds(frame);
    }
    writer.finish()
}
