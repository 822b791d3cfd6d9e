//! Compares a sequence with what a [`Game`](crate::script::Game) pushed.

use std::path::Path;

use posetape_format::{Events, Gap, GapCause, Pose, Sequence, Space, Status, Subject};

use crate::script::{self, CURVES, HERO, MARKER_BIT};

/// Opens a take that its game stopped, and asserts that it holds exactly what `log` says.
#[track_caller]
pub fn complete(file: &Path, log: &[u8]) -> Sequence {
    let sequence = Sequence::open(file).expect("the sequence opens");
    assert_eq!(sequence.report().status, Status::Complete, "{:?}", sequence.report());
    Audit { log, sure: log.len() as u64, begun: log.len() as u64 }.run(&sequence);
    sequence
}

/// Like [`complete`], for a game that died. Any part of one more frame may be there.
#[track_caller]
pub fn interrupted(file: &Path, log: &[u8]) -> Sequence {
    let sequence = Sequence::open(file).expect("the sequence opens");
    assert_eq!(sequence.report().status, Status::Interrupted);
    Audit { log, sure: log.len() as u64, begun: log.len() as u64 + 1 }.run(&sequence);
    sequence
}

/// Asserts that the first `sure` frames are exact. After them anything may be lost, but nothing may
/// be wrong or there twice, and each hole before a stored pose must lie in a listed gap.
#[track_caller]
pub fn lossy(file: &Path, log: &[u8], sure: u64) -> Sequence {
    let sequence = Sequence::open(file).expect("the sequence opens");
    Audit { log, sure, begun: log.len() as u64 }.run(&sequence);
    sequence
}

/// How many poses the game pushed in its first `frames` frames.
pub fn pushes(frames: u64) -> u64 {
    let lives = (0..script::subjects_after(frames)).map(script::life);
    lives.map(|life| life.end.min(frames) - life.start).sum()
}

struct Audit<'a> {
    log: &'a [u8],
    /// Nothing from the frames before this one may be missing.
    sure: u64,
    /// Nothing from this frame on was ever pushed.
    begun: u64,
}

impl Audit<'_> {
    fn was_dropped(&self, frame: u64, bit: u8) -> bool {
        self.log.get(frame as usize).is_some_and(|dropped| dropped & bit != 0)
    }

    fn run(&self, sequence: &Sequence) {
        sequence.verify().expect("the sequence verifies");
        let events = sequence.events().expect("its events are read");
        let joined = script::subjects_after(self.sure)..=script::subjects_after(self.begun);
        assert!(joined.contains(&sequence.subjects().len()), "{joined:?} subjects joined");
        for subject in sequence.subjects() {
            self.description(subject);
            let stored = self.poses(subject, &events);
            self.holes(subject, &stored, &events);
        }
        self.markers(sequence, &events);
        assert!(events.frames.is_sorted_by(|a, b| a.number < b.number), "a frame is there twice");
        assert!(events.frames.iter().all(|frame| frame.time == script::time(frame.number)));
        assert!(events.clock.is_sorted_by(|a, b| a.time < b.time), "an offset is there twice");
        for frame in events.frames.iter().filter(|frame| frame.number < self.sure) {
            let offset = events.clock.iter().rfind(|offset| offset.time <= frame.time);
            let engine_time = offset.map(|offset| offset.engine_time + frame.time - offset.time);
            assert_eq!(engine_time, Some(script::engine_time(frame.number)));
        }
    }

    fn description(&self, subject: Subject<'_>) {
        let (index, info) = (subject.index(), subject.info());
        let declared = script::description(index);
        let may_be_lost =
            |name: &str, declared_on: u64| declared_on >= self.sure && name.starts_with("lost_");
        let joined = script::life(index).start;
        assert!(info.name == declared.name || may_be_lost(&info.name, joined), "{}", info.name);
        let root = &info.skeleton.bones()[0].name;
        assert!(info.skeleton == declared.skeleton || may_be_lost(root, joined));
        let curves_before =
            |frame| CURVES.iter().filter(|curve| index == HERO && curve.1 < frame).count();
        assert!(
            (curves_before(self.sure)..=curves_before(self.begun)).contains(&info.curves.len())
        );
        for (name, (declared, added)) in info.curves.iter().zip(CURVES) {
            assert!(name == declared || may_be_lost(name, added), "curve {name}");
        }
    }

    /// Checks each stored pose bit for bit, with its cut, and returns their frames.
    fn poses(&self, subject: Subject<'_>, events: &Events) -> Vec<u64> {
        let (index, mut pose) = (subject.index(), Pose::default());
        let (mut stored, mut cuts) = (Vec::<u64>::new(), Vec::new());
        for number in 0..subject.stored() {
            subject.read(number, Space::Local, &mut pose).expect("the pose is read");
            let (frame, before) = (pose.frame(), stored.last().copied());
            let place = format_args!("subject {index}, frame {frame}");
            assert!(before < Some(frame), "{place} is there twice, or out of order");
            let was_pushed = frame < self.begun && script::life(index).contains(&frame);
            assert!(was_pushed && !self.was_dropped(frame, script::subject_bit(index)), "{place}");
            let (transforms, curves, placement) = script::pose(index, frame);
            let bits = bytemuck::cast_slice::<_, u32>;
            assert_eq!(bits(pose.transforms()), bits(&transforms), "{place}");
            let rest = (pose.curves(), pose.placement(), pose.time());
            assert_eq!(rest, (&curves[..], placement, script::time(frame)), "{place}");
            let is_cut = before.is_some_and(|b| (b + 1..=frame).any(|f| script::has_cut(index, f)));
            // Damage may have hidden a cut, so one is assumed after it.
            let follows_damage = frame >= self.sure && before.is_some_and(|b| b + 1 < frame);
            assert!(pose.after_cut() == is_cut || pose.after_cut() && follows_damage, "{place}");
            cuts.extend(pose.after_cut().then_some(pose.time()));
            stored.push(frame);
        }
        let listed = events.cuts.iter().filter(|cut| cut.subject == index).map(|cut| cut.time);
        assert_eq!(listed.collect::<Vec<_>>(), cuts, "the cuts of subject {index}");
        stored
    }

    /// Checks that pushed = stored + dropped + rejected, and that the events say which and why.
    fn holes(&self, subject: Subject<'_>, stored: &[u64], events: &Events) {
        let (index, life) = (subject.index(), script::life(subject.index()));
        let gaps: Vec<&Gap> = events.gaps.iter().filter(|gap| gap.subject == index).collect();
        let rejections = events.rejections.iter().filter(|rejection| rejection.subject == index);
        let rejected: Vec<u64> = rejections.map(|rejection| rejection.frame).collect();
        assert!(rejected.is_sorted_by(|a, b| a < b), "a rejection is there twice");
        assert!(rejected.iter().all(|&frame| script::is_invalid(index, frame)));
        assert_eq!(rejected.len() as u64, subject.rejected());
        assert_eq!(gaps.iter().map(|gap| gap.poses).sum::<u64>(), subject.dropped());

        let counted = life.start + subject.stored() + subject.dropped() + subject.rejected();
        let known = stored.last().map_or(0, |last| last + 1).max(self.sure.min(life.end));
        assert!(
            (known..=self.begun.min(life.end)).contains(&counted),
            "subject {index} is counted up to frame {counted}, and is known up to {known}"
        );
        let is_all_counted = counted == self.begun.min(life.end);
        for frame in life.start..if is_all_counted { counted } else { known } {
            if stored.binary_search(&frame).is_ok() || rejected.binary_search(&frame).is_ok() {
                continue;
            }
            let time = script::time(frame);
            let covers = |gap: &&&Gap| (gap.times[0]..=gap.times[1]).contains(&time);
            let causes: Vec<GapCause> = gaps.iter().filter(covers).map(|gap| gap.cause).collect();
            let place = format_args!("subject {index}, frame {frame}");
            assert!(!causes.is_empty(), "{place} is missing, and in none of {gaps:?}");
            if frame < self.sure {
                assert!(self.was_dropped(frame, script::subject_bit(index)), "{place} is lost");
                assert_eq!(causes, [GapCause::RingFull], "{place}");
            }
        }
        for gap in gaps.iter().filter(|gap| gap.cause == GapCause::RingFull) {
            // A death in the middle of a dropped push can leave it described, but not counted.
            let is_torn = gap.frames[0] + gap.poses == self.log.len() as u64
                && self.begun > self.log.len() as u64;
            let frames = [gap.frames[0], gap.frames[0] + gap.poses - 1];
            assert!(is_torn || (gap.frames, gap.times) == (frames, frames.map(script::time)));
        }
    }

    fn markers(&self, sequence: &Sequence, events: &Events) {
        let mut found = events.markers.iter().peekable();
        for frame in (0..self.begun).filter(|&frame| !self.was_dropped(frame, MARKER_BIT)) {
            let Some(text) = script::marker(frame) else { continue };
            match found.next_if(|marker| marker.time == script::time(frame)) {
                Some(marker) => {
                    assert_eq!(
                        (&*marker.name, marker.duration, &marker.text),
                        ("step", 0.25, &text)
                    );
                    assert!(marker.subject == Some(HERO) || sequence.subjects().len() == 0);
                }
                None => assert!(frame >= self.sure, "the marker of frame {frame} is lost"),
            }
        }
        assert_eq!(found.next(), None, "a marker is there twice, or was never pushed");
        let lost_before =
            |end| (0..end).filter(|&f| self.was_dropped(f, MARKER_BIT)).count() as u64;
        let in_flight = self.begun - self.log.len() as u64;
        let lost = lost_before(self.sure)..=lost_before(self.begun) + in_flight;
        assert!(lost.contains(&sequence.report().lost_markers), "{lost:?} markers were lost");
    }
}
