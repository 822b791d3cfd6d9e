//! The chosen subjects, baked onto one timeline, and what a format must leave out of them.

use std::collections::HashSet;

use super::job::{Job, count};
use super::resampling;
use crate::motion::bake::bake;
use crate::read::subject::SAME_TIME;
use crate::{
    BakeOptions, Baked, BoneTrack, Convention, Error, Events, Keys, Marker, Pose, Presence, Result,
    RootMotion, Subject, Transform,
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
    /// Applies the options' choice of subject.
    pub(super) fn chosen(&self) -> Result<Vec<Subject<'a>>> {
        self.sequence.choose(self.options.subject)
    }

    /// Applies the options' choice of subject and times.
    pub(super) fn select(&mut self) -> Result<Selection<'a>> {
        let (sequence, chosen) = (self.sequence, self.chosen()?);
        let invalid = |message: String| sequence.named(Error::invalid(message));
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
        let absent = absent.iter().map(|subject| subject.info().name.as_str());
        self.note_names("left out, with no pose in this time", absent);
        if self.options.from.is_none() && birth > SAME_TIME {
            self.note(format!("time 0 is the first pose, {birth:.3} s into the take"));
        }
        let from = from.max(self.options.from.map_or(birth, |_| 0.0));
        Ok(Selection { subjects, span: [from, to.min(death).max(from)] })
    }

    /// Narrows `selection` to the subject at `place`, since `holder` has room for one.
    pub(super) fn keep_one(&mut self, selection: &mut Selection<'a>, place: usize, holder: &str) {
        let kept = selection.subjects.remove(place);
        let others = std::mem::replace(&mut selection.subjects, vec![kept]);
        let what = format!("{holder} holds one subject, which --subject chooses; left out");
        self.note_names(&what, others.iter().map(|subject| subject.info().name.as_str()));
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
        let events = self.sequence.events()?;
        let actors = self.bake_actors(selection, convention, keys, &events)?;
        let holds = "the first or last pose holds while a subject is not in the take";
        let holders =
            actors.iter().filter(|actor| actor.baked.presence.contains(&Presence::Absent));
        self.note_names(holds, holders.map(Actor::name));
        if self.options.root_motion.unwrap_or_default() == RootMotion::Relative {
            self.note_shared_origin(selection)?;
        }
        Ok(Clip {
            start: selection.span[0],
            actors,
            markers: selection.markers(events.markers, self.options.to),
        })
    }

    /// Bakes each subject, and notes what its keys miss.
    pub(super) fn bake_actors(
        &mut self,
        selection: &Selection<'a>,
        convention: Convention,
        keys: Keys,
        events: &Events,
    ) -> Result<Vec<Actor<'a>>> {
        let [start, end] = selection.span;
        let options = BakeOptions {
            keys,
            root_motion: self.options.root_motion.unwrap_or_default(),
            convention: Some(convention),
            from: Some(start),
            to: Some(end),
        };
        let mut actors = Vec::new();
        for (done, &subject) in selection.subjects.iter().enumerate() {
            let share = |part: f64| (done as f64 + part / 2.0) / selection.subjects.len() as f64;
            let baked = bake(&subject, &options, &mut |part| self.baked(share(part)))
                .map_err(|error| self.sequence.named(error))?;
            check_finite(&baked).map_err(|error| self.sequence.named(error))?;
            let cuts = keys_after_cuts(events, subject.index(), &baked, end);
            let actor = Actor { subject, baked, cuts };
            resampling::report(self, &actor, &options, &convention, |part| share(1.0 + part))?;
            actors.push(actor);
        }
        let is_inside = |&(_, [first, last]): &(usize, [f64; 2])| first <= end && start <= last;
        let lacking: HashSet<_> =
            missing(events).filter(is_inside).map(|(owner, _)| owner).collect();
        let bridged = actors.iter().filter(|actor| lacking.contains(&actor.subject.index()));
        self.note_names("keys bridge poses that the take lacks", bridged.map(Actor::name));
        Ok(actors)
    }

    fn note_shared_origin(&mut self, selection: &Selection<'_>) -> Result<()> {
        let mut pose = Pose::default();
        let mut first = None;
        for subject in &selection.subjects {
            let birth = subject.life().map_or(0.0, |[birth, _]| birth);
            subject.sample(selection.span[0].max(birth), subject.info().space, &mut pose)?;
            if *first.get_or_insert(pose.placement()) != pose.placement() {
                self.note("each subject starts at the origin; --root world keeps them apart");
            }
        }
        Ok(())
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
    /// The markers of the take and of the selected subjects, timed from the span's start. Those after
    /// the last pose stay, unless a trim ends `to` before them.
    pub(super) fn markers(&self, markers: Vec<Marker>, to: Option<f64>) -> Vec<Marker> {
        let (from, to) = (self.span[0], to.unwrap_or(f64::INFINITY));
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

/// Stored numbers are finite, but a smaller unit or root motion can carry them past `f32`.
fn check_finite(baked: &Baked) -> Result<()> {
    let overflows = |values: &[[f32; 3]]| values.as_flattened().iter().any(|v| !v.is_finite());
    let Some(bone) =
        baked.bones.iter().position(|t| overflows(&t.positions) || overflows(&t.scales))
    else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "bone {:?} goes too far for 32-bit numbers; leave that part out with --from and --to",
        baked.skeleton.bones()[bone].name
    )))
}

/// Each run of poses that was dropped or rejected: its subject, and its first and last time.
pub(super) fn missing(events: &Events) -> impl Iterator<Item = (usize, [f64; 2])> {
    let dropped = events.gaps.iter().map(|gap| (gap.subject, gap.times));
    dropped.chain(events.rejections.iter().map(|pose| (pose.subject, [pose.time; 2])))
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
