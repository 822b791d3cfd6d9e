//! What must not grow with a take's length: sealing it, and opening it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use posetape_format::{Pose, Sequence, Space};
use posetape_tests::{Stage, wait_until};

use crate::motion::{BONES, Channels, Motion};
use crate::recording::{DEFAULT_RING, FPS, Recording, start_daemon};
use crate::system::{counter, cpu_time, evict};
use crate::table::{Goal, Table, percentile};

/// Records at full speed, and then lets the disk catch up, as it does in a take at real speed.
/// Half a second of poses is in the ring at the stop.
fn record(stage: &Stage, motion: &Motion, seconds: usize) -> (PathBuf, Duration) {
    let mut recording = Recording::start(stage, motion, 1, DEFAULT_RING);
    let last = FPS as usize / 2;
    (last..seconds * FPS as usize).for_each(|_| recording.push_frame(true));
    wait_until("the ring is drained", || recording.take.ring_fill() == 0.0);
    std::thread::sleep(Duration::from_millis(1500));
    (0..last).for_each(|_| recording.push_frame(true));
    recording.seal()
}

/// The time and the bytes read from the disk, with nothing cached.
fn open_and_sample(file: &Path) -> (Duration, u64) {
    evict(file);
    let read = || counter(std::process::id(), "io", "read_bytes:");
    let (before, start) = (read(), Instant::now());
    let sequence = Sequence::open(file).expect("the take opens");
    let subject = sequence.subject(0).expect("a subject");
    subject.sample(sequence.duration() / 2.0, Space::Local, &mut Pose::default()).expect("a pose");
    (start.elapsed(), read() - before)
}

pub fn run(table: &mut Table) {
    let (stage, motion) = (Stage::default(), Motion::new(BONES, Channels::AllVarying));
    let daemon = start_daemon(&stage);
    let (mut minute, mut hour, mut files) = (Vec::new(), Vec::new(), Vec::new());
    // Every file stays: a disk that is discarding a deleted hour would hold up the next seal.
    for _ in 0..3 {
        for (seconds, times) in [(60, &mut minute), (3600, &mut hour)] {
            let (file, time) = record(&stage, &motion, seconds);
            files.push(file);
            times.push(time);
        }
    }
    let (minute, hour) = (percentile(&mut minute, 0.5), percentile(&mut hour, 0.5));
    table.ratio("stop to sealed file, one hour", hour, "one minute", minute, Goal::AtMost(1.5));

    let [(minute, _), (hour, read)] = [&files[0], &files[1]].map(|file| open_and_sample(file));
    table.ratio(
        "open and sample one pose from the disk, one hour",
        hour,
        "one minute",
        minute,
        Goal::None,
    );
    let size = files[1].metadata().expect("a file").len();
    let read_of_size = format!("{} KiB of {} MiB", read >> 10, size >> 20);
    // A chunk holds at most 512 KiB and a pose. The rest is for the index and the ends of the file.
    table.figure(
        "bytes read for that",
        &read_of_size,
        Some(("the index and two chunks", read < 1200 << 10)),
    );

    let (idle, before) = (Duration::from_secs(20), cpu_time(daemon.0.id()));
    std::thread::sleep(idle);
    let share = (cpu_time(daemon.0.id()) - before).div_duration_f64(idle) * 100.0;
    table.figure(
        "an idle daemon",
        &format!("{share:.3}% of a core"),
        Some(("under 0.1%", share < 0.1)),
    );
}
