//! The animation: key times that `f32` can hold, and `LINEAR` channels.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::document::{Document, Usage};
use crate::export::clip::Actor;
use crate::export::job::{Job, count};
use crate::{BoneTrack, TakeInfo};

/// How long before a cut the earlier pose is keyed again. Blender merges keys that are within a
/// hundredth of a frame, which at its default 24 fps is 0.42 ms.
const HOLD_LEAD: f64 = 0.0005;

/// Returns the actor's key times, and changes its tracks and cuts to go with them.
///
/// Before each cut, the earlier pose is keyed again at the last instant, so that no player blends
/// across it. Of keys that round to one time, the last stays.
pub(super) fn settle_keys(job: &mut Job<'_>, actor: &mut Actor<'_>) -> Vec<f32> {
    let exact = &actor.baked.times;
    let (mut times, mut sources) = (Vec::<f32>::new(), Vec::new());
    let mut cuts = Vec::new();
    let mut merged = 0;
    for (key, &time) in exact.iter().enumerate() {
        let is_cut = actor.cuts.binary_search(&key).is_ok();
        let mut rounded = time as f32;
        // Rounded up, a cut would come a frame late, and Unreal would add a frame at the end.
        if (is_cut || key + 1 == exact.len()) && f64::from(rounded) > time {
            rounded = rounded.next_down();
        }
        while times.last().is_some_and(|&last| last >= rounded) {
            times.pop();
            sources.pop();
            merged += 1;
        }
        if let Some(&before) = sources.last().filter(|_| is_cut) {
            for hold in [(time - HOLD_LEAD) as f32, rounded.next_down()] {
                if times.last() < Some(&hold) && hold < rounded {
                    times.push(hold);
                    sources.push(before);
                }
            }
            cuts.push(times.len());
        }
        times.push(rounded);
        sources.push(key);
    }
    if merged > 0 {
        job.note(format!(
            "left out {} of {:?}, too close to the next for glTF's 32-bit times",
            count(merged, "key"),
            actor.name()
        ));
    }
    if merged > 0 || !cuts.is_empty() {
        for track in &mut actor.baked.bones {
            pick(&mut track.positions, &sources);
            pick(&mut track.rotations, &sources);
            pick(&mut track.scales, &sources);
        }
        actor.baked.curves.iter_mut().for_each(|curve| pick(&mut curve.values, &sources));
    }
    cuts.retain(|&key| key < times.len());
    actor.cuts = cuts;
    times
}

fn pick<T: Copy>(track: &mut Vec<T>, keys: &[usize]) {
    *track = keys.iter().map(|&key| track[key]).collect();
}

#[derive(Default)]
pub(super) struct Animation {
    samplers: Vec<Value>,
    channels: Vec<Value>,
}

/// Adds channels that share their key times.
pub(super) struct Tracks<'t, 'a> {
    animation: &'t mut Animation,
    document: &'t mut Document<'a>,
    times: &'a [f32],
    /// The accessor of every key's time, once a channel has used it.
    every_key: Option<usize>,
    /// The accessor of the first and last key's time, for channels that never change.
    ends: Option<usize>,
}

impl Animation {
    pub(super) fn tracks<'t, 'a>(
        &'t mut self,
        document: &'t mut Document<'a>,
        times: &'a [f32],
    ) -> Tracks<'t, 'a> {
        Tracks { animation: self, document, times, every_key: None, ends: None }
    }

    pub(super) fn finish(self, document: &mut Document<'_>, take: &TakeInfo, extras: Value) {
        // An imported clip keeps its name, which a game plays it by.
        let name = take.metadata.get("clip").unwrap_or(&take.name);
        let mut animation = json!({ "name": name, "extras": { "posetape": extras } });
        animation["samplers"] = Value::Array(self.samplers);
        animation["channels"] = Value::Array(self.channels);
        document.push("animations", animation);
    }
}

impl<'a> Tracks<'_, 'a> {
    pub(super) fn add_bone(&mut self, node: usize, track: &'a BoneTrack) {
        self.add(node, "translation", track.positions.as_flattened().into(), 3);
        self.add(node, "rotation", track.rotations.as_flattened().into(), 4);
        self.add(node, "scale", track.scales.as_flattened().into(), 3);
    }

    /// Animates the morph targets of `node`'s mesh. `weight` is given a key and a target.
    pub(super) fn add_weights(
        &mut self,
        node: usize,
        targets: usize,
        weight: impl Fn(usize, usize) -> f32,
    ) {
        if targets > 0 {
            let weights = (0..self.times.len() * targets).map(|n| weight(n / targets, n % targets));
            self.add(node, "weights", weights.collect(), 1);
        }
    }

    fn add(&mut self, node: usize, path: &str, mut values: Cow<'a, [f32]>, width: usize) {
        let (document, times) = (&mut *self.document, self.times);
        let row = values.len() / times.len();
        let is_constant = times.len() > 2 && values[row..] == values[..values.len() - row];
        // The first channel keeps every key, so that a take that stands still keeps its frames.
        let input = if is_constant && self.every_key.is_some() {
            values = values[..2 * row].to_vec().into();
            let ends = || vec![times[0], times[times.len() - 1]].into();
            *self.ends.get_or_insert_with(|| document.bounded(ends(), 1, Usage::Other))
        } else {
            *self.every_key.get_or_insert_with(|| document.bounded(times.into(), 1, Usage::Other))
        };
        let output = document.accessor(values, width, Usage::Other);
        let Animation { samplers, channels } = self.animation;
        channels
            .push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
        samplers.push(json!({ "input": input, "output": output, "interpolation": "LINEAR" }));
    }
}
