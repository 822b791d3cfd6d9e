//! A run of one subject's poses, in the default codec.
//!
//! The first row is stored whole. Later rows keep only the words that vary within the chunk, so
//! any pose is two copies away and nothing needs decoding in order.

use bytemuck::{Pod, Zeroable};

use super::archives::{self, access};
use super::framing::{Kind, Record};
use super::row::RowShape;
use crate::{Error, Result, limits};

const CODEC: [u8; 4] = *b"ROWS";
const MOST_POSES: usize = 256;
/// Bounds what sampling one pose must checksum, and keeps a chunk in the cache while it is built.
const MOST_WORDS: usize = 1 << 17;

/// When a stored pose was, and where it stands among the subject's pushes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PoseKey {
    pub(crate) time: f64,
    pub(crate) frame: u64,
    /// The number of earlier pushes, doubled, plus one after a cut.
    order: u64,
}

impl PoseKey {
    pub(crate) fn new(time: f64, frame: u64, serial: u64, after_cut: bool) -> Self {
        Self { time, frame, order: serial << 1 | u64::from(after_cut) }
    }

    pub(crate) fn serial(&self) -> u64 {
        self.order >> 1
    }

    pub(crate) fn after_cut(&self) -> bool {
        self.order & 1 == 1
    }
}

/// The first word and the length of a stretch of a row.
type Run = [u32; 2];

/// The poses of a chunk that is still being filled.
#[derive(Default)]
pub(crate) struct ChunkBuilder {
    shape: RowShape,
    keys: Vec<PoseKey>,
    /// Whole rows. Words past the last key's row are scratch.
    rows: Vec<u32>,
    /// For each word, the bits in which any row differs from the first.
    changes: Vec<u32>,
    runs: Vec<Run>,
}

impl ChunkBuilder {
    pub(crate) fn reset(&mut self, shape: RowShape) {
        self.shape = shape;
        self.keys.clear();
        self.changes.clear();
        self.changes.resize(shape.words(), 0);
    }

    pub(crate) fn accepts(&self, shape: RowShape) -> bool {
        self.shape == shape
            && self.keys.len() < MOST_POSES
            && self.keys.len() * shape.words() < MOST_WORDS
    }

    pub(crate) fn keys(&self) -> &[PoseKey] {
        &self.keys
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.keys.len() * self.shape.words() * 4
    }

    /// Space for the next row, which counts only once it is kept.
    pub(crate) fn next_row(&mut self) -> &mut [u32] {
        let start = self.keys.len() * self.shape.words();
        let end = start + self.shape.words();
        if self.rows.len() < end {
            self.rows.resize(end, 0);
        }
        &mut self.rows[start..end]
    }

    pub(crate) fn keep_row(&mut self, key: PoseKey) {
        let words = self.shape.words();
        let (first, row) = (&self.rows[..words], &self.rows[self.keys.len() * words..]);
        for ((changes, first), word) in self.changes.iter_mut().zip(first).zip(row) {
            *changes |= first ^ word;
        }
        self.keys.push(key);
    }

    pub(crate) fn archive(&self, subject: u32) -> archives::Chunk {
        archives::Chunk {
            codec: CODEC,
            subject,
            poses: self.keys.len() as u32,
            bones: self.shape.bones as u32,
            curves: self.shape.curves as u32,
        }
    }

    pub(crate) fn write_bulk(&mut self, out: &mut Vec<u8>) {
        self.runs.clear();
        for (word, _) in (0..).zip(&self.changes).filter(|(_, changes)| **changes != 0) {
            match self.runs.last_mut() {
                Some([start, length]) if *start + *length == word => *length += 1,
                _ => self.runs.push([word, 1]),
            }
        }
        let words = self.shape.words();
        let varying: usize = self.runs.iter().map(|run| run[1] as usize).sum();
        out.extend_from_slice(bytemuck::cast_slice(&self.keys));
        out.extend_from_slice(bytemuck::cast_slice(&[self.runs.len() as u32, varying as u32]));
        out.extend_from_slice(bytemuck::cast_slice(&self.runs));
        out.extend_from_slice(bytemuck::cast_slice(&self.rows[..words]));
        for row in self.rows.chunks_exact(words).take(self.keys.len()).skip(1) {
            for &[start, length] in &self.runs {
                let run = &row[start as usize..][..length as usize];
                // A rotation is the usual run, and a fixed length copies without a call.
                match <&[u32; 4]>::try_from(run) {
                    Ok(rotation) => out.extend_from_slice(bytemuck::bytes_of(rotation)),
                    Err(_) => out.extend_from_slice(bytemuck::cast_slice(run)),
                }
            }
        }
    }
}

/// A stored chunk, read in place.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub(crate) subject: usize,
    pub(crate) shape: RowShape,
    /// Never empty.
    pub(crate) keys: &'a [PoseKey],
    runs: &'a [Run],
    first_row: &'a [u32],
    varying_words: usize,
    later_rows: &'a [u32],
}

/// Splits `count` values off the front of `bytes`.
fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [T]> {
    let values = count.checked_mul(size_of::<T>()).and_then(|length| bytes.split_off(..length));
    let values = values.and_then(|values| bytemuck::try_cast_slice(values).ok());
    values.ok_or_else(|| Error::invalid("a chunk is shorter than its header says"))
}

impl<'a> Chunk<'a> {
    /// Finds the chunk's arrays, in constant time. [`Self::check`] must have passed on these bytes
    /// before any row is read.
    pub(crate) fn locate(record: Record<'a>) -> Result<Self> {
        Self::split(record.expect(Kind::CHUNK)?).map_err(|error| error.stored_at(record.offset))
    }

    fn split(record: Record<'a>) -> Result<Self> {
        let header = access::<archives::Chunk>(record.archive())?;
        if header.codec != CODEC {
            return Err(Error::unsupported(format_args!("the codec {}", Kind(header.codec))));
        }
        let [subject, poses, bones, curves] =
            [header.subject, header.poses, header.bones, header.curves]
                .map(|number| number.to_native() as usize);
        if poses == 0 || !(1..=limits::BONES).contains(&bones) || curves > limits::CURVES {
            return Err(Error::invalid("a chunk has an impossible size"));
        }
        let shape = RowShape { bones, curves };
        let bulk = &mut record.bulk();
        let keys = take(bulk, poses)?;
        let counts = take::<u32>(bulk, 2)?;
        let varying_words = counts[1] as usize;
        Ok(Self {
            subject,
            shape,
            keys,
            runs: take(bulk, counts[0] as usize)?,
            first_row: take(bulk, shape.words())?,
            varying_words,
            later_rows: take(bulk, varying_words.saturating_mul(poses - 1))?,
        })
    }

    /// The chunk in `record`, with its runs and keys checked.
    pub(crate) fn read(record: Record<'a>) -> Result<Self> {
        let chunk = Self::locate(record)?;
        chunk.check().map_err(|error| error.stored_at(record.offset))?;
        Ok(chunk)
    }

    fn check(&self) -> Result<()> {
        let (mut end, mut total) = (0, 0);
        for run in self.runs {
            let [start, length] = run.map(u64::from);
            if start < end || start + length > self.shape.words() as u64 {
                return Err(Error::invalid("a chunk's runs do not fit its rows"));
            }
            (end, total) = (start + length, total + length);
        }
        if total != self.varying_words as u64 {
            return Err(Error::invalid("a chunk's runs do not add up"));
        }
        if !self.keys.is_sorted_by(|a, b| a.time < b.time && a.serial() < b.serial()) {
            return Err(Error::invalid("a chunk's poses are out of order"));
        }
        self.times().into_iter().try_for_each(limits::check_time)
    }

    pub(crate) fn last_key(&self) -> PoseKey {
        self.keys[self.keys.len() - 1]
    }

    /// The times of the first and last pose.
    pub(crate) fn times(&self) -> [f64; 2] {
        [self.keys[0].time, self.last_key().time]
    }

    /// Copies pose number `index` into `row`, which has this chunk's shape.
    pub(crate) fn read_row(&self, index: usize, row: &mut [u32]) {
        if index == 0 || self.varying_words < row.len() {
            row.copy_from_slice(self.first_row);
        }
        let Some(later) = index.checked_sub(1) else { return };
        let mut words = &self.later_rows[later * self.varying_words..];
        for &[start, length] in self.runs {
            let (run, rest) = words.split_at(length as usize);
            match <&[u32; 4]>::try_from(run) {
                Ok(rotation) => row[start as usize..][..4].copy_from_slice(rotation),
                Err(_) => row[start as usize..][..run.len()].copy_from_slice(run),
            }
            words = rest;
        }
    }
}
