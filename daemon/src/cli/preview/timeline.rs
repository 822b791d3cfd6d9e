//! What the page's timeline shows: frame times, and events in words.

use posetape_format::{Channel, Events, Frame, Rejection, Sequence};
use serde_json::{Value, json};

use super::keys::{Track, track_of};
use crate::cli::text::count;

/// Past this many frames, each run of them is shown as its longest.
const MOST_FRAMES: usize = 20_000;
/// Past this many events of one kind, an even spread of them is shown.
const MOST_EVENTS: usize = 4_000;
/// The characters of an event's text that are shown.
const MOST_CHARACTERS: usize = 300;

/// For each frame but the first, when it came and the seconds that it took.
pub(super) fn frame_times(frames: &[Frame]) -> Value {
    let to_microsecond = |seconds: f64| (seconds * 1e6).round() / 1e6;
    let run = frames.len().div_ceil(MOST_FRAMES).max(1);
    let runs = (1..frames.len()).step_by(run).map(|first| {
        let frames = &frames[first - 1..frames.len().min(first + run)];
        let unbroken = frames.windows(2).filter(|pair| !pair[1].after_break);
        let longest = unbroken.map(|pair| pair[1].time - pair[0].time).fold(0.0, f64::max);
        json!([frames[frames.len() - 1].time, longest].map(to_microsecond))
    });
    runs.collect()
}

/// Collects events for the page.
struct Listing<'a> {
    tracks: &'a [Track<'a>],
    events: Vec<(f64, Value)>,
    thinning: &'a mut Vec<String>,
}

impl Listing<'_> {
    /// Adds events of one kind, but none of a subject that the page does not show. `describe` gives
    /// an event's start, end and text, whose first line is its label.
    fn add<T>(
        &mut self,
        [kind, noun]: [&str; 2],
        all: &[T],
        subject: impl Fn(&T) -> Option<usize>,
        describe: impl Fn(&T) -> ([f64; 2], String),
    ) {
        let with_track = |event| match subject(event) {
            Some(subject) => Some((event, Some(track_of(self.tracks, subject)?))),
            None => Some((event, None)),
        };
        let all: Vec<_> = all.iter().filter_map(with_track).collect();
        let shown = all.iter().step_by(all.len().div_ceil(MOST_EVENTS).max(1));
        if shown.len() < all.len() {
            let all = count(all.len() as u64, noun);
            self.thinning.push(format!("The timeline has {} of {all}.", shown.len()));
        }
        for &(event, track) in shown {
            let ([time, end], mut text) = describe(event);
            if let Some((end, _)) = text.char_indices().nth(MOST_CHARACTERS) {
                text.replace_range(end.., "…");
            }
            let event =
                json!({ "kind": kind, "time": time, "end": end, "subject": track, "text": text });
            self.events.push((time, event));
        }
    }
}

/// The take's events in order of time. What is left out is told in `thinning`.
pub(super) fn events(
    sequence: &Sequence,
    events: &Events,
    tracks: &[Track<'_>],
    thinning: &mut Vec<String>,
) -> Value {
    let report = sequence.report();
    if report.hitch_count > report.hitches.len() as u64 {
        let (shown, all) = (report.hitches.len(), report.hitch_count);
        thinning.push(format!("The timeline marks the longest {shown} of {all} hitches."));
    }
    let mut listing = Listing { tracks, events: Vec::new(), thinning };
    listing.add(
        ["hitch"; 2],
        &report.hitches,
        |_| None,
        |hitch| {
            let milliseconds = hitch.seconds * 1e3;
            ([hitch.time; 2], format!("Hitch\nframe {} took {milliseconds:.0} ms", hitch.frame))
        },
    );
    listing.add(
        ["gap"; 2],
        &events.gaps,
        |gap| Some(gap.subject),
        |gap| (gap.times, format!("Gap\n{} missing: {}", count(gap.poses, "pose"), gap.cause)),
    );
    listing.add(
        ["rejected", "rejected pose"],
        &events.rejections,
        |pose| Some(pose.subject),
        |pose| {
            let (frame, defect, channel) = (pose.frame, pose.defect, channel_name(sequence, pose));
            ([pose.time; 2], format!("Rejected pose\nframe {frame} has {defect} in {channel}"))
        },
    );
    listing.add(
        ["cut"; 2],
        &events.cuts,
        |cut| Some(cut.subject),
        |cut| ([cut.time; 2], "Cut".to_owned()),
    );
    listing.add(
        ["marker"; 2],
        &events.markers,
        |marker| marker.subject,
        |marker| {
            let text = format!("{}\n{}", marker.name, marker.text);
            ([marker.time, marker.time + marker.duration], text.trim_end().to_owned())
        },
    );
    listing.events.sort_by(|a, b| a.0.total_cmp(&b.0));
    listing.events.into_iter().map(|(_, event)| event).collect()
}

fn channel_name(sequence: &Sequence, rejection: &Rejection) -> String {
    let info = sequence.subject(rejection.subject).map(|subject| subject.info());
    match (rejection.channel, info) {
        (Channel::Bone(bone), Some(info)) => format!("bone {}", info.skeleton.bones()[bone].name),
        (Channel::Curve(curve), Some(info)) => format!("curve {}", info.curves[curve]),
        (Channel::Placement, _) => "its placement".to_owned(),
        _ => "one of its channels".to_owned(),
    }
}
