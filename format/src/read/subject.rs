//! One subject's poses: by number, or at any time.

use std::fmt;

use super::sequence::Listing;
use crate::file::archives::ChunkEntry;
use crate::file::chunk::{LoadedChunk, PoseKey};
use crate::{Error, Pose, Presence, Result, Sequence, Space, SubjectInfo, prefetch};

/// A time this close to a key is that key. Sums of frame times miss by rounding, and just before a
/// cut that would give the wrong side of it.
pub(crate) const SAME_TIME: f64 = 1e-7;

/// One skeleton in a [`Sequence`].
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    sequence: &'a Sequence,
    index: usize,
}

/// A stored pose, and the chunk that holds it.
#[derive(Clone)]
pub(crate) struct StoredPose<'a> {
    pub(crate) chunk: LoadedChunk<'a>,
    pub(crate) index: usize,
}

impl StoredPose<'_> {
    pub(crate) fn key(&self) -> PoseKey {
        self.chunk.view().keys[self.index]
    }

    /// Whether this chunk shows the next pose to be the last that is not after `time`.
    fn next_is_last_until(&self, time: f64) -> bool {
        let later = &self.chunk.view().keys[self.index + 1..];
        matches!(later, [next, after, ..] if next.time <= time && time < after.time)
    }
}

/// A stored pose, after its number among the subject's.
pub(crate) type NumberedPose<'a> = (u64, StoredPose<'a>);

impl<'a> Subject<'a> {
    pub(super) fn new(sequence: &'a Sequence, index: usize) -> Self {
        Self { sequence, index }
    }

    fn listing(&self) -> &'a Listing {
        &self.sequence.listings[self.index]
    }

    pub(crate) fn entries(&self) -> &'a [ChunkEntry] {
        &self.sequence.entries()[self.listing().chunks.clone()]
    }

    #[inline]
    fn chunk(&self, number: usize) -> Result<LoadedChunk<'a>> {
        self.sequence.chunk(self.index, self.listing().chunks.start + number)
    }

    pub(crate) fn sequence(&self) -> &'a Sequence {
        self.sequence
    }

    /// Its index in the sequence, which events use to name it.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its description, with every curve that it ever had.
    pub fn info(&self) -> &'a SubjectInfo {
        &self.listing().info
    }

    /// How many of its poses are in the sequence.
    pub fn stored(&self) -> u64 {
        self.listing().stored
    }

    /// How many of its poses were pushed, but lost.
    pub fn dropped(&self) -> u64 {
        self.listing().dropped
    }

    /// How many of its poses were pushed, but not valid.
    pub fn rejected(&self) -> u64 {
        self.listing().rejected
    }

    /// The times of its first and last stored pose, if it has any.
    pub fn life(&self) -> Option<[f64; 2]> {
        let entries = self.entries();
        Some([entries.first()?.times[0], entries.last()?.times[1]])
    }

    /// Reads stored pose number `number` into `pose`. In the space that the subject was pushed in,
    /// it is the pushed pose bit for bit.
    pub fn read(&self, number: u64, space: Space, pose: &mut Pose) -> Result<()> {
        pose.make_room(self.info());
        pose.load(&self.stored_pose(number)?);
        pose.change_space(self, self.info().space, space);
        Ok(())
    }

    pub(crate) fn stored_pose(&self, number: u64) -> Result<StoredPose<'a>> {
        if number >= self.stored() {
            return Err(self.sequence.named(Error::invalid(format!(
                "there is no pose {number}: subject {:?} has {}",
                self.info().name,
                self.stored()
            ))));
        }
        let entries = self.entries();
        let chunk = entries.partition_point(|entry| entry.first_pose <= number) - 1;
        let index = (number - entries[chunk].first_pose) as usize;
        Ok(StoredPose { chunk: self.chunk(chunk)?, index })
    }

    /// Samples the pose at `time` seconds into `pose`, with unit rotations.
    ///
    /// Neighbouring poses blend in local space along the short arc. Across a cut, the earlier one
    /// holds. Outside the subject's [life](Self::life), `pose` is left as it was.
    pub fn sample(&self, time: f64, space: Space, pose: &mut Pose) -> Result<Presence> {
        match self.pose_until(time + SAME_TIME)? {
            Some(earlier) => self.sample_from(&earlier, time, space, pose),
            None => Ok(Presence::Absent),
        }
    }

    /// Samples in local space, for a caller that goes through the take in order. `last` is where
    /// its last sample was, which spares a search.
    pub(crate) fn sample_next(
        &self,
        last: &mut Option<NumberedPose<'a>>,
        time: f64,
        pose: &mut Pose,
    ) -> Result<Presence> {
        /// About as much as the processor fetches at once without stalling.
        const READ_AHEAD_WORDS: usize = 320;
        let until = time + SAME_TIME;
        match last {
            Some((number, stored)) if stored.next_is_last_until(until) => {
                (*number, stored.index) = (*number + 1, stored.index + 1);
            }
            _ => *last = self.pose_until(until)?,
        }
        let Some(earlier) = last else { return Ok(Presence::Absent) };
        let next = earlier.1.chunk.view().kept_words_after(earlier.1.index);
        let presence = self.sample_from(earlier, time, Space::Local, pose);
        prefetch::first(next, READ_AHEAD_WORDS);
        presence
    }

    #[inline]
    fn sample_from(
        &self,
        (number, earlier): &NumberedPose<'a>,
        time: f64,
        space: Space,
        pose: &mut Pose,
    ) -> Result<Presence> {
        let from = earlier.key();
        let mut presence = Presence::Present;
        let mut blend = None;
        if time - from.time > SAME_TIME {
            let later = if earlier.index + 1 < earlier.chunk.view().keys.len() {
                StoredPose { index: earlier.index + 1, chunk: earlier.chunk.clone() }
            } else if number + 1 < self.stored() {
                self.stored_pose(number + 1)?
            } else {
                return Ok(Presence::Absent);
            };
            let to = later.key();
            if to.serial() != from.serial() + 1 {
                presence = Presence::InGap;
            }
            blend = (!to.after_cut()).then(|| (later, (time - from.time) / (to.time - from.time)));
        }
        pose.make_room(self.info());
        let loaded_space = match &blend {
            Some((later, weight)) => {
                pose.load_blend(self, earlier, later, *weight);
                Space::Local
            }
            None => {
                pose.load(earlier);
                pose.normalize();
                self.info().space
            }
        };
        pose.set_time(time);
        pose.change_space(self, loaded_space, space);
        Ok(presence)
    }

    /// How many stored poses are not after `time`.
    pub(crate) fn poses_until(&self, time: f64) -> Result<u64> {
        Ok(self.pose_until(time)?.map_or(0, |(number, _)| number + 1))
    }

    /// The last stored pose that is not after `time`, and its number.
    #[inline]
    pub(crate) fn pose_until(&self, time: f64) -> Result<Option<NumberedPose<'a>>> {
        let entries = self.entries();
        let Some(number) = entries.partition_point(|entry| entry.times[0] <= time).checked_sub(1)
        else {
            return Ok(None);
        };
        let chunk = self.chunk(number)?;
        let index = chunk.view().index_until(time, entries[number].times);
        Ok(Some((entries[number].first_pose + index as u64, StoredPose { chunk, index })))
    }
}

impl fmt::Debug for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut subject = f.debug_struct("Subject");
        subject.field("index", &self.index).field("name", &self.info().name).finish_non_exhaustive()
    }
}
