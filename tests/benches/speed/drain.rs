//! The daemon's CPU time for each pose, from the ring to the disk.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use posetape_capture::TakeOptions;
use posetape_tests::Stage;

use crate::motion::{BONES, Channels, Motion};
use crate::recording::{FPS, Recording, start_daemon};
use crate::system::cpu_time;
use crate::table::{Goal, Table, percentile};

const ROUNDS: usize = 5;
/// In each round, over all subjects.
const TRANSFORMS: usize = 60_000 * BONES;

fn ours(motion: &Motion, subjects: usize, poses: usize) -> Duration {
    let stage = Stage::default();
    let daemon = start_daemon(&stage);
    let ring = TakeOptions::sized_for(subjects, motion.pose(0).len(), FPS).ring_bytes;
    let mut recording = Recording::start(&stage, motion, subjects, ring);
    let before = cpu_time(daemon.0.id());
    (0..poses / subjects).for_each(|_| recording.push_frame(true));
    recording.seal();
    (cpu_time(daemon.0.id()) - before) / poses as u32
}

/// The CPU time for each pose that `write` takes to put them in a new file, and sync it.
fn in_process(poses: usize, write: impl FnOnce(&Path)) -> Duration {
    let stage = Stage::default();
    let (path, before) = (stage.path("poses"), cpu_time(std::process::id()));
    write(&path);
    File::options().write(true).open(&path).and_then(|file| file.sync_data()).expect("a sync");
    (cpu_time(std::process::id()) - before) / poses as u32
}

fn plain_file(motion: &Motion, poses: usize) -> Duration {
    in_process(poses, |path| {
        let mut file = BufWriter::with_capacity(256 << 10, File::create(path).expect("a file"));
        let written =
            (0..poses).try_for_each(|pose| file.write_all(bytemuck::cast_slice(motion.pose(pose))));
        written.and_then(|()| file.flush()).expect("a write");
    })
}

#[cfg(feature = "peers")]
fn mcap(motion: &Motion, poses: usize) -> Duration {
    in_process(poses, |path| {
        let file = BufWriter::with_capacity(256 << 10, File::create(path).expect("a file"));
        let mut writer =
            mcap::WriteOptions::new().compression(None).create(file).expect("a writer");
        let channel_id =
            writer.add_channel(0, "poses", "raw", &Default::default()).expect("a channel");
        for pose in 0..poses {
            let (sequence, time) = (pose as u32, pose as u64 * 16_666_667);
            let header = mcap::records::MessageHeader {
                channel_id,
                sequence,
                log_time: time,
                publish_time: time,
            };
            writer
                .write_to_known_channel(&header, bytemuck::cast_slice(motion.pose(pose)))
                .expect("a write");
        }
        writer.finish().expect("a finished file");
    })
}

pub fn run(table: &mut Table) {
    type Peer = (&'static str, fn(&Motion, usize) -> Duration);
    let peers: &[Peer] = &[
        #[cfg(feature = "peers")]
        ("mcap", mcap),
        ("writing the raw bytes", plain_file),
    ];
    for channels in Channels::BOTH {
        for (subjects, bones) in [(1, BONES), (10, BONES), (1, 10 * BONES)] {
            let (motion, poses) = (Motion::new(bones, channels), TRANSFORMS / bones);
            let is_headline = (subjects, bones) == (1, BONES);
            let peers = if is_headline { peers } else { &peers[..1] };
            let (mut our_times, mut their_times) = (Vec::new(), vec![Vec::new(); peers.len()]);
            for _ in 0..ROUNDS {
                our_times.push(ours(&motion, subjects, poses));
                peers
                    .iter()
                    .zip(&mut their_times)
                    .for_each(|(peer, times)| times.push(peer.1(&motion, poses)));
            }
            let work =
                format!("daemon CPU per pose, {subjects} × {bones} bones, {}", channels.name());
            for ((peer, _), times) in peers.iter().zip(&mut their_times) {
                let goal = match channels {
                    _ if *peer != "mcap" || !is_headline => Goal::None,
                    Channels::SomeConstant => Goal::TimesFaster(2.0),
                    Channels::AllVarying => Goal::AtMost(1.0),
                };
                table.ratio(
                    &work,
                    percentile(&mut our_times, 0.5),
                    peer,
                    percentile(times, 0.5),
                    goal,
                );
            }
        }
    }
}
