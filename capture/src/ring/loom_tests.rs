//! Runs the real producer and reader under loom, which tries every interleaving and every reordering
//! that the memory model allows. The model can weaken one ordering, to show that the check would notice.

use std::sync::atomic::Ordering;

use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::sync::atomic::AtomicU64;

use super::{Counter, Memory, Producer, RECORD_ALIGN, Reader};

const LINES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Weakened {
    Nothing,
    Load(Counter),
    Store(Counter),
}

struct Model {
    counters: [AtomicU64; 3],
    lines: [UnsafeCell<[u8; RECORD_ALIGN]>; LINES],
    weakened: Weakened,
}

impl Model {
    fn order(&self, access: Weakened, order: Ordering) -> Ordering {
        if access == self.weakened { Ordering::Relaxed } else { order }
    }
}

impl Memory for Arc<Model> {
    fn capacity(&self) -> usize {
        LINES * RECORD_ALIGN
    }

    fn load(&self, counter: Counter, order: Ordering) -> u64 {
        self.counters[counter as usize].load(self.order(Weakened::Load(counter), order))
    }

    fn store(&self, counter: Counter, value: u64, order: Ordering) {
        self.counters[counter as usize].store(value, self.order(Weakened::Store(counter), order));
    }

    unsafe fn write(&self, offset: usize, length: usize, fill: impl FnOnce(&mut [u8])) {
        let mut bytes = vec![0; length];
        fill(&mut bytes);
        for (line, part) in
            self.lines[offset / RECORD_ALIGN..].iter().zip(bytes.chunks(RECORD_ALIGN))
        {
            // SAFETY: loom panics before an access that could race.
            line.with_mut(|line| unsafe { (&mut *line)[..part.len()].copy_from_slice(part) });
        }
    }

    fn read(&self, offset: usize, out: &mut [u8]) -> bool {
        let lines = &self.lines[offset / RECORD_ALIGN..(offset + out.len()).div_ceil(RECORD_ALIGN)];
        // SAFETY: loom panics before an access that could race.
        let bytes: Vec<u8> =
            lines.iter().flat_map(|line| line.with(|line| unsafe { *line })).collect();
        out.copy_from_slice(&bytes[offset % RECORD_ALIGN..][..out.len()]);
        true
    }
}

/// Reads what is there, and frees it.
fn drain(reader: &mut Reader<Arc<Model>>, received: &mut Vec<u32>) {
    reader.refresh().unwrap();
    while let Some(entry) = reader.next().unwrap() {
        let mut body = vec![0; entry.length];
        reader.copy(&entry, 0, &mut body).unwrap();
        assert!(body.iter().all(|&byte| u32::from(byte) == entry.kind), "a record is torn");
        received.push(entry.kind);
    }
    reader.release();
}

/// The records take 2, 1, 2 and 1 of the 4 lines, so the third needs padding, a wrap and freed space.
fn check(weakened: Weakened) {
    loom::model(move || {
        let model = Arc::new(Model {
            counters: std::array::from_fn(|_| AtomicU64::new(0)),
            lines: std::array::from_fn(|_| UnsafeCell::new([0; RECORD_ALIGN])),
            weakened,
        });
        let mut reader = Reader::new(model.clone());
        let game = loom::thread::spawn(move || {
            let mut producer = Producer::new(model);
            let mut accepted = Vec::new();
            for (kind, body) in [(1, 100), (2, 8), (3, 100), (4, 8)] {
                if producer.has_room(&[body], 0) {
                    producer.append(kind, body, |body| body.fill(kind as u8));
                    producer.commit();
                    accepted.push(kind);
                }
            }
            producer.end(1);
            accepted
        });

        let mut received = Vec::new();
        drain(&mut reader, &mut received);
        let saw_the_end = reader.ending() != 0;
        drain(&mut reader, &mut received);
        let accepted = game.join().unwrap();
        if !saw_the_end {
            drain(&mut reader, &mut received);
        }
        assert_eq!(received, accepted, "a record is lost");
    });
}

#[test]
fn every_accepted_record_arrives_whole_and_in_order() {
    check(Weakened::Nothing);
}

macro_rules! weakening_is_caught {
    ($($name:ident: $weakened:expr => $message:literal,)*) => {$(
        #[test]
        #[should_panic(expected = $message)]
        fn $name() {
            check($weakened);
        }
    )*};
}

weakening_is_caught! {
    a_relaxed_head_store_is_caught: Weakened::Store(Counter::Head) => "Causality violation",
    a_relaxed_head_load_is_caught: Weakened::Load(Counter::Head) => "Causality violation",
    a_relaxed_tail_store_is_caught: Weakened::Store(Counter::Tail) => "Causality violation",
    a_relaxed_tail_load_is_caught: Weakened::Load(Counter::Tail) => "Causality violation",
    a_relaxed_ending_store_is_caught: Weakened::Store(Counter::Ending) => "a record is lost",
    a_relaxed_ending_load_is_caught: Weakened::Load(Counter::Ending) => "a record is lost",
}
