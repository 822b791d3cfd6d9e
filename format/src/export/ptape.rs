//! Writing a `.ptape`, pose by pose. What no option touches is copied bit for bit.

use std::fs::File;

use super::clip::Selection;
use super::job::Job;
use crate::file::framing::TakeId;
use crate::file::row::{PLACEMENT_WORDS, RowShape, placement_words};
use crate::motion::bake::Converter;
use crate::read::subject::SAME_TIME;
use crate::write::journal::{Journal, Stamp};
use crate::{
    Convention, Events, Gap, Keys, Placement, Pose, Rate, Rejection, Result, RootMotion, Space,
    Subject, SubjectInfo, TakeInfo,
};

pub(super) fn write(job: &mut Job<'_>) -> Result<()> {
    let (sequence, options, path) = (job.sequence, job.options, job.path);
    let rate = match job.keys()? {
        Keys::Uniform(rate) => Some(rate),
        _ => None,
    };
    let is_whole = rate.is_none() && options.from.is_none() && options.to.is_none();
    let selection = match is_whole {
        true => Selection { subjects: job.chosen()?, span: [0.0, f64::INFINITY] },
        false => job.select()?,
    };
    let events = sequence.events()?;
    let convention = job.free_convention();
    if rate.is_some() {
        // Only for the notes on what the new rate loses, since baked tracks have no placements.
        job.bake_actors(&selection, convention, job.keys()?, &events)?;
    }
    let info = TakeInfo {
        convention,
        rate: rate.or(sequence.info().rate),
        timecode: sequence.info().timecode.map(|timecode| timecode.after(selection.span[0])),
        ..sequence.info().clone()
    };
    job.write(|out, progress| {
        let mut copy = || {
            let mut copy = Copy {
                journal: Journal::create(*out.get_ref(), path, TakeId::random()?, &info, None)?,
                events: &events,
                span: selection.span,
                rate,
                convention,
                root_motion: options.root_motion,
            };
            copy.journal.set_error_bound(sequence.error_mm())?;
            copy.timeline(&selection, options.to)?;
            let subjects = selection.subjects.len() as f64;
            for (done, subject) in selection.subjects.iter().enumerate() {
                copy.subject(done, subject, &mut |part| progress((done as f64 + part) / subjects))?;
            }
            let report = sequence.report();
            report.notes.iter().for_each(|note| _ = copy.journal.add_note(note.clone()));
            copy.journal.set_lost_markers(report.lost_markers);
            copy.journal.seal(report.status).map(drop)
        };
        Ok(copy())
    })?
}

/// What a subject has at one time.
enum Push {
    /// The stored pose with this number.
    Stored(u64),
    /// A sample at this sequence time, with a new frame number if it has one.
    Sample(f64, Option<u64>),
    Gap(Gap),
    Rejection(Rejection),
}

struct Copy<'a> {
    journal: Journal<&'a File>,
    events: &'a Events,
    span: [f64; 2],
    rate: Option<Rate>,
    convention: Convention,
    /// `None` keeps placements apart from the bones.
    root_motion: Option<RootMotion>,
}

impl Copy<'_> {
    fn timeline(&mut self, selection: &Selection<'_>, trim_end: Option<f64>) -> Result<()> {
        let [from, to] = self.span;
        if let Some(rate) = self.rate {
            for key in 0..rate.keys_in(to - from) {
                self.journal.add_frame(rate.time_of(key), key, false)?;
            }
        } else {
            let frames = &self.events.frames;
            let first = frames.partition_point(|frame| frame.time <= from + SAME_TIME);
            for frame in
                frames[first.saturating_sub(1)..].iter().take_while(|f| f.time <= to + SAME_TIME)
            {
                let time = (frame.time - from).max(0.0);
                self.journal.add_frame(time, frame.number, frame.after_break)?;
            }
        }
        let clock = &self.events.clock;
        let first = clock.partition_point(|offset| offset.time <= from).saturating_sub(1);
        for offset in clock[first..].iter().take_while(|offset| offset.time <= to) {
            let late = (from - offset.time).max(0.0);
            self.journal
                .add_clock_offset((offset.time - from).max(0.0), offset.engine_time + late)?;
        }
        for subject in &selection.subjects {
            let mut info = subject.info().clone();
            if let Some(mut converter) = self.converter(subject) {
                info = SubjectInfo { skeleton: converter.skeleton()?, space: Space::Local, ..info };
            }
            self.journal.add_subject(&info)?;
        }
        let mut markers = selection.markers(self.events.markers.clone(), trim_end).into_iter();
        markers.try_for_each(|marker| self.journal.add_marker(marker))
    }

    fn converter<'s>(&self, subject: &Subject<'s>) -> Option<Converter<'s>> {
        let is_same = self.convention == subject.sequence().info().convention;
        let root_motion = self.root_motion.unwrap_or(RootMotion::None);
        (!is_same || self.root_motion.is_some())
            .then(|| Converter::new(subject, &self.convention, root_motion))
    }

    /// The subject's pushes in order, each with its time in the output.
    fn pushes(&self, subject: &Subject<'_>) -> Result<Vec<(f64, Push)>> {
        let [from, to] = self.span;
        let life = subject.life().map(|[birth, death]| [birth.max(from), death.min(to)]);
        if let (Some(rate), Some([birth, death])) = (self.rate, life) {
            let last = rate.keys_in(death - from) - 1;
            let first = (((birth - from) * rate.fps() + 0.01) as u64).min(last);
            let push = |key| {
                let time = rate.time_of(key);
                let source = if key == last && key > first { death } else { from + time };
                (time, Push::Sample(source.min(death).max(birth), Some(key)))
            };
            return Ok((first..=last).map(push).collect());
        }
        let mut pushes = Vec::new();
        for number in subject.poses_until((from - SAME_TIME).next_down())?
            ..subject.poses_until(to + SAME_TIME)?
        {
            let time = subject.stored_pose(number)?.key().time;
            pushes.push(((time - from).max(0.0), Push::Stored(number)));
        }
        // Where a trim falls between two poses, the pose there is sampled.
        for end in life.into_iter().flatten() {
            if pushes.iter().all(|(time, _)| (from + time - end).abs() > SAME_TIME) {
                pushes.push((end - from, Push::Sample(end, None)));
            }
        }
        let is_inside = |owner: usize, [first, last]: [f64; 2]| {
            owner == subject.index()
                && (first > from + SAME_TIME || from == 0.0)
                && last < to - SAME_TIME
        };
        let gaps = self.events.gaps.iter().filter(|gap| is_inside(gap.subject, gap.times));
        pushes.extend(gaps.map(|&gap| (gap.times[0] - from, Push::Gap(gap))));
        let rejections =
            self.events.rejections.iter().filter(|r| is_inside(r.subject, [r.time; 2]));
        pushes.extend(rejections.map(|&r| (r.time - from, Push::Rejection(r))));
        pushes.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(pushes)
    }

    fn subject(
        &mut self,
        index: usize,
        subject: &Subject<'_>,
        progress: &mut dyn FnMut(f64),
    ) -> Result<()> {
        let mut converter = self.converter(subject);
        let space = if converter.is_some() { Space::Local } else { subject.info().space };
        let cuts = self.events.cuts.iter().filter(|cut| cut.subject == subject.index());
        let mut cuts = cuts.peekable();
        let mut pose = Pose::default();
        let pushes = self.pushes(subject)?;
        for (done, &(time, ref push)) in pushes.iter().enumerate() {
            progress(done as f64 / pushes.len() as f64);
            let frame = match *push {
                Push::Stored(number) => subject.read(number, space, &mut pose).map(|()| None)?,
                Push::Sample(at, frame) => subject.sample(at, space, &mut pose).map(|_| frame)?,
                Push::Gap(gap) => {
                    let times = gap.times.map(|time| time - self.span[0]);
                    self.journal.add_gap(index, gap.poses, times, gap.frames, gap.cause)?;
                    continue;
                }
                Push::Rejection(rejection) => {
                    self.journal.add_rejection(Rejection { subject: index, time, ..rejection })?;
                    continue;
                }
            };
            let passed = std::iter::from_fn(|| cuts.next_if(|c| c.time <= pose.time() + SAME_TIME));
            let stamp =
                Stamp { time, frame: frame.unwrap_or(pose.frame()), after_cut: passed.count() > 0 };
            let shape = RowShape { bones: pose.transforms().len(), curves: pose.curves().len() };
            self.journal.add_pose(index, stamp, shape.curves, |row| {
                let mut placement = pose.placement();
                shape.transforms_mut(row).copy_from_slice(pose.transforms());
                if let Some(converter) = &mut converter {
                    placement = match self.root_motion {
                        Some(_) => Placement::IDENTITY,
                        None => converter.axes.placement(&placement),
                    };
                    let bones = shape.transforms_mut(row).iter_mut();
                    bones.zip(converter.placed(&pose)).for_each(|(bone, local)| *bone = local);
                }
                row[..PLACEMENT_WORDS].copy_from_slice(&placement_words(&placement));
                shape.curve_values_mut(row).copy_from_slice(pose.curves());
                Ok(())
            })?;
        }
        self.journal.close_chunk(index)
    }
}
