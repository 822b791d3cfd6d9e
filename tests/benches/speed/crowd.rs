//! Crowds in real time, with the daemon in another process.

use std::time::{Duration, Instant};

use posetape_capture::TakeOptions;
use posetape_format::Sequence;
use posetape_tests::Stage;

use crate::motion::{BONES, Channels, Motion};
use crate::recording::{FPS, Recording, start_daemon};
use crate::system::{cpu_time, memory_besides_ring};
use crate::table::Table;

struct Run {
    dropped: u64,
    /// The daemon's CPU time, in cores.
    cores: f64,
    memory_mib: f64,
    most_fill: f64,
    /// How far the game thread fell behind real time by the end.
    late: Duration,
    sealing: Duration,
    megabytes_per_second: f64,
}

impl Run {
    fn new(subjects: usize, channels: Channels, seconds: u32) -> Self {
        let (stage, motion) = (Stage::default(), Motion::new(BONES, channels));
        let daemon = start_daemon(&stage);
        let ring = TakeOptions::sized_for(subjects, BONES, FPS).ring_bytes;
        let mut recording = Recording::start(&stage, &motion, subjects, ring);
        let (process, length) = (daemon.0.id(), Duration::from_secs(seconds.into()));
        let (mut memory, mut most_fill, frames) = (0, 0f64, seconds * FPS as u32);
        let (cpu_before, start) = (cpu_time(process), Instant::now());
        for frame in 1..=frames {
            recording.push_frame(false);
            memory = memory.max(memory_besides_ring(process));
            most_fill = most_fill.max(recording.take.ring_fill());
            std::thread::sleep((length * frame / frames).saturating_sub(start.elapsed()));
        }
        let late = start.elapsed().saturating_sub(length);
        let (file, sealing) = recording.seal();
        let report = Sequence::open(&file).expect("the take opens").report().clone();
        assert_eq!(report.stored + report.dropped, subjects as u64 * u64::from(frames));
        Self {
            dropped: report.dropped,
            cores: (cpu_time(process) - cpu_before).div_duration_f64(length),
            memory_mib: memory as f64 / f64::from(1 << 20),
            most_fill,
            late,
            sealing,
            megabytes_per_second: file.metadata().expect("a file").len() as f64
                / 1e6
                / f64::from(seconds),
        }
    }

    fn summary(&self) -> String {
        let Self { dropped, cores, memory_mib, most_fill, late, sealing, megabytes_per_second } =
            self;
        format!(
            "{dropped} dropped, {cores:.2} cores, {memory_mib:.0} MiB, ring at most {:.0}% full, \
             {megabytes_per_second:.0} MB/s, game {late:.1?} late, sealed in {sealing:.0?}",
            most_fill * 100.0
        )
    }
}

pub fn run(table: &mut Table) {
    let crowd = Run::new(200, Channels::AllVarying, 60);
    let goal = ("nothing dropped, under 64 MiB", crowd.dropped == 0 && crowd.memory_mib < 64.0);
    table.figure("200 subjects for a minute, every channel varying", &crowd.summary(), Some(goal));
    for channels in Channels::BOTH {
        let crowd = Run::new(1000, channels, 60);
        let goal = ("nothing dropped, under half a core", crowd.dropped == 0 && crowd.cores < 0.5);
        table.figure(
            &format!("1000 subjects for a minute, {}", channels.name()),
            &crowd.summary(),
            Some(goal),
        );
    }
}

/// Grows the crowd until a part falls behind. The ring would hide that for a while, so its fill counts too.
pub fn find_ceiling(table: &mut Table) {
    for channels in Channels::BOTH {
        for subjects in [2000, 4000, 6000, 8000, 12_000] {
            let crowd = Run::new(subjects, channels, 15);
            let holds = crowd.dropped == 0
                && crowd.most_fill < 0.75
                && crowd.late < Duration::from_millis(100);
            let verdict = if holds { "holds" } else { "falls behind" };
            let work = format!("{subjects} subjects for 15 s, {}", channels.name());
            table.figure(&work, &format!("{verdict}: {}", crowd.summary()), None);
            if !holds {
                break;
            }
        }
    }
}
