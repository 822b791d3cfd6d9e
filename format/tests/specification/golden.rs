//! The take in the frozen fixture, which has every kind of record and event.

use std::path::Path;

use posetape_format::internal::{
    Declaration, Journal, Stamp, TakeId, encode_skeleton, encode_subject, placement_words,
};
use posetape_format::{
    Bone, Channel, Convention, Defect, GapCause, Marker, Placement, Pose, Rate, Sequence, Skeleton,
    Space, Status, SubjectInfo, TakeInfo, Timecode, Transform,
};

use crate::FROZEN;

/// Frame 13 is rejected, and 14 and 15 are dropped.
pub const STORED: [u64; 5] = [10, 11, 12, 16, 17];

fn info() -> TakeInfo {
    let mut info = TakeInfo::new("golden", Convention::UNREAL);
    (info.source, info.slate, info.take_number) = ("test".into(), "12A".into(), Some(3));
    info.rate = Rate::new(30000, 1001).ok();
    info.timecode = Some(Timecode::new([1, 2, 3, 4], Rate::new(24, 1).unwrap()));
    info.metadata.insert("level".into(), "arena".into());
    info
}

pub fn skeleton() -> Skeleton {
    let mut hand = Bone::new("左手", Some(1), Transform::from_translation([0.0, 5.0, 0.0]));
    hand.end_sites.push([0.0, 1.0, 0.0]);
    Skeleton::new(vec![hand, Bone::new("root", None, Transform::IDENTITY)]).unwrap()
}

pub fn time(frame: u64) -> f64 {
    (frame - 10) as f64 / 4.0
}

fn transforms(frame: u64) -> [Transform; 2] {
    let x = if frame == 13 { f32::NAN } else { frame as f32 };
    let hand = Transform {
        translation: [1.0, 2.0, 3.0],
        rotation: [0.0, 0.0, frame as f32, -1.0],
        scale: [2.0, 0.0, -1.0],
    };
    [hand, Transform::from_translation([x, 0.0, 0.0])]
}

fn placement(frame: u64) -> Placement {
    Placement::from_translation([1e6 + frame as f64 / 1000.0, 0.0, 0.0])
}

fn curves(frame: u64) -> Vec<f32> {
    if frame < 16 { vec![] } else { vec![frame as f32 / 32.0] }
}

pub fn row(frame: u64) -> Vec<u32> {
    let (transforms, curves) = (transforms(frame), curves(frame));
    [
        &placement_words(&placement(frame))[..],
        bytemuck::cast_slice(&transforms),
        bytemuck::cast_slice(&curves),
    ]
    .concat()
}

fn marker() -> Marker {
    let mut marker = Marker::new("footstep", 0.25);
    (marker.subject, marker.duration, marker.text) = (Some(0), 0.5, "left".into());
    marker
}

fn write() -> posetape_format::Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let id = TakeId(*b"0123456789abcdef");
    let mut journal =
        Journal::create(file.as_file(), Path::new(""), id, &info(), Some(b"drops/a.ring"))?;
    let mut hero = SubjectInfo::new("hero", skeleton());
    hero.space = Space::Component;
    journal.declare(&Declaration::Skeleton(encode_skeleton(0, &hero.skeleton)?))?;
    journal.declare(&Declaration::Subject(encode_subject(0, 0, &hero)?))?;
    journal.add_clock_offset(0.0, 28_800.0)?;
    journal.add_marker(marker())?;
    for frame in [10, 11, 12, 13, 16, 17] {
        if frame == 16 {
            journal.checkpoint(4096)?;
            journal.add_gap(0, 2, [14, 15].map(time), [14, 15], GapCause::RingFull)?;
            journal.declare(&Declaration::Curve { subject: 0, name: "jawOpen".into() })?;
        }
        journal.add_frame(time(frame), frame, false)?;
        let stamp = Stamp { time: time(frame), frame, after_cut: frame == 12 };
        journal.add_pose(0, stamp, curves(frame).len(), |out| {
            out.copy_from_slice(&row(frame));
            Ok(())
        })?;
    }
    journal.set_lost_markers(6);
    journal.add_note("a note".into());
    journal.seal(Status::Interrupted)?;
    Ok(std::fs::read(file.path()).unwrap())
}

/// A change in rkyv's layout shows here. If the writer is meant to change, add a fixture and keep this one.
#[test]
fn the_writer_makes_the_golden_bytes() {
    let written = write().unwrap();
    assert!(written == FROZEN);
}

#[test]
fn the_frozen_version_1_file_opens_whole() {
    let sequence = Sequence::from_bytes(FROZEN).unwrap();
    sequence.verify().unwrap();
    let (subject, report, events) =
        (sequence.subject(0).unwrap(), sequence.report(), sequence.events().unwrap());
    assert_eq!((sequence.info(), &subject.info().skeleton), (&info(), &skeleton()));
    assert_eq!(subject.info().curves, ["jawOpen"]);
    assert_eq!([report.stored, report.dropped, report.rejected, report.lost_markers], [5, 2, 1, 6]);
    assert_eq!(
        (report.status, &report.notes[..]),
        (Status::Interrupted, &["a note".to_owned()][..])
    );
    assert_eq!((report.measured_rate, report.hitches[0].frame), (Rate::new(4, 1).ok(), 16));
    assert_eq!(
        (&events.markers[..], events.gaps[0].frames, events.cuts[0].time),
        (&[marker()][..], [14, 15], 0.5)
    );
    assert_eq!(
        (events.rejections[0].channel, events.rejections[0].defect),
        (Channel::Bone(1), Defect::NotANumber)
    );
    let mut pose = Pose::default();
    for (number, frame) in (0..).zip(STORED) {
        subject.read(number, Space::Component, &mut pose).unwrap();
        assert_eq!(
            (pose.time(), pose.frame(), pose.placement()),
            (time(frame), frame, placement(frame))
        );
        assert_eq!(
            (pose.transforms(), pose.curves()),
            (&transforms(frame)[..], &curves(frame)[..])
        );
    }
}
