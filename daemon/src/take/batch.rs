//! Moves a stretch of the ring into the journal.
//!
//! Poses stay in the ring while their records are sorted by subject. Each subject's chunk is then
//! built and written in turn, so a crowd needs the memory of one chunk, which stays in the cache.

use posetape_capture::internal::{Consumer, GapRecord, PoseRecord, Record};
use posetape_format::GapCause;
use posetape_format::internal::{Journal, Storage};

use crate::{Error, ErrorKind, Result};

/// Bounds a batch's memory when a large ring is full of very small poses.
const MOST_PUSHES: usize = 1 << 17;

enum Push {
    Pose(PoseRecord),
    Gap(GapRecord),
}

impl Push {
    fn subject(&self) -> usize {
        match self {
            Self::Pose(pose) => pose.subject(),
            Self::Gap(gap) => gap.subject as usize,
        }
    }
}

/// Reuses its memory from one batch to the next.
#[derive(Default)]
pub(super) struct Batch {
    pushes: Vec<Push>,
    /// The first thing that was wrong with the ring. It ends the take.
    pub(super) broken: Option<Error>,
}

impl Batch {
    /// Stores up to a third of the ring, and returns whether the records after it can be found.
    /// Only a failure of the storage is an error.
    pub(super) fn store(
        &mut self,
        consumer: &mut Consumer,
        journal: &mut Journal<impl Storage>,
    ) -> Result<bool> {
        let gathered = self.gather(consumer, journal);
        let can_go_on = gathered.is_ok();
        self.blame_ring(gathered)?;
        let mut pushes = std::mem::take(&mut self.pushes);
        pushes.sort_by_key(Push::subject);
        for own in pushes.chunk_by(|a, b| a.subject() == b.subject()) {
            for (number, push) in own.iter().enumerate() {
                self.blame_ring(match push {
                    Push::Pose(pose) => store_pose(consumer, journal, pose, own.get(number + 1)),
                    Push::Gap(gap) => store_gap(journal, gap),
                })?;
            }
            journal.close_chunk(own[0].subject())?;
        }
        pushes.clear();
        self.pushes = pushes;
        Ok(can_go_on)
    }

    /// Stores the gaps that the game could not fit into the ring before it ended.
    pub(super) fn store_last_gaps(
        &mut self,
        consumer: &Consumer,
        journal: &mut Journal<impl Storage>,
    ) -> Result<()> {
        for gap in consumer.saved_gaps() {
            let is_stored =
                journal.pushed(gap.subject as usize).is_ok_and(|pushed| pushed >= gap.serials[1]);
            if !is_stored {
                self.blame_ring(store_gap(journal, &gap))?;
            }
        }
        Ok(())
    }

    /// The journal refuses whatever breaks a rule, and only a broken ring holds such a thing.
    pub(super) fn blame_ring(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if !matches!(error.kind(), ErrorKind::Io(_)) => {
                self.broken.get_or_insert(error);
                Ok(())
            }
            result => result,
        }
    }

    fn gather(
        &mut self,
        consumer: &mut Consumer,
        journal: &mut Journal<impl Storage>,
    ) -> Result<()> {
        let enough = consumer.position().saturating_add(consumer.capacity() / 3);
        while consumer.position() < enough && self.pushes.len() < MOST_PUSHES {
            match consumer.next_record()? {
                None => break,
                Some(Record::Declaration(declaration)) => journal.declare(&declaration)?,
                Some(Record::Marker(marker)) => journal.add_marker(marker)?,
                Some(Record::Gap(gap)) => self.pushes.push(Push::Gap(gap)),
                Some(Record::Pose(pose)) => {
                    let stamp = pose.stamp();
                    journal.add_frame(stamp.time, stamp.frame, pose.after_break())?;
                    if let Some(engine_time) = pose.new_engine_time() {
                        journal.add_clock_offset(stamp.time, engine_time)?;
                    }
                    self.pushes.push(Push::Pose(pose));
                }
            }
        }
        Ok(())
    }
}

fn store_pose(
    consumer: &Consumer,
    journal: &mut Journal<impl Storage>,
    pose: &PoseRecord,
    next: Option<&Push>,
) -> Result<()> {
    let (subject, stamp, shape) = (pose.subject(), pose.stamp(), pose.shape());
    if journal.shape(subject)?.bones != shape.bones {
        return Err(Error::invalid(format!("a pose does not fit subject {subject}")));
    }
    journal.skip_to(subject, pose.serial(), stamp.time, stamp.frame)?;
    let prefetch = |third: usize| {
        if let Some(Push::Pose(next)) = next {
            consumer.prefetch(next, third);
        }
    };
    prefetch(0);
    let copy = |row: &mut [u32]| consumer.copy_row(pose, row).map(|()| prefetch(1));
    journal.add_pose(subject, stamp, shape.curves, copy).map(|_| prefetch(2))
}

fn store_gap(journal: &mut Journal<impl Storage>, gap: &GapRecord) -> Result<()> {
    let (subject, [first, end]) = (gap.subject as usize, gap.serials);
    if end <= first {
        return Err(Error::invalid("a gap has no poses"));
    }
    journal.skip_to(subject, first, gap.times[0], gap.frames[0])?;
    journal.add_gap(subject, end - first, gap.times, gap.frames, GapCause::RingFull)
}
