//! One `Animation` for each subject of a sequence.

use std::collections::HashSet;
use std::error::Error;

use godot::classes::animation::{LoopMode, TrackType};
use godot::classes::{Animation, AnimationLibrary};
use godot::prelude::*;
use posetape_format::{Baked, Events, Marker, Sequence, Subject, SubjectInfo};

use super::options::Options;
use super::tracks::Timeline;
use crate::metadata;

pub fn build(
    sequence: &Sequence,
    options: &Options,
    warn: &dyn Fn(String),
) -> Result<Gd<AnimationLibrary>, Box<dyn Error>> {
    let events = sequence.events()?;
    let missing = sequence.report().dropped + sequence.report().rejected;
    if missing > 0 {
        warn(format!("{missing} poses are missing and are bridged; `posetape info` lists them"));
    }
    let mut library = AnimationLibrary::new_gd();
    let mut names = Names::default();
    for subject in sequence.subjects().filter(|subject| subject.stored() > 0) {
        let name = names.unique(&subject.info().name, &['/', ':', ',', '[']);
        if !options.subject.is_empty() && options.subject != name {
            continue;
        }
        let mut animation = animate(&subject, &events, options, warn)?;
        animation.set_name(&name);
        library.add_animation(&name, &animation);
    }
    if !options.subject.is_empty() && !names.0.contains(&options.subject) {
        let mut known = Vec::from_iter(names.0);
        known.sort();
        return Err(
            format!("there is no subject {:?}; choose one of {known:?}", options.subject).into()
        );
    }
    if names.0.is_empty() {
        warn("the take has no poses, so the library is empty".into());
    }
    Ok(library)
}

fn animate(
    subject: &Subject<'_>,
    events: &Events,
    options: &Options,
    warn: &dyn Fn(String),
) -> posetape_format::Result<Gd<Animation>> {
    let (info, mut baked) = (subject.info(), subject.bake(&options.bake)?);
    let length = baked.times.last().copied().unwrap_or(0.0);
    let mut animation = Animation::new_gd();
    // The setter takes an f32, which could end the animation before its last key.
    animation.set("length", &length.to_variant());
    animation.set_loop_mode(if options.loops { LoopMode::LINEAR } else { LoopMode::NONE });
    if let Some(rate) = baked.rate {
        animation.set_step(rate.time_of(1) as f32);
    }
    animation.set_meta("start", &baked.start.to_variant());

    // Godot multiplies by this again as it plays.
    let motion_scale = info.metadata.get(metadata::MOTION_SCALE).and_then(|text| text.parse().ok());
    if let Some(scale) = motion_scale.filter(|scale: &f32| scale.is_normal()) {
        let parts = baked.bones.iter_mut().flat_map(|bone| bone.positions.as_flattened_mut());
        parts.for_each(|part| *part /= scale);
    }
    let skeleton = match options.skeleton_path.as_str() {
        "" => info.metadata.get(metadata::SKELETON_PATH).map_or("Skeleton3D", String::as_str),
        path => path,
    };
    let cuts = events.cuts.iter().filter(|cut| cut.subject == subject.index());
    let timeline = Timeline::new(&baked.times, cuts.map(|cut| cut.time - baked.start));
    add_bones(&mut animation, &timeline, &baked, skeleton, warn);

    let mut left_out = 0;
    for curve in &baked.curves {
        let shapes = shapes_of(&curve.name, info, options);
        left_out += usize::from(shapes.is_empty());
        for shape in shapes {
            let (path, values) = (format!("{skeleton}/{shape}"), curve.values.as_chunks::<1>().0);
            timeline.add(&mut animation, TrackType::BLEND_SHAPE, &path, values);
        }
    }
    if left_out > 0 {
        let name = &info.name;
        warn(format!("{left_out} curves of {name:?} are left out; name their meshes in `meshes`"));
    }

    let is_ours = |marker: &&Marker| match marker.subject {
        Some(owner) => owner == subject.index(),
        None => (-1e-7..=length + 1e-7).contains(&(marker.time - baked.start)),
    };
    let time_of = |marker: &Marker| (marker.time - baked.start).clamp(0.0, length);
    let markers = events.markers.iter().filter(is_ours).map(|marker| (time_of(marker), marker));
    add_markers(&mut animation, markers, &options.marker_method);
    Ok(animation)
}

fn add_bones(
    animation: &mut Gd<Animation>,
    timeline: &Timeline<'_>,
    baked: &Baked,
    skeleton: &str,
    warn: &dyn Fn(String),
) {
    let (mut names, mut renamed) = (Names::default(), Vec::new());
    for (bone, track) in baked.skeleton.bones().iter().zip(&baked.bones) {
        let name = names.unique(&bone.name, &[':', '/']);
        let path = format!("{skeleton}:{name}");
        timeline.add(animation, TrackType::POSITION_3D, &path, &track.positions);
        timeline.add(animation, TrackType::ROTATION_3D, &path, &track.rotations);
        timeline.add(animation, TrackType::SCALE_3D, &path, &track.scales);
        renamed.extend((name != bone.name).then(|| format!("{:?} is {name:?}", bone.name)));
    }
    if let Some(first) = renamed.first() {
        warn(format!("{} bones have names that Godot forbids, so {first}", renamed.len()));
    }
}

/// The blend shapes that a curve drives, each as `mesh:shape` from the skeleton.
fn shapes_of(curve: &str, info: &SubjectInfo, options: &Options) -> Vec<String> {
    let recorded = info.metadata.iter().find_map(|(key, shapes)| {
        key.strip_prefix(metadata::MESH).filter(|_| shapes.lines().any(|shape| shape == curve))
    });
    let is_from_godot = info.metadata.contains_key(metadata::SKELETON_PATH);
    match recorded {
        None if is_from_godot && curve.contains(':') => vec![curve.to_owned()],
        Some(mesh) if options.meshes.is_empty() => vec![format!("{mesh}:{curve}")],
        _ => options.meshes.iter().map(|mesh| format!("{mesh}:{curve}")).collect(),
    }
}

fn add_markers<'a>(
    animation: &mut Gd<Animation>,
    markers: impl Iterator<Item = (f64, &'a Marker)>,
    method: &str,
) {
    let (mut names, mut list) = (Names::default(), VarArray::new());
    // A track has one key at a time, so markers of the same moment go on tracks of their own.
    let mut tracks: Vec<(i32, f64)> = Vec::new();
    for (time, Marker { name, duration, text, .. }) in markers {
        let (name, text) = (name.as_str(), text.as_str());
        let entry: VarDictionary =
            vdict! { "name" => name, "time" => time, "duration" => *duration, "text" => text };
        list.push(&entry.to_variant());
        // Godot has timeline markers from 4.4.
        if animation.has_method("add_marker") {
            animation
                .call("add_marker", &[names.unique(name, &[]).to_variant(), time.to_variant()]);
        }
        if method.is_empty() {
            continue;
        }
        let is_free = |&(_, last): &(i32, f64)| time - last > 1e-4 * time.max(1.0);
        let free = tracks.iter().position(is_free).unwrap_or_else(|| {
            let track = animation.add_track(TrackType::METHOD);
            animation.track_set_path(track, ".");
            tracks.push((track, time));
            tracks.len() - 1
        });
        tracks[free].1 = time;
        let arguments = varray![name, *duration, text];
        let call: VarDictionary = vdict! { "method" => method, "args" => &arguments };
        animation.track_insert_key(tracks[free].0, time, &call.to_variant());
    }
    animation.set_meta("markers", &list.to_variant());
}

/// Gives out names as Godot's glTF importer does: `_` for a forbidden character, `_2` for a repeat.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn unique(&mut self, name: &str, forbidden: &[char]) -> String {
        let plain = if name.is_empty() { "unnamed".into() } else { name.replace(forbidden, "_") };
        let (mut name, mut number) = (plain.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{plain}_{number}");
        }
        name
    }
}
