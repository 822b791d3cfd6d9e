//! Adding tracks that share their key times to an `Animation`.

use godot::classes::Animation;
use godot::classes::animation::TrackType;
use godot::prelude::*;

pub struct Timeline<'a> {
    times: &'a [f64],
    /// Each key's easing toward the next: 1 is linear, and 0 holds.
    transitions: Vec<f32>,
}

impl<'a> Timeline<'a> {
    /// `cuts` are the times of the first poses after jumps.
    pub fn new(times: &'a [f64], cuts: impl Iterator<Item = f64>) -> Self {
        let mut transitions = vec![1.0; times.len()];
        for cut in cuts {
            // As in sampling, a key that misses the cut only by rounding is after it.
            if let Some(before) = times.partition_point(|&time| time < cut - 1e-7).checked_sub(1) {
                transitions[before] = 0.0;
            }
        }
        Self { times, transitions }
    }

    pub fn add<const N: usize>(
        &self,
        animation: &mut Gd<Animation>,
        kind: TrackType,
        path: &str,
        values: &[[f32; N]],
    ) {
        let mut keys = Vec::new();
        for (key, value) in values.iter().enumerate() {
            let is_implied = key > 0
                && values[key - 1] == *value
                && values.get(key + 1).is_none_or(|next| next == value);
            if !is_implied || (key + 1 == values.len() && keys.len() > N + 2) {
                keys.extend([self.times[key] as f32, self.transitions[key]]);
                keys.extend(value);
            }
        }
        let track = animation.add_track(kind);
        animation.track_set_path(track, path);
        // This is how a saved animation loads. Inserting keys one by one is slower, and merges
        // those that are close together late in a long take.
        animation.set(&format!("tracks/{track}/keys"), &PackedArray::from(keys).to_variant());
    }
}
