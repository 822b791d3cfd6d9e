//! A single-producer, single-consumer ring of variable-length records.
//!
//! Positions count bytes from the start of the take and never wrap. Three release/acquire pairs
//! order everything, and both halves of each carry its label:
//!
//! - `[head]`: a record is written before the consumer sees it.
//! - `[tail]`: a record is read before the producer overwrites it.
//! - `[ending]`: a consumer that sees the end also sees the last head.

#[cfg(all(test, target_os = "linux"))]
mod loom_tests;
mod producer;
mod reader;

use std::sync::atomic::Ordering;

use bytemuck::{Pod, Zeroable};
pub(crate) use producer::Producer;
pub(crate) use reader::{Entry, Reader};

/// Records begin on cache lines, so copies are aligned and the two ends never share a line.
pub(crate) const RECORD_ALIGN: usize = 64;
pub(crate) const FRAME_BYTES: usize = size_of::<Frame>();
/// The kind of the filler before a wrap, which keeps every record in one piece.
const PADDING: u32 = 0;

/// The counters that the two ends share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    /// The end of the committed records.
    Head,
    /// The start of the records that the consumer still needs.
    Tail,
    /// Zero until the producer has finished.
    Ending,
}

/// What the ring lives in: a shared mapping, or loom's model of one.
pub(crate) trait Memory {
    /// The bytes for records, a multiple of [`RECORD_ALIGN`].
    fn capacity(&self) -> usize;
    fn load(&self, counter: Counter, order: Ordering) -> u64;
    fn store(&self, counter: Counter, value: u64, order: Ordering);
    /// # Safety
    /// The range must be within the capacity, and nothing else may use it during the call.
    unsafe fn write(&self, offset: usize, length: usize, fill: impl FnOnce(&mut [u8]));
    /// Copies bytes out. Returns false if they do not exist.
    fn read(&self, offset: usize, out: &mut [u8]) -> bool;
    /// Where a byte is, or would be. It serves only to prefetch.
    fn address(&self, _offset: usize) -> *const u8 {
        std::ptr::null()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    /// With this frame, but without the padding to the next record.
    length: u32,
    kind: u32,
    /// Tells a record from stray writes, and from the bytes of an earlier lap.
    position: u64,
}

/// The ring space that a record with `body` bytes takes.
#[inline]
pub(crate) const fn record_bytes(body: usize) -> usize {
    (FRAME_BYTES + body).next_multiple_of(RECORD_ALIGN)
}
