//! Copies what is intact in a partial or damaged file into a new sequence.
//!
//! Only records whose checksums hold are read, so damage never gets a fresh checksum.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;

use super::journal::{Journal, Stamp};
use super::storage::{IfExists, Staged, Storage};
use super::survey::{Survey, stand_in_skeleton};
use crate::file::chunk::{Chunk, LoadedChunk};
use crate::file::descriptions::{Declaration, encode_skeleton, encode_subject};
use crate::file::events::read_events;
use crate::file::framing::TakeId;
use crate::read::backing::Backing;
use crate::{
    Channel, Convention, Error, ErrorKind, Events, Gap, Rejection, Report, Result, Status, TakeInfo,
};

/// Choices for [`recover`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RecoverOptions {
    /// What to do if the output is there already.
    pub if_exists: IfExists,
}

/// What [`recover`] saved, and what it could not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recovery {
    /// The new sequence's report. Its events list the lost poses as gaps.
    pub report: Report,
    /// The byte ranges of the input that could not be used.
    pub damaged: Vec<Range<u64>>,
}

/// Seals every intact chunk and event of `input` as the sequence `output`. `input` is not changed.
///
/// Fails if no pose is intact, or if `input` needs a newer posetape.
pub fn recover(
    input: impl AsRef<Path>,
    output: impl AsRef<Path>,
    options: &RecoverOptions,
) -> Result<Recovery> {
    let (input, output) = (input.as_ref(), output.as_ref());
    let staged = Staged::create(output, options.if_exists)?;
    let (staged, recovery) = {
        let file = Backing::open(input)?;
        let salvaged = salvage(&file, staged, output, None, None).map_err(|e| e.in_file(input));
        let Salvaged { mut journal, status, damaged } = salvaged?;
        let report = journal.seal(status)?;
        if report.stored == 0 && (!damaged.is_empty() || file.is_empty()) {
            let message = "no pose in it is intact, so there is nothing to recover";
            return Err(Error::new(ErrorKind::Damaged, message).in_file(input));
        }
        (journal.into_storage(), Recovery { report, damaged })
    };
    staged.commit()?;
    Ok(recovery)
}

/// A journal that holds what was intact.
pub struct Salvaged<S> {
    /// It is not sealed yet, so a ring can go on feeding it.
    pub journal: Journal<S>,
    /// How the take ended, as far as the file tells.
    pub status: Status,
    damaged: Vec<Range<u64>>,
}

/// Copies the intact records of `file` to `storage`, which errors call `path`.
///
/// `drop` is as for [`Journal::create`]. The copy ends at the checkpoint of `ring_position`.
pub fn salvage<S: Storage>(
    file: &[u8],
    storage: S,
    path: &Path,
    drop: Option<&[u8]>,
    ring_position: Option<u64>,
) -> Result<Salvaged<S>> {
    let mut survey = Survey::new(file, ring_position)?;
    let id = survey.id.map_or_else(TakeId::random, Ok)?;
    let stand_in = TakeInfo::new("recovered", Convention::GLTF);
    let journal =
        Journal::create(storage, path, id, survey.take.as_ref().unwrap_or(&stand_in), drop)?;
    let mut copy = Copy { journal, missing: Vec::new() };
    if survey.take.is_none() {
        let note = "the take's description was lost, so its name, axes and unit are guesses";
        copy.journal.add_note(note.into());
    }
    copy.descriptions(&survey)?;
    copy.journal.set_error_bound(survey.error_bound)?;
    if survey.has_lossy_chunks && survey.error_bound.is_none() {
        copy.journal.add_note("the poses are not exact, and their error bound was lost".into());
    }

    let mut events = Events::default();
    for record in std::mem::take(&mut survey.events) {
        if read_events(record, survey.most_subjects, &mut events).is_err() {
            survey.mark_damaged(record.offset..record.end());
        }
    }
    copy.events(events)?;
    for record in std::mem::take(&mut survey.chunks) {
        if !tolerate(copy.chunk(&LoadedChunk::read(record)?.view()))? {
            survey.mark_damaged(record.offset..record.end());
        }
    }
    copy.endings(&survey)?;

    let Copy { mut journal, .. } = copy;
    let Survey { damaged, report, notes, lost_markers, .. } = survey;
    journal.set_lost_markers(report.as_ref().map_or(lost_markers, |report| report.lost_markers));
    let status = report.as_ref().filter(|_| damaged.is_empty()).map(|report| report.status);
    let has_report = report.is_some();
    for note in notes.into_iter().chain(report.into_iter().flat_map(|report| report.notes)) {
        journal.add_note(note);
    }
    if !damaged.is_empty() {
        let bytes: u64 = damaged.iter().map(|range| range.end - range.start).sum();
        journal.add_note(format!(
            "recovered from a file with {bytes} damaged bytes; poses and markers in them are lost"
        ));
    }
    if !has_report && ring_position.is_none() {
        journal.add_note("the file had no end, so later poses may be missing, uncounted".into());
    }
    Ok(Salvaged { journal, status: status.unwrap_or(Status::Interrupted), damaged })
}

/// Whether the journal took an item. It refuses one that contradicts those before it.
fn tolerate(result: Result<()>) -> Result<bool> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => Err(error),
        result => Ok(result.is_ok()),
    }
}

/// A push that was never stored.
enum Missing {
    Gap(Gap),
    Rejection(Rejection),
}

impl Missing {
    fn time(&self) -> f64 {
        match self {
            Self::Gap(gap) => gap.times[0],
            Self::Rejection(rejection) => rejection.time,
        }
    }
}

struct Copy<S> {
    journal: Journal<S>,
    /// For each subject, in order of time.
    missing: Vec<VecDeque<Missing>>,
}

impl<S: Storage> Copy<S> {
    /// Every id keeps its meaning, so holes are filled with stand-ins.
    fn descriptions(&mut self, survey: &Survey<'_>) -> Result<()> {
        let mut skeletons = survey.skeletons.keys().next_back().map_or(0, |id| id + 1);
        for id in 0..skeletons {
            let skeleton = survey.skeletons.get(&id).cloned();
            let skeleton = skeleton.map_or_else(|| stand_in_skeleton(1), Ok)?;
            self.journal.declare(&Declaration::Skeleton(encode_skeleton(id as u32, &skeleton)?))?;
        }
        for id in 0..survey.subject_count() {
            let (info, skeleton) = survey.subject(id)?;
            if skeleton.is_none() {
                let archive = encode_skeleton(skeletons as u32, &info.skeleton)?;
                self.journal.declare(&Declaration::Skeleton(archive))?;
                self.journal.add_note(format!(
                    "the description of subject {id} was lost; its bones have stand-in names and no parents"
                ));
                skeletons += 1;
            }
            let archive =
                encode_subject(id as u32, skeleton.unwrap_or(skeletons - 1) as u32, &info)?;
            self.journal.declare(&Declaration::Subject(archive))?;
            self.missing.push(VecDeque::new());
        }
        Ok(())
    }

    fn events(&mut self, events: Events) -> Result<()> {
        for frame in events.frames {
            self.journal.add_frame(frame.time, frame.number, frame.after_break)?;
        }
        for offset in events.clock {
            self.journal.add_clock_offset(offset.time, offset.engine_time)?;
        }
        for mut marker in events.markers {
            marker.subject = marker.subject.filter(|&subject| subject < self.missing.len());
            self.journal.add_marker(marker)?;
        }
        let gaps = events.gaps.into_iter().map(|gap| (gap.subject, Missing::Gap(gap)));
        let rejections = events.rejections.into_iter().map(|r| (r.subject, Missing::Rejection(r)));
        let mut missing: Vec<(usize, Missing)> = gaps.chain(rejections).collect();
        missing.sort_by(|a, b| a.1.time().total_cmp(&b.1.time()));
        for (subject, push) in missing {
            if let Some(queue) = self.missing.get_mut(subject) {
                queue.push_back(push);
            }
        }
        Ok(())
    }

    fn last_push(&self, subject: usize) -> Option<(f64, u64)> {
        self.journal.ledger().subjects[subject].last_push
    }

    fn missing_before(&mut self, subject: usize, time: f64) -> Result<()> {
        let shape = self.journal.shape(subject)?;
        let is_declared = |channel| match channel {
            Channel::Bone(bone) => bone < shape.bones,
            Channel::Curve(curve) => curve < shape.curves,
            Channel::Placement => true,
        };
        while self.missing[subject].front().is_some_and(|push| push.time() < time) {
            tolerate(match self.missing[subject].pop_front() {
                Some(Missing::Gap(gap)) => {
                    self.journal.add_gap(subject, gap.poses, gap.times, gap.frames, gap.cause)
                }
                // Its channel's description was lost, so it counts as lost too.
                Some(Missing::Rejection(rejection)) if !is_declared(rejection.channel) => Ok(()),
                Some(Missing::Rejection(rejection)) => self.journal.add_rejection(rejection),
                None => Ok(()),
            })?;
        }
        Ok(())
    }

    fn chunk(&mut self, chunk: &Chunk<'_>) -> Result<()> {
        let subject = chunk.subject;
        if self.journal.shape(subject)?.bones != chunk.shape.bones {
            return Err(Error::invalid("a chunk does not fit its subject"));
        }
        for (index, key) in chunk.keys.iter().enumerate() {
            let last = self.last_push(subject);
            self.missing_before(subject, key.time)?;
            // A power loss can bring back records that a resumed daemon had cut off and written again.
            if key.serial() < self.journal.pushed(subject)? {
                continue;
            }
            self.journal.skip_since(subject, last, key.serial(), key.time, key.frame)?;
            let stamp = Stamp { time: key.time, frame: key.frame, after_cut: key.after_cut() };
            self.journal.add_pose(subject, stamp, chunk.shape.curves, |row| {
                chunk.read_row(index, row);
                Ok(())
            })?;
        }
        self.journal.close_chunk(subject)
    }

    /// Accounts for the pushes after each subject's last intact pose.
    fn endings(&mut self, survey: &Survey<'_>) -> Result<()> {
        let last_frame = self.journal.ledger().timing.last_number();
        for subject in 0..self.missing.len() {
            let last = self.last_push(subject);
            self.missing_before(subject, f64::INFINITY)?;
            if let Some((&pushed, end)) = survey.pushed.get(subject).zip(survey.duration) {
                let after = last_frame.saturating_add(1);
                tolerate(self.journal.skip_since(subject, last, pushed, end.next_up(), after))?;
            }
        }
        for &subject in &survey.pending_cuts {
            tolerate(self.journal.cut(subject))?;
        }
        Ok(())
    }
}
