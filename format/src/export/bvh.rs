//! Writing BVH: one subject at even keys, Y up, with position channels that replace OFFSET.

use std::io::{self, Write};

use glam::{DVec3, Vec3};

use super::Engine;
use super::clip::Extra;
use super::euler::EulerTrack;
use super::job::{Job, Out};
use crate::motion::joint::{self, Joint};
use crate::{Baked, BoneTrack, Composition, Convention, Handedness, Keys, Result, Up};

/// A bone that strays less than this many metres needs no position channels.
const STILL: f64 = 2e-6;
/// Indenting further would make the text of a long chain quadratic.
const DEEPEST_INDENT: usize = 64;

/// One bone, in the order that the file lists them.
struct Listed {
    bone: usize,
    depth: usize,
    moves: bool,
    angles: EulerTrack,
}

pub(super) fn write(job: &mut Job<'_>) -> Result<()> {
    let mut selection = job.select()?;
    job.keep_one(&mut selection, 0, "BVH");
    let for_blender = job.options.engine == Some(Engine::Blender);
    if for_blender {
        job.note("the unit is the metre, as Blender expects; read the file back with --unit 1");
    }
    let unit = if for_blender { 1.0 } else { 0.01 };
    let rate = job.even_rate()?;
    let convention = Convention::new(Up::Y, Handedness::Right, unit);
    let mut clip = job.bake_selection(&selection, convention, Keys::Uniform(rate))?;
    let extras = [Extra::Curves, Extra::Markers, Extra::Scale, Extra::Cuts, Extra::Metadata];
    job.leave_out("BVH", &clip, &extras);

    let baked = &mut clip.actors[0].baked;
    let rest = remove_scale(baked);
    // A name is the rest of its line, so it may hold spaces, though Blender would change them.
    let allows = |c: char| {
        c == ' ' && !for_blender || !(c.is_whitespace() || c.is_control() || "{}".contains(c))
    };
    let names = baked.skeleton.bones().iter().map(|bone| bone.name.trim());
    let names = job.unique_names("bone", names, allows);
    let mut listing = depth_first(baked, (STILL / unit) as f32);

    job.write(|out, progress| {
        write_hierarchy(out, baked, &listing, &names, &rest)?;
        let keys = baked.times.len();
        writeln!(out, "MOTION\nFrames: {keys}\nFrame Time: {}", rate.time_of(1))?;
        let mut row = Vec::new();
        for key in 0..keys {
            row.clear();
            for listed in &mut listing {
                let track = &baked.bones[listed.bone];
                if listed.moves {
                    push_numbers(&mut row, track.positions[key].map(f64::from));
                }
                push_numbers(&mut row, listed.angles.next(track.rotations[key]));
            }
            row.push(b'\n');
            out.write_all(&row[1..])?;
            progress(key as f64 / keys as f64);
        }
        Ok(())
    })
}

/// Moves each scale into the translations below it, so that every joint stays where it was.
/// Returns the rest pose's translations and scales, treated alike.
fn remove_scale(baked: &mut Baked) -> Vec<(DVec3, DVec3)> {
    let Baked { skeleton, bones: tracks, times, .. } = baked;
    let rigid = |joints: &[Joint], bone: usize| {
        let parent = skeleton.bones()[bone].parent.map_or(Joint::IDENTITY, |parent| joints[parent]);
        let inverse = parent.rotation.conjugate();
        (inverse * (joints[bone].translation - parent.translation), inverse * joints[bone].rotation)
    };
    let mut joints = Vec::new();
    if tracks.iter().any(|track| track.is_scaled(1e-6)) {
        for key in 0..times.len() {
            joints.clear();
            joints.extend(tracks.iter().map(|track| Joint::from(&track.at(key))));
            joint::to_component(skeleton, Composition::Matrix, &mut joints);
            for (bone, track) in tracks.iter_mut().enumerate() {
                let (position, rotation) = rigid(&joints, bone);
                track.positions[key] = position.as_vec3().to_array();
                track.rotations[key] = rotation.as_quat().to_array();
            }
        }
    }
    let joints = skeleton.rest_joints(Composition::Matrix);
    (0..joints.len()).map(|bone| (rigid(&joints, bone).0, joints[bone].scale)).collect()
}

fn depth_first(baked: &Baked, still: f32) -> Vec<Listed> {
    let bones = baked.skeleton.bones();
    let mut children = vec![Vec::new(); bones.len()];
    let mut stack = Vec::new();
    for (index, bone) in bones.iter().enumerate().rev() {
        match bone.parent {
            Some(parent) => children[parent].push(index),
            None => stack.push((index, 0)),
        }
    }
    let moves = |track: &BoneTrack| {
        let first = Vec3::from(track.positions[0]);
        track.positions.iter().any(|&position| !first.abs_diff_eq(position.into(), still))
    };
    let mut listing = Vec::new();
    while let Some((bone, depth)) = stack.pop() {
        let moves = depth == 0 || moves(&baked.bones[bone]);
        listing.push(Listed { bone, depth, moves, angles: EulerTrack::new([2, 0, 1]) });
        stack.extend(children[bone].iter().map(|&child| (child, depth + 1)));
    }
    listing
}

fn write_hierarchy(
    out: &mut Out<'_>,
    baked: &Baked,
    listing: &[Listed],
    names: &[String],
    rest: &[(DVec3, DVec3)],
) -> io::Result<()> {
    let bones = baked.skeleton.bones();
    let tabs = |depth: usize| "\t".repeat(depth.min(DEEPEST_INDENT));
    let offset = |point: DVec3| {
        let mut text = b"OFFSET".to_vec();
        push_numbers(&mut text, point.to_array());
        String::from_utf8_lossy(&text).into_owned()
    };
    writeln!(out, "HIERARCHY")?;
    for (number, &Listed { bone, depth, moves, .. }) in listing.iter().enumerate() {
        let (indent, (rest_position, scale)) = (tabs(depth), rest[bone]);
        let keyword = if depth == 0 { "ROOT" } else { "JOINT" };
        let (position, channels) = match moves {
            true => (rest_position, "6 Xposition Yposition Zposition"),
            false => (Vec3::from(baked.bones[bone].positions[0]).as_dvec3(), "3"),
        };
        writeln!(out, "{indent}{keyword} {}\n{indent}{{", names[bone])?;
        writeln!(out, "{indent}\t{}", offset(position))?;
        writeln!(out, "{indent}\tCHANNELS {channels} Zrotation Xrotation Yrotation")?;

        let next_depth = listing.get(number + 1).map_or(0, |next| next.depth);
        let sites = match &bones[bone].end_sites[..] {
            // Many readers need every chain to end in one.
            [] if next_depth <= depth => &[[0.0; 3]],
            sites => sites,
        };
        for &site in sites {
            let site = offset(Vec3::from(site).as_dvec3() * scale);
            writeln!(out, "{indent}\tEnd Site\n{indent}\t{{\n{indent}\t\t{site}\n{indent}\t}}")?;
        }
        for open in (next_depth..=depth).rev() {
            writeln!(out, "{}}}", tabs(open))?;
        }
    }
    Ok(())
}

/// Appends each number after a space, with six decimals. An hour has 60 million of them, and the
/// standard formatter would take most of the time.
fn push_numbers(text: &mut Vec<u8>, numbers: [f64; 3]) {
    for number in numbers {
        if number.abs() >= 1e12 {
            text.extend_from_slice(format!(" {number:.6}").as_bytes());
            continue;
        }
        let mut millionths = (number.abs() * 1e6 + 0.5) as u64;
        let sign: &[u8] = if number < 0.0 && millionths > 0 { b" -" } else { b" " };
        let mut digits = [b'.'; 24];
        let (mut start, point) = (digits.len(), digits.len() - 7);
        while millionths > 0 || start >= point {
            start -= 1 + usize::from(start == point + 1);
            digits[start] = b'0' + (millionths % 10) as u8;
            millionths /= 10;
        }
        text.extend_from_slice(sign);
        text.extend_from_slice(&digits[start..]);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_written_as_the_standard_formatter_would() {
        for numbers in
            [[0.0, 1.5, -0.25], [181.0, -1_234.567_891_2, 0.000_001], [9e11, -3e15, 10.0]]
        {
            let mut text = Vec::new();
            super::push_numbers(&mut text, numbers);
            let expected: String = numbers.iter().map(|n| format!(" {n:.6}")).collect();
            assert_eq!(String::from_utf8(text).unwrap(), expected);
        }
    }
}
