//! Writing glTF and GLB: a skin and a proxy mesh for each subject, and one animation.

mod animation;
mod document;
mod extras;
mod model;
mod rig;
mod skin;

use serde_json::json;

use self::animation::Animation;
use self::document::{Container, Document};
use super::Engine;
use super::job::Job;
use crate::{Convention, Keys, Rate, Result};

pub(super) fn write_binary(job: &mut Job<'_>) -> Result<()> {
    write(job, Container::Binary)
}

pub(super) fn write_text(job: &mut Job<'_>) -> Result<()> {
    write(job, Container::Text)
}

fn write(job: &mut Job<'_>, container: Container) -> Result<()> {
    if let Some(rig) = &job.options.rig {
        return rig::write(job, rig, keys(job)?, container);
    }
    let mut clip = job.bake(Convention::GLTF, keys(job)?)?;
    let key_times: Vec<_> =
        clip.actors.iter_mut().map(|a| animation::settle_keys(job, a)).collect();

    let mut document = Document::default();
    let mut animation = Animation::default();
    let mut scene = Vec::new();
    let names = job.unique_names("subject", clip.actors.iter().map(|actor| actor.name()), |_| true);
    for ((actor, times), name) in clip.actors.iter().zip(&key_times).zip(&names) {
        let nodes = skin::add(job, &mut document, name, &actor.baked);
        let mut tracks = animation.tracks(&mut document, times);
        for (node, track) in nodes.joints.zip(&actor.baked.bones) {
            tracks.add_bone(node, track);
        }
        let curves = &actor.baked.curves;
        tracks.add_weights(nodes.mesh, curves.len(), |key, curve| curves[curve].values[key]);
        scene.extend([nodes.root, nodes.mesh]);
    }
    let scene = document.push("scenes", json!({ "nodes": scene }));
    document.json["scene"] = scene.into();
    let extras = extras::describe(job.sequence, &clip, &key_times, Some(0));
    animation.finish(&mut document, job.sequence.info(), extras);
    document.write(job, container)
}

fn keys(job: &Job<'_>) -> Result<Keys> {
    match (job.options.rate, job.options.engine) {
        // glTF states no rate, and Unreal assumes this one.
        (None, Some(Engine::Unreal)) => Rate::new(30, 1).map(Keys::Uniform),
        _ => job.keys(),
    }
}
