//! Writing binary FBX that Autodesk's SDK reads: skinned skeletons, and one clip at even keys.

mod animation;
mod character;
mod records;
mod scene;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use glam::Vec3;

use self::animation::{MOST_TURNS, Timeline};
use self::character::Names;
use self::scene::{Scene, Settings};
use super::Engine;
use super::clip::{Actor, Extra};
use super::job::{Job, quoted};
use super::proxy::Proxy;
use crate::{Baked, Composition, Convention, Handedness, Keys, Result, Skeleton, Up};

pub(super) fn write(job: &mut Job<'_>) -> Result<()> {
    let (convention, rate) = (convention(job.options.engine), job.even_rate()?);
    let mut clip = job.bake(convention, Keys::Uniform(rate))?;
    job.leave_out("FBX", &clip, &[Extra::Markers, Extra::Metadata]);
    if job.options.engine == Some(Engine::Blender) {
        clip.actors.iter_mut().try_for_each(|actor| unscale_rest_pose(job, actor))?;
    }
    if matches!(job.options.engine, None | Some(Engine::Blender)) {
        clip.actors.iter_mut().try_for_each(|actor| free_sliding_bones(&mut actor.baked))?;
    }
    let names = name_objects(job, &clip.actors);
    let take = job.sequence.info().name.as_str();
    let clip_name = job.unique_names("clip", [take], is_allowed).remove(0);
    let ticks = animation::ticks(rate, clip.actors[0].baked.times.len());
    let settings =
        Settings { convention, rate, clip_name: &clip_name, end: ticks[ticks.len() - 1] };
    let all_bones: usize = names.iter().map(|names| names.bones.len()).sum();

    let spinning = job.write(|out, progress| {
        let mut scene = Scene::begin(out, &settings)?;
        let layer = scene.add_clip(&settings)?;
        let (mut spinning, mut done) = (Vec::new(), 0);
        for (Actor { baked, cuts, .. }, names) in clip.actors.iter().zip(&names) {
            let proxy = Proxy::new(&baked.skeleton, convention.metres_per_unit);
            let character = scene.add_character(&baked.skeleton, &proxy, names)?;
            let timeline = Timeline { layer, ticks: &ticks, cuts };
            for (bone, track) in baked.bones.iter().enumerate() {
                if scene.animate_bone(&timeline, character.bones[bone], track)? {
                    spinning.push(names.bones[bone].as_str());
                }
                done += 1;
                progress(f64::from(done) / all_bones as f64);
            }
            for (&channel, curve) in character.channels.iter().zip(&baked.curves) {
                scene.animate_blend_shape(&timeline, channel, &curve.values)?;
            }
        }
        scene.finish(&settings)?;
        Ok(spinning)
    })?;
    if !spinning.is_empty() {
        job.note(format!(
            "angles step back to 0 after each {MOST_TURNS} turns, as FBX rounds larger ones: {}",
            quoted(spinning)
        ));
    }
    Ok(())
}

/// The axes and unit that the engine's importer takes over as they are. With none, FBX's own.
fn convention(engine: Option<Engine>) -> Convention {
    let (up, metres_per_unit) = match engine {
        None => (Up::Y, 0.01),
        Some(Engine::Unreal) => (Up::Z, 0.01),
        Some(Engine::Unity | Engine::Godot) => (Up::Y, 1.0),
        Some(Engine::Blender) => (Up::Z, 1.0),
    };
    Convention::new(up, Handedness::Right, metres_per_unit)
}

/// A Blender bone has no scale at rest. Its importer drops the bind pose's, and then takes the keys
/// to be relative to it, which misplaces every bone below.
fn unscale_rest_pose(job: &mut Job<'_>, actor: &mut Actor<'_>) -> Result<()> {
    let mut bones = actor.baked.skeleton.bones().to_vec();
    if bones.iter().flat_map(|bone| bone.rest.scale).any(|scale| (scale - 1.0).abs() > 1e-3) {
        job.note("the rest pose's scale is only in the keys, since Blender's bones rest with none");
    }
    bones.iter_mut().for_each(|bone| bone.rest.scale = [1.0; 3]);
    actor.baked.skeleton = Skeleton::new(bones)?;
    Ok(())
}

/// Blender pins a bone that rests on its parent's Y axis, to six digits, and then ignores its
/// translation keys. Such a bone that slides is made to rest a few microns aside. Its keys are unchanged.
fn free_sliding_bones(baked: &mut Baked) -> Result<()> {
    let joints = baked.skeleton.rest_joints(Composition::Matrix);
    let mut bones = baked.skeleton.bones().to_vec();
    for ((bone, track), joint) in bones.iter_mut().zip(&baked.bones).zip(joints) {
        let rest = Vec3::from(bone.rest.translation);
        let step = 5e-6 * (joint.translation.length() as f32 + rest.length());
        let is_on_axis = rest.y > 0.0 && rest.x.hypot(rest.z) < step / 2.0;
        let slides = || track.positions.iter().any(|&key| rest.distance(key.into()) > step);
        if bone.parent.is_some() && is_on_axis && slides() {
            bone.rest.translation[0] = step;
        }
    }
    baked.skeleton = Skeleton::new(bones)?;
    Ok(())
}

fn is_allowed(character: char) -> bool {
    !character.is_control()
}

/// Importers find nodes by name, so a subject that shares bone names with an earlier one gets a
/// namespace, as it would in Maya or MotionBuilder.
fn name_objects(job: &mut Job<'_>, actors: &[Actor<'_>]) -> Vec<Names> {
    let subjects = job.unique_names("subject", actors.iter().map(Actor::name), is_allowed);
    let (mut taken, mut nodes, mut prefixed) = (HashSet::new(), Vec::new(), Vec::new());
    for (actor, subject) in actors.iter().zip(&subjects) {
        let bones = actor.baked.skeleton.bones().iter().map(|bone| bone.name.as_str());
        if bones.clone().any(|bone| taken.contains(bone)) {
            nodes.extend(bones.map(|bone| format!("{subject}:{bone}")));
            prefixed.push(subject.as_str());
        } else {
            taken.extend(bones.clone());
            nodes.extend(bones.map(str::to_owned));
        }
    }
    if !prefixed.is_empty() {
        job.note(format!(
            "bone names repeat, so these subjects' bones are named subject:bone: {}; \
             choose one with --subject to keep its names",
            quoted(prefixed)
        ));
    }
    let bone_count = nodes.len();
    nodes.extend(subjects.iter().map(|subject| format!("{subject}_proxy")));
    let mut bones = job.unique_names("bone", nodes.iter().map(String::as_str), is_allowed);
    let meshes = bones.split_off(bone_count);

    let mut bones = bones.into_iter();
    let name = |(Actor { baked, .. }, mesh): (&Actor<'_>, String)| {
        let curves = baked.curves.iter().map(|curve| curve.name.as_str());
        let curves = job.unique_names("curve", curves, is_allowed);
        Names { bones: bones.by_ref().take(baked.bones.len()).collect(), mesh, curves }
    };
    actors.iter().zip(meshes).map(name).collect()
}
