//! A full ring, and what a take can tell of its consumer.

use std::time::Duration;

use posetape_capture::{ErrorKind, Pushed};
use posetape_format::{
    Convention, GapCause, Pose, Presence, Sequence, Space, Status, SubjectInfo, TakeInfo,
};
use posetape_tests::{Stage, chain, files_in, wait_until};

use crate::{Solo, at_x};

const SMALL_RING: u64 = 64 << 10;

#[test]
fn a_paused_consumer_costs_counted_poses_and_the_gap_has_its_times() {
    let stage = Stage::default();
    let mut take = stage.open(&TakeInfo::new("take", Convention::GLTF), SMALL_RING);
    let subjects = [(); 2].map(|()| take.add_subject(&SubjectInfo::new("prop", chain(1))).unwrap());
    let (mut dropped, mut daemon) = ([Vec::new(), Vec::new()], None);
    for frame in 0..450u64 {
        if frame == 400 {
            daemon = Some(stage.daemon());
            wait_until("the ring is drained", || take.ring_fill() == 0.0);
        }
        take.begin_frame(frame as f64 / 64.0, frame).unwrap();
        if frame == 300 {
            take.cut(subjects[1]).unwrap();
        }
        for (subject, dropped) in subjects.into_iter().zip(&mut dropped) {
            if take.push(subject, &at_x(frame as f64), &[], None) == Ok(Pushed::Dropped) {
                dropped.push(frame);
            }
        }
    }
    assert_eq!(take.dropped() as usize, dropped.concat().len());
    let sequence = Sequence::open(take.stop().wait(Duration::from_secs(120)).unwrap()).unwrap();
    drop(daemon);

    let events = sequence.events().unwrap();
    assert_eq!(events.gaps.len(), 2);
    for gap in &events.gaps {
        let (subject, dropped) = (sequence.subject(gap.subject).unwrap(), &dropped[gap.subject]);
        assert_eq!(
            (gap.frames, gap.poses, gap.cause),
            ([dropped[0], 399], dropped.len() as u64, GapCause::RingFull)
        );
        assert_eq!(gap.times, gap.frames.map(|frame| frame as f64 / 64.0));
        assert_eq!((subject.dropped(), subject.stored() + subject.dropped()), (gap.poses, 450));
        assert_eq!(
            subject.sample(5.0, Space::Local, &mut Pose::default()).unwrap(),
            Presence::InGap
        );
    }
    let cuts: Vec<_> = events.cuts.iter().map(|cut| (cut.subject, cut.time)).collect();
    assert_eq!(cuts, [(1, 400.0 / 64.0)], "the cut waited for room");
    assert_eq!(sequence.report().hitch_count, 0, "a gap is no hitch");
}

#[test]
fn a_ring_that_stays_full_keeps_its_books() {
    let stage = Stage::default();
    let mut take = stage.open(&TakeInfo::new("take", Convention::GLTF), SMALL_RING);
    let prop = SubjectInfo::new("prop", chain(1));
    let (mut subjects, mut markers) = (vec![take.add_subject(&prop).unwrap()], [0, 0]);
    for frame in 0..1000 {
        take.begin_frame(frame as f64, frame).unwrap();
        match frame {
            // The ring is full of poses by now, and of markers too.
            800 => subjects.push(take.add_subject(&prop).unwrap()),
            900 => take.remove_subject(subjects.remove(0)).unwrap(),
            _ => {}
        }
        subjects.iter().for_each(|&subject| _ = take.push(subject, &at_x(0.0), &[], None).unwrap());
        markers[usize::from(take.marker(None, "tick", 0.0, "") == Ok(Pushed::Dropped))] += 1;
    }
    let refusal = std::iter::repeat_with(|| take.add_subject(&prop)).find_map(Result::err).unwrap();
    assert_eq!(refusal.kind(), ErrorKind::RingFull, "{refusal}");
    take.stop();

    let sequence = stage.seal();
    let pushed: Vec<u64> = sequence.subjects().take(2).map(|s| s.stored() + s.dropped()).collect();
    assert_eq!(
        (pushed, sequence.duration(), sequence.report().status),
        (vec![900, 200], 999.0, Status::Complete)
    );
    assert!(markers[1] > 0);
    assert_eq!(
        [sequence.events().unwrap().markers.len() as u64, sequence.report().lost_markers],
        markers
    );
}

#[test]
fn a_take_knows_whether_it_has_a_consumer_and_where_its_file_went() {
    let Solo { stage, take, .. } = Solo::new();
    assert!(!take.has_consumer());
    let daemon = stage.daemon();
    wait_until("the daemon has the take", || take.has_consumer());
    daemon.stop();
    assert!(!take.has_consumer());

    let stopped = take.stop();
    let timeout = stopped.wait(Duration::ZERO).unwrap_err().to_string();
    assert!(timeout.contains("run `posetape daemon`"), "{timeout}");
    stage.seal();
    assert_eq!(stopped.file(), Some(stage.out().join("take.ptape")));
    drop(stopped);
    // Windows may refuse to delete a ring while its game maps it. The next daemon does.
    stage.daemon().stop();
    assert_eq!((files_in(&stage.drops()).len(), files_in(&stage.out()).len()), (0, 1));
}

#[test]
fn a_take_that_is_dropped_without_stop_is_interrupted_with_all_its_poses() {
    let mut solo = Solo::new();
    (0..10).for_each(|frame| solo.push(frame as f64, frame, &at_x(0.0)));
    // A take can move between threads.
    std::thread::spawn(move || drop(solo.take)).join().unwrap();
    let sequence = solo.stage.seal();
    assert_eq!((sequence.report().status, sequence.report().stored), (Status::Interrupted, 10));
}
