//! Measures what even keys miss of the stored poses between them.

use super::clip::Actor;
use super::job::Job;
use crate::motion::bake::Converter;
use crate::motion::blend;
use crate::motion::joint::{self, Joint};
use crate::{BakeOptions, Convention, Pose, Result, Space};

/// A stored pose this many seconds from a key is on it. Imported times were rounded to `f32`.
const ON_KEY: f64 = 1e-5;
/// Misses under this many millimetres and degrees are not worth a word.
const UNSEEN: f64 = 0.01;

/// The largest of some values, and where it was.
#[derive(Clone, Copy, Default)]
struct Worst {
    size: f64,
    bone: usize,
    time: f64,
}

impl Worst {
    fn see(&mut self, size: f64, bone: usize, time: f64) {
        if size > self.size {
            *self = Self { size, bone, time };
        }
    }
}

/// Tells the user how far a player of `actor`'s keys, baked with `options`, strays from the take.
pub(super) fn report(
    job: &mut Job<'_>,
    actor: &Actor<'_>,
    options: &BakeOptions,
    target: &Convention,
    progress: impl Fn(f64) -> f64,
) -> Result<()> {
    let Actor { subject, baked, cuts } = actor;
    let (Some(rate), Some([birth, death])) = (baked.rate, subject.life()) else { return Ok(()) };
    let mut converter = Converter::new(subject, target, options.root_motion);
    let mut pose = Pose::default();
    subject.sample(baked.start.clamp(birth, death), Space::Local, &mut pose)?;
    converter.start_at(&pose);

    let (mut distance, mut angle, mut curve) = <(Worst, Worst, Worst)>::default();
    let (mut stored, mut played) = (Vec::new(), Vec::new());
    for number in
        subject.poses_until(baked.start)?..subject.poses_until(options.to.unwrap_or(death))?
    {
        let time = subject.stored_pose(number)?.key().time;
        let position = (time - baked.start) * rate.fps();
        let (key, weight) = (position as usize, position.fract());
        let is_on_key = weight.min(1.0 - weight) / rate.fps() < ON_KEY;
        if is_on_key || key + 1 >= baked.times.len() || cuts.binary_search(&(key + 1)).is_ok() {
            continue;
        }
        job.baked(progress(position / baked.times.len() as f64));
        subject.read(number, Space::Local, &mut pose)?;
        stored.clear();
        stored.extend(converter.placed(&pose).map(|local| Joint::from(&local)));
        played.clear();
        played.extend(baked.bones.iter().map(|track| {
            Joint::from(&blend::transform(&track.at(key), &track.at(key + 1), weight as f32))
        }));
        joint::to_component(&baked.skeleton, target.composition, &mut stored);
        joint::to_component(&baked.skeleton, target.composition, &mut played);
        for (bone, (stored, played)) in stored.iter().zip(&played).enumerate() {
            let units = stored.translation.distance(played.translation);
            distance.see(units * target.metres_per_unit * 1000.0, bone, time);
            angle.see(joint::degrees_between(stored.rotation, played.rotation), bone, time);
        }
        for (index, (track, value)) in baked.curves.iter().zip(pose.curves()).enumerate() {
            let played = blend::number(track.values[key], track.values[key + 1], weight as f32);
            curve.see((played - value).abs().into(), index, time);
        }
    }

    let bone = |index: usize| &baked.skeleton.bones()[index].name;
    let mut misses = Vec::new();
    for (Worst { size, bone: index, time }, unit) in [(distance, " mm"), (angle, "°")] {
        if size >= UNSEEN {
            misses.push(format!("{size:.2}{unit} (bone {:?} at {time:.3} s)", bone(index)));
        }
    }
    if curve.size >= 1e-3 {
        let Worst { size, bone: index, time } = curve;
        misses.push(format!("{size:.3} (curve {:?} at {time:.3} s)", baked.curves[index].name));
    }
    if !misses.is_empty() {
        job.note(format!(
            "at {rate} fps, {:?} has an error between keys of up to {}; a higher --fps keeps more",
            actor.name(),
            misses.join(" and ")
        ));
    }
    Ok(())
}
