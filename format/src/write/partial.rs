//! Reads an unsealed file back up to its last checkpoint.

use crate::file::archives::{self, access};
use crate::file::descriptions::read_take;
use crate::file::framing::{HEADER_BYTES, Header, Kind, Record, TakeId};
use crate::file::ledger::Ledger;
use crate::{Error, Result};

/// The state that a [`Journal`](super::journal::Journal) can resume from.
pub struct Partial {
    pub(crate) id: TakeId,
    /// The end of the last checkpoint that has no damage before it.
    pub(crate) length: u64,
    pub(crate) ledger: Ledger,
    pub(crate) ring_position: u64,
    has_more: bool,
}

impl Partial {
    /// Checks every record up to the first damage, and restores what the last checkpoint covers.
    pub fn read(file: &[u8]) -> Result<Self> {
        let id = Header::read(file)?;
        let first = Record::read(file, id.key(), HEADER_BYTES as u64)?.expect(Kind::TAKE)?;
        let take = access::<archives::Take>(first.archive()).and_then(read_take);
        let mut ledger = Ledger::new(take.map_err(|error| error.stored_at(first.offset))?);

        let intact = |record: &Record<'_>| Record::read(file, id.key(), record.end()).ok();
        let last = std::iter::successors(Some(first), intact)
            .filter(|record| record.kind() == Kind::CHECKPOINT)
            .last()
            .ok_or_else(|| Error::damaged(first.end(), "no checkpoint is intact"))?;
        let mut offset = first.end();
        while offset < last.end() {
            let record = Record::locate(file, offset)?;
            ledger.replay(record)?;
            offset = record.end();
        }
        let checkpoint = access::<archives::Checkpoint>(last.archive())?;
        for subject in checkpoint.pending_cuts.iter() {
            ledger.account(subject.to_native() as usize)?.cut_pending = true;
        }
        let later = |record: &Record<'_>| Record::find(file, Some(id.key()), record.end());
        let has_more = std::iter::successors(later(&last), later)
            .any(|record| ![Kind::INDEX, Kind::REPORT].contains(&record.kind()));
        let ring_position = checkpoint.ring_position.into();
        Ok(Self { id, length: last.end(), ledger, ring_position, has_more })
    }

    /// The path of the ring that fed `file`, as the daemon stored it.
    pub fn drop_path(file: &[u8]) -> Option<Vec<u8>> {
        let id = Header::read(file).ok()?;
        let take = Record::read(file, id.key(), HEADER_BYTES as u64).ok()?;
        let drop = Record::read(file, id.key(), take.end()).ok()?.expect(Kind::DROP).ok()?;
        Some(access::<Vec<u8>>(drop.archive()).ok()?.to_vec())
    }

    /// The id of the take in `file`, if its header is whole.
    pub fn take_id(file: &[u8]) -> Option<TakeId> {
        Header::read(file).ok()
    }

    /// Whether anything in `file` could be salvaged.
    pub fn has_intact_record(file: &[u8]) -> bool {
        Record::find(file, None, 0).is_some()
    }

    /// The ring is stored up to this position.
    pub fn ring_position(&self) -> u64 {
        self.ring_position
    }

    /// Whether intact records follow the checkpoint. Resuming discards them.
    pub fn has_more(&self) -> bool {
        self.has_more
    }
}
