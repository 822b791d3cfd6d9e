//! Sequences that are cut short or altered: what reading them gives, and what `recover` saves.

use std::fs;
use std::ops::Range;
use std::sync::Mutex;

use posetape::internal::Step;
use posetape_format::{
    ErrorKind, IfExists, Pose, RecoverOptions, Sequence, Space, Status, recover,
};
use posetape_tests::{Stage, audit, files_in, posetape, run, script};

use crate::support::*;

struct Sample {
    stage: Stage,
    file: Vec<u8>,
    log: Vec<u8>,
}

impl Sample {
    fn record(bursts: &'static [u64]) -> Self {
        let stage = Stage::default();
        let (file, log) = record_in_bursts(&stage, bursts, |_, _| ());
        audit::complete(&file, &log);
        Self { file: fs::read(file).unwrap(), stage, log }
    }

    fn small() -> Self {
        Self::record(&[30, 3])
    }

    /// Has a gap in the middle, and subjects that join late and leave early.
    fn large() -> Self {
        Self::record(&[90, 12])
    }

    fn altered(&self, offsets: &[usize]) -> Vec<u8> {
        let mut file = self.file.clone();
        offsets.iter().for_each(|&offset| file[offset] ^= 1 << (offset % 8));
        file
    }

    /// Recovers `damaged`, and asserts that exactly the poses of its intact chunks are saved.
    fn assert_recovers(&self, damaged: &[u8]) {
        let is_intact =
            |bytes: &Range<usize>| damaged.get(bytes.clone()) == Some(&self.file[bytes.clone()]);
        let records = records(&self.file);
        let intact = |wanted: &'static [u8]| {
            records.iter().filter(move |(kind, bytes)| *kind == wanted && is_intact(bytes))
        };
        let poses = |(_, bytes): &(_, Range<usize>)| number_at(&self.file, bytes.start + 40) as u64;
        let expected: u64 = intact(b"POSE").map(poses).sum();

        // In memory, where a sync costs nothing.
        let [input, output] = ["damaged", "saved"].map(|name| self.stage.drops().join(name));
        fs::write(&input, damaged).unwrap();
        let mut options = RecoverOptions::default();
        options.if_exists = IfExists::Replace;
        let recovery = match recover(&input, &output, &options) {
            Ok(recovery) => recovery,
            Err(error) => return assert_eq!((expected, error.kind()), (0, ErrorKind::Damaged)),
        };
        assert_eq!(fs::read(&input).unwrap(), damaged);
        let report = audit::lossy(&output, &self.log, 0).report().clone();
        assert_eq!(report.stored, expected);
        if intact(b"INDX").count() == 1 {
            let pushed = audit::pushes(self.log.len() as u64);
            assert_eq!(report.stored + report.dropped + report.rejected, pushed);
        }
        if report.status == Status::Complete {
            audit::complete(&output, &self.log);
        } else {
            assert!(!report.notes.is_empty());
        }
        for (offset, _) in damaged.iter().zip(&self.file).enumerate().filter(|(_, (a, b))| a != b) {
            assert!(recovery.damaged.iter().any(|bytes| bytes.contains(&(offset as u64))));
        }
    }
}

#[test]
fn a_sequence_that_is_cut_at_any_length_does_not_open() {
    let Sample { file, .. } = Sample::small();
    for length in 0..file.len() {
        let error = Sequence::from_bytes(&file[..length]).unwrap_err();
        assert!(error.to_string().contains("posetape recover"), "{length}: {error}");
    }
}

#[test]
fn a_sequence_with_any_byte_altered_gives_an_error_or_the_right_poses_and_never_verifies() {
    let (sample, mut pose) = (Sample::small(), Pose::default());
    let whole = Sequence::from_bytes(&sample.file).unwrap();
    let events = whole.events().unwrap();
    let expected: Vec<Vec<_>> =
        (0..2).map(|subject| (0..33).map(|frame| script::pose(subject, frame)).collect()).collect();
    let (mut right, mut refused) = (0, 0);
    for offset in 0..sample.file.len() {
        let Ok(sequence) = Sequence::from_bytes(&sample.altered(&[offset])) else { continue };
        assert!(sequence.verify().is_err(), "byte {offset}");
        assert_eq!((sequence.info(), sequence.report()), (whole.info(), whole.report()));
        assert!(sequence.events().ok().is_none_or(|read| read == events), "byte {offset}");
        for subject in sequence.subjects() {
            for number in 0..subject.stored() {
                if subject.read(number, Space::Local, &mut pose).is_err() {
                    refused += 1;
                    continue;
                }
                let (transforms, curves, placement) =
                    &expected[subject.index()][pose.frame() as usize];
                let read = (pose.transforms(), pose.curves(), &pose.placement(), pose.time());
                assert!(read == (transforms, curves, placement, script::time(pose.frame())));
                right += 1;
            }
        }
    }
    assert!(right > 0 && refused > 0);
}

#[test]
fn recover_saves_every_intact_chunk_whichever_two_records_are_damaged() {
    let sample = Sample::large();
    let middles =
        records(&sample.file).into_iter().map(|(_, bytes)| bytes.start.midpoint(bytes.end));
    let places: Vec<usize> = [0, 30, sample.file.len() - 20].into_iter().chain(middles).collect();
    for (index, &first) in places.iter().enumerate() {
        sample.assert_recovers(&sample.altered(&[first]));
        for &second in &places[..index] {
            sample.assert_recovers(&sample.altered(&[first, second]));
        }
    }
}

#[test]
fn recover_saves_every_intact_chunk_of_a_file_that_is_cut_in_or_after_any_record() {
    let sample = Sample::large();
    for (_, bytes) in records(&sample.file) {
        for length in [bytes.start, bytes.start + 20, bytes.end - 1, bytes.end] {
            sample.assert_recovers(&sample.file[..length]);
        }
    }
}

#[test]
#[ignore = "heavy"]
fn heavy_recover_saves_every_intact_chunk_at_every_length_and_with_every_byte_altered() {
    let sample = Sample::record(&[30, 30, 3]);
    for offset in 0..sample.file.len() {
        sample.assert_recovers(&sample.file[..offset]);
        sample.assert_recovers(&sample.altered(&[offset]));
    }
}

#[test]
fn recover_refuses_a_chunk_that_has_moved_or_is_from_another_take() {
    let (sample, other) = (Sample::small(), Sample::small());
    let (_, chunk) = records(&sample.file).into_iter().find(|(kind, _)| kind == b"POSE").unwrap();
    let mut foreign = sample.file.clone();
    foreign[chunk.clone()].copy_from_slice(&other.file[chunk.clone()]);
    sample.assert_recovers(&foreign);
    let mut moved = sample.file.clone();
    moved.copy_within(chunk.clone(), chunk.start + 16);
    sample.assert_recovers(&moved);
}

#[test]
fn the_recover_command_lists_what_is_lost_and_fails_only_if_nothing_is_intact() {
    let sample = Sample::small();
    let stage = &sample.stage;
    let (_, chunk) = records(&sample.file).into_iter().find(|(kind, _)| kind == b"POSE").unwrap();
    fs::write(stage.path("damaged.ptape"), sample.altered(&[chunk.start + 100])).unwrap();
    run(posetape!(stage, "verify", "damaged.ptape")).exits(1);
    let listed = run(posetape!(stage, "recover", "damaged.ptape", "saved.ptape")).exits(0).stdout;
    assert!(
        listed.contains(&format!("damaged: bytes {} to {}", chunk.start, chunk.end)),
        "{listed}"
    );
    assert!(listed.contains("lost: 28 poses of subject_0, between 0.000 and 0.469 s"), "{listed}");
    run(posetape!(stage, "verify", "saved.ptape")).exits(0);

    fs::write(stage.path("noise.ptape"), [7; 4096]).unwrap();
    run(posetape!(stage, "recover", "noise.ptape", "nothing.ptape")).exits(1);
    let said = run(posetape!(stage, "recover", "damaged.ptape", "saved.fbx")).exits(1).stderr;
    assert!(said.contains("writes only .ptape"), "{said}");
    assert!(!stage.path("nothing.ptape").exists());
}

#[test]
fn a_live_take_goes_on_from_a_damaged_partial_with_the_cut_that_was_waiting() {
    let stage = Stage::default();
    let (running, mut game) = (daemon(&stage, healthy), game(&stage, "take", 6));
    wait_until_drained(&game.take);
    drop(running);
    let mut file = fs::read(partial(&stage)).unwrap();
    let record = file.windows(4).position(|kind| kind == b"DROP").unwrap();
    file[record] ^= 1;
    fs::write(partial(&stage), file).unwrap();
    game.play(30);
    let (_, log) = game.stop();
    let sequence = audit::lossy(&sealed(once(&stage, healthy)), &log, 36);
    assert_note(&sequence, "damaged or cut short in mid-take");
}

#[test]
fn a_partial_that_is_emptied_under_its_daemon_is_named_only_once_it_is_valid_again() {
    let stage = Stage::default();
    let (_, log) = game(&stage, "take", 70).stop();
    let (out, is_due) = (stage.out(), Mutex::new(true));
    failure(once(&stage, move |act: Act<'_>| match act {
        Act::Step(Step::Checkpointed) if std::mem::take(&mut *is_due.lock().unwrap()) => {
            fs::write(&files_in(&out)[0], "")
        }
        _ => Ok(()),
    }));
    let sequence = audit::lossy(&sealed(once(&stage, healthy)), &log, 0);
    let report = sequence.report();
    assert_eq!(report.stored + report.dropped + report.rejected, audit::pushes(70));
    assert_eq!((report.status, &*sequence.info().name), (Status::Interrupted, "take"));
    assert!(report.stored > 0 && sequence.subjects().all(|s| s.info().name.starts_with("subject")));
}
