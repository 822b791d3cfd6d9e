//! The compact codecs: size, encoding speed, and what seeking costs.

use std::path::Path;
use std::time::Duration;

use posetape_format::{
    CompactOptions, IfExists, ImportOptions, Pose, Sequence, Space, compact, import,
};
use posetape_tests::corpus;

use crate::motion::{BONES, Channels, Motion};
use crate::reading::{MINUTE, sample_times, time, write_take};
use crate::table::{Goal, Table, percentile};

#[path = "../../../format/tests/compact/clips.rs"]
mod clips;

const CODECS: [(&str, Option<f64>); 2] = [("lossless", None), ("0.1 mm", Some(0.1))];
/// ACL does not run here. This is its speed on the machine that gave its sizes.
const ACL_TRANSFORMS_A_SECOND: f64 = 0.2e6;

/// Compacts on `threads`, or on all cores for 0. Returns the file's bytes and the time taken.
fn write(take: &Sequence, path: &Path, error_mm: Option<f64>, threads: usize) -> (f64, Duration) {
    let mut options = CompactOptions::default();
    (options.error_mm, options.if_exists) = (error_mm, IfExists::Replace);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads");
    let elapsed = time(|| pool.install(|| compact(take, path, &options, |_| ())).expect("a file"));
    (path.metadata().expect("a file").len() as f64, elapsed)
}

fn sizes(table: &mut Table, path: &Path) {
    let (mut product, mut transforms, mut seconds) = (1.0, 0.0, 0.0);
    for (name, unit, acl, zstd) in clips::CLIPS {
        let mut options = ImportOptions::default();
        options.metres_per_unit = Some(unit);
        let take = import(corpus(&format!("bvh/{name}.bvh")), &options).expect("the clip reads");
        let (bytes, _) = write(&take, path, None, 1);
        let figure = format!("{bytes} bytes, {:.3}× delta, shuffle and zstd", bytes / zstd);
        table.figure(&format!("{name}, lossless"), &figure, Some(("≤ 1.1×", bytes <= 1.1 * zstd)));
        let (bytes, elapsed) = write(&take, path, Some(0.1), 1);
        let figure = format!("{bytes} bytes, {:.3}× ACL", bytes / acl);
        table.figure(&format!("{name}, 0.1 mm"), &figure, Some(("≤ 0.85×", bytes <= 0.85 * acl)));
        let bones = take.subject(0).expect("a subject").info().skeleton.bones().len();
        product *= bytes / acl;
        transforms += bones as f64 * take.report().stored as f64;
        seconds += elapsed.as_secs_f64();
    }
    let mean = f64::powf(product, 1.0 / clips::CLIPS.len() as f64);
    table.figure(
        "geometric mean, 0.1 mm",
        &format!("{mean:.3}× ACL"),
        Some(("≤ 0.6×", mean <= 0.6)),
    );
    let speed = transforms / seconds;
    let goal = ("ACL's recorded 0.2 M/s", speed >= ACL_TRANSFORMS_A_SECOND);
    table.figure(
        "encoding them on one core",
        &format!("{:.2} M bone-frames/s", speed / 1e6),
        Some(goal),
    );
}

/// The first sample of a chunk that is in the page cache.
fn cold_seek(path: &Path) -> Duration {
    let (mut pose, mut random) = (Pose::default(), fastrand::Rng::with_seed(1));
    let seek = |_| {
        let take = Sequence::open(path).expect("the take opens");
        let (subject, at) = (take.subject(0).expect("a subject"), random.f64() * take.duration());
        time(|| subject.sample(at, Space::Local, &mut pose).expect("a pose"))
    };
    percentile(&mut (0..41).map(seek).collect::<Vec<_>>(), 0.5)
}

pub fn run(table: &mut Table) {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("compact.ptape");
    if std::env::var_os("POSETAPE_CORPUS").is_some() {
        sizes(table, &path);
    } else {
        table.figure("sizes beside ACL and zstd", "left out; set POSETAPE_CORPUS", None);
    }
    for channels in Channels::BOTH {
        let (motion, plain) = (Motion::new(BONES, channels), folder.path().join(channels.name()));
        let take = write_take(&plain, &motion, MINUTE, Space::Local);
        for (codec, error_mm) in CODECS {
            let work =
                |what: &str| format!("{what}, {codec}, {BONES} bones, 1 min, {}", channels.name());
            let [(bytes, one_core), (_, all_cores)] =
                [1, 0].map(|threads| write(&take, &path, error_mm, threads));
            let share = bytes / plain.metadata().expect("a file").len() as f64;
            table.figure(&work("size"), &format!("{share:.3}× the recorded file"), None);
            table.ratio(&work("encoding"), all_cores, "one core", one_core, Goal::None);
            table.ratio(
                &work("a cold seek"),
                cold_seek(&path),
                "the recorded file",
                cold_seek(&plain),
                Goal::None,
            );
            let [ours, floor] =
                sample_times(&Sequence::open(&path).expect("a take"), &motion, Space::Local);
            table.ratio(
                &work("a cached pose"),
                ours,
                "nlerp of two raw frames",
                floor,
                Goal::AtMost(2.0),
            );
        }
    }
}
