//! The chosen subjects, baked onto one timeline, and what a format must leave out of them.

use super::job::{Job, count, quoted};
use crate::motion::bake::bake;
use crate::read::subject::SAME_TIME;
use crate::{
    BakeOptions, Baked, BoneTrack, Convention, Error, Events, Keys, Marker, Presence, Result,
    Subject, Transform,
};

/// The subjects to write, and the sequence times to write them from and to.
pub(super) struct Selection<'a> {
    /// At least one. Each has a stored pose, and lives for some of the span.
    pub(super) subjects: Vec<Subject<'a>>,
    pub(super) span: [f64; 2],
}

/// What there is to write. Times are in seconds from its start.
pub(super) struct Clip<'a> {
    /// The sequence time of time 0.
    pub(super) start: f64,
    /// At least one. With even keys, all have the same times.
    pub(super) actors: Vec<Actor<'a>>,
    /// The take's markers and the actors', with `subject` as an index into `actors`.
    pub(super) markers: Vec<Marker>,
}

/// One subject of a [`Clip`]. Outside its life it holds its first or last pose.
pub(super) struct Actor<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) baked: Baked,
    /// The keys that come first after a cut, in order. Nothing may blend into one from the key before.
    pub(super) cuts: Vec<usize>,
}

/// Something that a format may have no place for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Extra {
    Curves,
    Markers,
    Scale,
    Cuts,
    /// Slate, take number, timecode, and the keys and values of the take and its subjects.
    Metadata,
}

impl<'a> Job<'a> {
    /// Applies the options' choice of subject and times.
    pub(super) fn select(&mut self) -> Result<Selection<'a>> {
        let sequence = self.sequence;
        let invalid = |message: String| sequence.named(Error::invalid(message));
        let chosen: Vec<_> = match self.options.subject {
            None => sequence.subjects().collect(),
            Some(index) => vec![sequence.subject(index).ok_or_else(|| {
                let subjects = sequence.subjects().len();
                invalid(format!("there is no subject {index}: the take has {subjects}"))
            })?],
        };
        let lives = chosen.iter().filter_map(Subject::life);
        let [birth, death] = lives
            .reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])
            .ok_or_else(|| invalid("there is no stored pose to convert".to_owned()))?;
        let (from, to) = (self.options.from.unwrap_or(birth), self.options.to.unwrap_or(death));
        let (subjects, absent): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|subject| {
            subject.life().is_some_and(|[a, b]| a <= to + SAME_TIME && from <= b + SAME_TIME)
        });
        if subjects.is_empty() || from > to + SAME_TIME {
            return Err(invalid(format!(
                "there is nothing from {from} s to {to} s; the poses last from {birth} s to {death} s"
            )));
        }
        if !absent.is_empty() {
            let names = quoted(absent.iter().map(|subject| subject.info().name.as_str()));
            self.note(format!("left out, with no pose in this time: {names}"));
        }
        if self.options.from.is_none() && birth > SAME_TIME {
            self.note(format!("time 0 is the first pose, {birth:.3} s into the take"));
        }
        let from = from.max(self.options.from.map_or(birth, |_| 0.0));
        Ok(Selection { subjects, span: [from, to.min(death).max(from)] })
    }

    /// Bakes the chosen subjects, with the options' root motion. `keys` is usually [`Job::keys`], or
    /// uniform at [`Job::even_rate`].
    pub(super) fn bake(&mut self, convention: Convention, keys: Keys) -> Result<Clip<'a>> {
        let selection = self.select()?;
        self.bake_selection(&selection, convention, keys)
    }

    /// Like [`Job::bake`], for a format that narrows the selection first.
    pub(super) fn bake_selection(
        &mut self,
        selection: &Selection<'a>,
        convention: Convention,
        keys: Keys,
    ) -> Result<Clip<'a>> {
        let [start, end] = selection.span;
        let options = BakeOptions {
            keys,
            root_motion: self.options.root_motion.unwrap_or_default(),
            convention: Some(convention),
            from: Some(start),
            to: Some(end),
        };
        let events = self.sequence.events()?;
        let mut actors = Vec::new();
        for (done, &subject) in selection.subjects.iter().enumerate() {
            let share = |part: f64| (done as f64 + part) / selection.subjects.len() as f64;
            let baked = bake(&subject, &options, &mut |part| self.baked(share(part)))
                .map_err(|error| self.sequence.named(error))?;
            let cuts = keys_after_cuts(&events, subject.index(), &baked, end);
            actors.push(Actor { subject, baked, cuts });
        }
        self.note_absences(&actors);
        Ok(Clip { start, actors, markers: selection.markers(events.markers) })
    }

    fn note_absences(&mut self, actors: &[Actor<'_>]) {
        for (presence, what) in [
            (Presence::InGap, "keys bridge poses that the take lacks"),
            (Presence::Absent, "the first or last pose holds while a subject is not in the take"),
        ] {
            let affected = actors.iter().filter(|actor| actor.baked.presence.contains(&presence));
            let names = quoted(affected.map(Actor::name));
            if !names.is_empty() {
                self.note(format!("{what}: {names}"));
            }
        }
    }

    /// Tells the user which of `extras` the clip has, since `format` has no place for them.
    pub(super) fn leave_out(&mut self, format: &str, clip: &Clip<'_>, extras: &[Extra]) {
        let total = |of: fn(&Actor<'_>) -> usize| clip.actors.iter().map(of).sum::<usize>();
        let some = |number: usize, thing: &str| (number > 0).then(|| count(number, thing));
        let take = self.sequence.info();
        for extra in extras {
            let what = match extra {
                Extra::Curves => some(total(|actor| actor.baked.curves.len()), "curve"),
                Extra::Markers => some(clip.markers.len(), "marker"),
                Extra::Cuts => some(total(|actor| actor.cuts.len()), "cut"),
                Extra::Scale => {
                    let scaled = total(|actor| {
                        actor.baked.bones.iter().filter(|track| track.is_scaled(1e-4)).count()
                    });
                    some(scaled, "bone").map(|bones| format!("the scale of {bones}"))
                }
                Extra::Metadata => {
                    let slated = !take.slate.is_empty()
                        || take.take_number.is_some()
                        || take.timecode.is_some();
                    let pairs = take.metadata.len() + total(|a| a.subject.info().metadata.len());
                    (slated || pairs > 0).then(|| "the take's metadata".to_owned())
                }
            };
            if let Some(what) = what {
                self.note(format!("left out {what}, which {format} has no place for"));
            }
        }
    }
}

impl Selection<'_> {
    /// The markers of the take and of the selected subjects, cut to the span and timed from its start.
    pub(super) fn markers(&self, markers: Vec<Marker>) -> Vec<Marker> {
        let [from, to] = self.span;
        let keep = |mut marker: Marker| {
            if marker.time > to + SAME_TIME || marker.time + marker.duration < from - SAME_TIME {
                return None;
            }
            if let Some(subject) = &mut marker.subject {
                *subject = self.subjects.binary_search_by_key(subject, Subject::index).ok()?;
            }
            marker.duration = (marker.duration - (from - marker.time).max(0.0)).max(0.0);
            marker.time = (marker.time - from).max(0.0);
            Some(marker)
        };
        markers.into_iter().filter_map(keep).collect()
    }
}

fn keys_after_cuts(events: &Events, subject: usize, baked: &Baked, end: f64) -> Vec<usize> {
    let cuts =
        events.cuts.iter().filter(|cut| cut.subject == subject && cut.time <= end + SAME_TIME);
    let key_after = |time: f64| {
        let key = baked.times.partition_point(|key| baked.start + key + SAME_TIME < time);
        // The last key holds the end's pose, even when it is a little early.
        key.min(baked.times.len() - 1)
    };
    let mut keys: Vec<_> = cuts.map(|cut| key_after(cut.time)).filter(|&key| key > 0).collect();
    keys.dedup();
    keys
}

impl Actor<'_> {
    pub(super) fn name(&self) -> &str {
        &self.subject.info().name
    }
}

impl BoneTrack {
    /// The local transform at `key`.
    pub(super) fn at(&self, key: usize) -> Transform {
        Transform {
            translation: self.positions[key],
            rotation: self.rotations[key],
            scale: self.scales[key],
        }
    }

    /// Whether any scale is further than `tolerance` from 1.
    pub(super) fn is_scaled(&self, tolerance: f32) -> bool {
        self.scales.as_flattened().iter().any(|scale| (scale - 1.0).abs() > tolerance)
    }
}
