//! What glTF has no field for, as the animation's `extras.posetape`. `docs/converting.md` has its shape.

use serde_json::{Value, json};

use crate::export::clip::Clip;
use crate::{Marker, Rate, Sequence};

/// `key_times` has each actor's. `first_skin` is the first actor's, and the others' follow it.
pub(super) fn describe(
    sequence: &Sequence,
    clip: &Clip<'_>,
    key_times: &[Vec<f32>],
    first_skin: Option<usize>,
) -> Value {
    let take = sequence.info();
    let fraction = |rate: Rate| [rate.numerator(), rate.denominator()];
    let subjects = clip.actors.iter().zip(key_times).enumerate().map(|(index, (actor, times))| {
        without_nulls(json!({
            "name": actor.name(),
            "skin": first_skin.map(|first| first + index),
            "metadata": actor.subject.info().metadata,
            "cuts": actor.cuts.iter().map(|&key| times[key]).collect::<Value>(),
        }))
    });
    let marker = |marker: &Marker| {
        without_nulls(json!({
            "name": marker.name,
            "subject": marker.subject,
            "time": marker.time,
            "duration": marker.duration,
            "text": marker.text,
        }))
    };
    let timecode = take.timecode.map(|timecode| timecode.after(clip.start)).map(|code| {
        json!({ "fields": code.fields, "rate": fraction(code.rate), "dropFrame": code.drop_frame })
    });
    without_nulls(json!({
        "source": take.source,
        "slate": take.slate,
        "takeNumber": take.take_number,
        "timecode": timecode,
        "rate": clip.actors[0].baked.rate.or(sequence.rate()).map(fraction),
        "metadata": take.metadata,
        "subjects": subjects.collect::<Value>(),
        "markers": clip.markers.iter().map(marker).collect::<Value>(),
    }))
}

fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
