//! Checks every byte of a sequence.

use super::sequence::fetch;
use crate::file::chunk::{Chunk, LoadedChunk};
use crate::file::framing::{HEADER_BYTES, Kind, TRAILER_BYTES};
use crate::file::ledger::Ledger;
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
        let mut row = Vec::new();
        let end = (self.bytes.len() - TRAILER_BYTES) as u64;
        let (mut offset, mut fetched) = (HEADER_BYTES as u64, 0);
        while offset < end {
            if fetched < offset + READ_AHEAD {
                let until = end.min(offset + 2 * READ_AHEAD);
                self.bytes.prefetch(fetched.max(offset)..until);
                fetched = until;
            }
            let record = fetch(&self.bytes, self.key, offset)?;
            match record.known_kind()? {
                Some(Kind::CHUNK) => {
                    let chunk = LoadedChunk::read(record)?;
                    let chunk = chunk.view();
                    ledger.enter_chunk(&chunk, offset).map_err(|error| error.stored_at(offset))?;
                    verify_poses(&chunk, &mut row).map_err(|cause| record.damaged(cause))?;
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
            && ledger.error_bound == self.error_bound()
            && ledger.duration() == self.duration()
        {
            return Ok(());
        }
        Err(Error::damaged(end, "the index does not agree with the records"))
    }
}

fn verify_poses(chunk: &Chunk<'_>, row: &mut Vec<u32>) -> std::result::Result<(), String> {
    row.resize(chunk.shape.words(), 0);
    for (index, key) in chunk.keys.iter().enumerate() {
        chunk.read_row(index, row);
        if let Some((_, defect)) = chunk.shape.defect(row) {
            return Err(format!("the stored pose of frame {} has {defect}", key.frame));
        }
    }
    Ok(())
}
