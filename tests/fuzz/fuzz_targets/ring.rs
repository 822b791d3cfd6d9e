//! A game scribbles on its ring. The daemon must not panic or hang, and what it seals must verify.
//!
//! The input is a list of patches to a valid ring, so that the fuzzer starts deep in the reader.
#![no_main]

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use posetape::{DaemonOptions, Event, seal_finished};
use posetape_capture::{Take, TakeOptions};
use posetape_format::{
    Bone, Convention, Result, Sequence, Skeleton, SubjectInfo, TakeInfo, Transform,
};

const RING_BYTES: u64 = 64 << 10;
/// The table of seats comes just before the records.
const SEAT_BYTES: u64 = 16 << 10;

/// Has every kind of record but a gap, which a patch to a record's kind makes.
fn record(drops: &Path) -> Result<Take> {
    let mut options = TakeOptions::default();
    (options.drops, options.ring_bytes) = (Some(drops.to_owned()), RING_BYTES);
    let mut take = Take::open(&TakeInfo::new("take", Convention::GLTF), &options)?;
    let skeleton = Skeleton::new(vec![Bone::new("root", None, Transform::IDENTITY)])?;
    let info = SubjectInfo::new("prop", skeleton);
    let [first, second] = [take.add_subject(&info)?, take.add_subject(&info)?];
    for frame in 0..4 {
        take.begin_frame((frame % 3) as f64, frame).unwrap();
        take.add_curve(first, "curve")?;
        take.push(first, &[Transform::IDENTITY], &[0.5; 4][..=frame as usize], None).unwrap();
        take.push(second, &[Transform::IDENTITY], &[], None).unwrap();
        take.marker(Some(second), "step", 0.0, "text").unwrap();
    }
    Ok(take)
}

/// A patch is two bytes of place, whose high bits choose the part of the file, a length, and its bytes.
fn scribble(ring: &File, mut patches: &[u8]) {
    let records = ring.metadata().unwrap().len() - RING_BYTES;
    while let [low, high, length, rest @ ..] = patches {
        let offset = u64::from(u16::from_le_bytes([*low, *high]) % 4096);
        let (bytes, later) = rest.split_at(rest.len().min(usize::from(length % 32)));
        match high >> 4 {
            0..12 => ring.write_all_at(bytes, records + offset),
            12 => ring.write_all_at(bytes, records - SEAT_BYTES + offset % 128),
            13 => ring.write_all_at(bytes, records - SEAT_BYTES - 4096 + offset % 256),
            14 => ring.write_all_at(bytes, offset % 1024),
            _ => ring.set_len(records + offset),
        }
        .unwrap();
        patches = later;
    }
}

libfuzzer_sys::fuzz_target!(|patches: &[u8]| {
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let drops = folder.path().join("drops");
    let take = record(&drops).unwrap();
    let ring = File::options().write(true).open(take.ring_path()).unwrap();
    take.stop();
    scribble(&ring, patches);

    let mut options = DaemonOptions::new(folder.path().join("takes"));
    options.drops = Some(drops);
    let check = |event| {
        if let Event::Sealed { file, .. } = event {
            Sequence::open(file).and_then(|sequence| sequence.verify()).unwrap();
        }
    };
    seal_finished(&options, check).unwrap();
});
