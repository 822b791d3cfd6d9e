//! Appends records to storage, through a buffer.

use std::io;
use std::path::{Path, PathBuf};

use super::storage::Storage;
use crate::file::framing::{Header, Kind, TakeId, Trailer, append_record};
use crate::{Error, Result};

/// Between flushes, each write ends on a multiple of this. Linux then caches it as one large page.
const BLOCK_BYTES: u64 = 256 << 10;

pub(super) struct Appender<S> {
    pub(super) storage: S,
    path: PathBuf,
    pub(super) id: TakeId,
    written: u64,
    buffer: Vec<u8>,
}

impl<S: Storage> Appender<S> {
    /// Begins with the file's header. `path` names the storage in errors.
    pub(super) fn new(storage: S, path: &Path, id: TakeId) -> Self {
        let buffer = bytemuck::bytes_of(&Header::new(id)).to_vec();
        Self { storage, path: path.to_owned(), id, written: 0, buffer }
    }

    /// The offset of the next record.
    pub(super) fn end(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// `bulk` appends the arrays that follow the archive.
    pub(super) fn append(
        &mut self,
        kind: Kind,
        archive: &[u8],
        bulk: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        let offset = self.end();
        append_record(&mut self.buffer, self.id.key(), offset, kind, archive, bulk);
        if (self.buffer.len() as u64) < BLOCK_BYTES {
            return Ok(());
        }
        self.write_until(self.end() / BLOCK_BYTES * BLOCK_BYTES)
    }

    /// Ends the file with the offsets of its index and its report.
    pub(super) fn finish(&mut self, index: u64, report: u64) -> Result<()> {
        let trailer = Trailer::new(self.id, self.end(), index, report);
        self.buffer.extend_from_slice(bytemuck::bytes_of(&trailer));
        self.flush()
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.write_until(self.end())
    }

    fn write_until(&mut self, end: u64) -> Result<()> {
        let length = (end - self.written) as usize;
        let (mut offset, mut rest) = (self.written, &self.buffer[..length]);
        while !rest.is_empty() {
            let to_boundary = (BLOCK_BYTES - offset % BLOCK_BYTES) as usize;
            let (block, later) = rest.split_at(to_boundary.min(rest.len()));
            self.storage.write_at(offset, block).map_err(|cause| self.failed(&cause))?;
            (offset, rest) = (offset + block.len() as u64, later);
        }
        self.written = end;
        self.buffer.drain(..length);
        Ok(())
    }

    /// Forgets everything past `length`, which must have been written.
    pub(super) fn cut_to(&mut self, length: u64) -> Result<()> {
        self.storage.truncate(length).map_err(|cause| self.failed(&cause))?;
        self.written = length;
        self.buffer.clear();
        Ok(())
    }

    fn failed(&self, cause: &io::Error) -> Error {
        Error::io("write it", &self.path, cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The end of each write.
    impl Storage for Vec<u64> {
        fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
            assert_eq!(offset, self.last().copied().unwrap_or(0));
            self.push(offset + bytes.len() as u64);
            Ok(())
        }

        fn truncate(&mut self, _: u64) -> io::Result<()> {
            unreachable!("nothing is cut")
        }
    }

    #[test]
    fn only_a_flush_ends_a_write_inside_a_block() {
        let mut out = Appender::new(Vec::new(), Path::new("a"), TakeId([1; 16]));
        let mut expected: Vec<u64> = (1..=7).map(|block| block * BLOCK_BYTES).collect();
        for lengths in [[100, 300_000, 5000], [900_000, 16, 700_000]] {
            for length in lengths {
                out.append(Kind::CHUNK, &[], |bulk| bulk.resize(bulk.len() + length, 7)).unwrap();
            }
            out.flush().unwrap();
            expected.push(out.end());
        }
        expected.sort();
        assert_eq!(out.storage, expected);
    }
}
