//! Checks every byte of a sequence.

use crate::file::chunk::{Chunk, LoadedChunk};
use crate::file::framing::{HEADER_BYTES, Kind, Record, TRAILER_BYTES};
use crate::file::layout::Layout;
use crate::file::ledger::Ledger;
use crate::file::row::{is_zero_rotation, placement_defect};
use crate::simd::all_finite;
use crate::{Error, Events, Result, Sequence};

impl Sequence {
    /// Checks every checksum, that every stored pose is valid, and that the index agrees with the
    /// records: in descriptions, chunks and the count of each subject's pushes.
    pub fn verify(&self) -> Result<()> {
        self.verify_records().map_err(|error| self.named(error))
    }

    fn verify_records(&self) -> Result<()> {
        /// Keeps the disk busy while records are hashed.
        const READ_AHEAD: u64 = 4 << 20;
        let mut ledger = Ledger::new(self.info().clone());
        let mut last_serials = vec![None; self.listings.len()];
        let (mut row, mut layout) = (Vec::new(), Layout::default());
        let end = (self.bytes.len() - TRAILER_BYTES) as u64;
        let (mut offset, mut fetched) = (HEADER_BYTES as u64, 0);
        while offset < end {
            if fetched < offset + READ_AHEAD {
                let until = end.min(offset + 2 * READ_AHEAD);
                self.bytes.prefetch(fetched.max(offset)..until);
                fetched = until;
            }
            let record = Record::read(&self.bytes, self.key, offset)?;
            match record.known_kind()? {
                Some(Kind::CHUNK) => {
                    let chunk = LoadedChunk::read(record)?;
                    let chunk = chunk.view();
                    ledger.enter_chunk(&chunk, offset).map_err(|error| error.stored_at(offset))?;
                    verify_poses(&chunk, &mut layout, &mut row)
                        .map_err(|cause| record.damaged(cause))?;
                    let last = last_serials.get_mut(chunk.subject);
                    let before = last.and_then(|last| last.replace(chunk.last_key().serial()));
                    if before >= Some(chunk.keys[0].serial()) {
                        return Err(record.damaged("a chunk repeats earlier pushes"));
                    }
                }
                Some(Kind::EVENTS) => {
                    ledger.replay(record)?;
                    self.read_events(offset, &mut Events::default())?;
                }
                _ => ledger.replay(record)?,
            }
            offset = record.end();
        }

        let subjects_agree = ledger.subjects.iter().zip(&self.listings).zip(last_serials).all(
            |((account, listing), last_serial)| {
                account.info == listing.info
                    && account.chunks == self.entries()[listing.chunks.clone()]
                    && [account.stored, account.dropped, account.rejected]
                        == [listing.stored, listing.dropped, listing.rejected]
                    && last_serial < Some(account.pushed())
            },
        );
        if offset == end
            && subjects_agree
            && ledger.subjects.len() == self.listings.len()
            && ledger.event_records == self.event_records
            && ledger.error_bound == self.error_mm()
            && ledger.duration() == self.duration()
        {
            return Ok(());
        }
        Err(Error::damaged(end, "the index does not agree with the records"))
    }
}

/// Checks the words that a later pose keeps where they lie. The rest are the first pose's.
fn is_plainly_valid(chunk: &Chunk<'_>, layout: &Layout, kept: &[u32]) -> bool {
    let is_zero = |&[at, _]: &[u32; 2]| {
        kept[at as usize..].first_chunk().is_some_and(|&rotation| is_zero_rotation(rotation))
    };
    (layout.placement.is_empty()
        || placement_defect(&layout.placement_words(chunk.first_row, kept)).is_none())
        && all_finite(&kept[layout.placement.len()..])
        && !layout.splits_a_rotation
        && !layout.varying_rotations.iter().any(is_zero)
}

fn verify_poses(
    chunk: &Chunk<'_>,
    layout: &mut Layout,
    row: &mut Vec<u32>,
) -> std::result::Result<(), String> {
    layout.update(chunk.shape, chunk.runs);
    row.resize(chunk.shape.words(), 0);
    for (index, key) in chunk.keys.iter().enumerate() {
        if chunk.kept_words(index).is_some_and(|kept| is_plainly_valid(chunk, layout, kept)) {
            continue;
        }
        chunk.read_row(index, row);
        if let Some((_, defect)) = chunk.shape.defect(row) {
            return Err(format!("the stored pose of frame {} has {defect}", key.frame));
        }
    }
    Ok(())
}
