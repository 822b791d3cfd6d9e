//! What is not a pose survives, and every reader takes a compact file.

use std::path::Path;

use posetape_format::internal::{
    Declaration, Journal, PLACEMENT_WORDS, Partial, Stamp, TakeId, encode_skeleton, encode_subject,
    placement_words,
};
use posetape_format::{
    BakeOptions, CompactOptions, Convention, ErrorKind, GapCause, IfExists, Marker, Pose,
    RecoverOptions, Sequence, Space, Status, TakeInfo, Writer, compact, recover,
};

use crate::maths::{assert_identical, largest_error};
use crate::takes::{Compacted, PLAIN, Recipe, far_walk, noise};

/// Three subjects with a gap, a rejection, a cut, a late curve, a marker, a break and a note.
pub fn eventful(frames: u64) -> Sequence {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("eventful.ptape");
    let file = std::fs::File::create(&path).unwrap();
    let info = TakeInfo::new("eventful", Convention::UNREAL);
    let mut journal = Journal::create(&file, Path::new(""), TakeId([7; 16]), &info, None).unwrap();
    let scale = |bone: usize, time: f64| [if bone == 3 { 1.0 + time } else { 1.0 }; 3];
    let recipes = [Space::Local, Space::Component, Space::Local].map(|space| Recipe {
        space,
        scale,
        convention: info.convention,
        ..PLAIN
    });
    let skeleton = encode_skeleton(0, &recipes[0].subject().skeleton).unwrap();
    journal.declare(&Declaration::Skeleton(skeleton)).unwrap();
    for (id, recipe) in (0..).zip(recipes) {
        journal
            .declare(&Declaration::Subject(encode_subject(id, 0, &recipe.subject()).unwrap()))
            .unwrap();
    }
    journal.add_clock_offset(0.0, 28_800.0).unwrap();
    for tick in 0..frames {
        let (time, frame) =
            ((tick as f64 + 0.2 + 0.2 * noise(tick as usize)) / 60.0, 100 + tick * 9 / 8);
        journal.add_frame(time, frame, tick == 9).unwrap();
        if tick == 5 {
            journal.declare(&Declaration::Curve { subject: 0, name: "jawOpen".into() }).unwrap();
        }
        for (subject, recipe) in recipes.iter().enumerate().take(2) {
            if (subject, tick) == (1, 7) {
                journal.add_gap(1, 1, [time; 2], [frame; 2], GapCause::RingFull).unwrap();
                continue;
            }
            let mut pose = recipe.pose(time + if tick >= 12 { 5.0 } else { 0.0 });
            pose[2].scale[1] = if (subject, tick) == (0, 3) { f32::NAN } else { pose[2].scale[1] };
            let curves = journal.shape(subject).unwrap().curves;
            let fill = |row: &mut [u32]| {
                row.fill((0.3 * (tick / 4) as f32).to_bits());
                row[..PLACEMENT_WORDS].copy_from_slice(&placement_words(&far_walk(time)));
                row[PLACEMENT_WORDS..][..90].copy_from_slice(bytemuck::cast_slice(&pose));
                Ok(())
            };
            journal
                .add_pose(subject, Stamp { time, frame, after_cut: tick == 12 }, curves, fill)
                .unwrap();
        }
    }
    journal.add_marker(Marker::new("step", 0.1)).unwrap();
    journal.add_note("a sync failed".into());
    journal.set_lost_markers(2);
    journal.seal(Status::Interrupted).unwrap();
    Sequence::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn times_curves_events_status_and_notes_survive_both_codecs() {
    let source = eventful(40);
    let events = source.events().unwrap();
    let counts =
        [events.gaps.len(), events.rejections.len(), events.cuts.len(), events.markers.len()];
    assert_eq!(counts, [1, 1, 2, 1]);
    assert_identical(&source, &Compacted::new(&source, None));
    assert!(largest_error(&source, &Compacted::new(&source, Some(0.1))) <= 0.1);
}

#[test]
fn sampling_and_baking_a_lossless_file_give_the_same_results_from_any_thread() {
    let source = eventful(300);
    let compact = Compacted::new(&source, None);
    let compare = |index: usize| {
        let [from, to] = [&source, &*compact].map(|sequence| sequence.subject(index).unwrap());
        assert_eq!(
            from.bake(&BakeOptions::default()).unwrap(),
            to.bake(&BakeOptions::default()).unwrap()
        );
        let (mut a, mut b) = (Pose::default(), Pose::default());
        for time in (0..1000).map(|step| f64::from(step * 7 % 1000) / 190.0) {
            let presence = from.sample(time, Space::Local, &mut a).unwrap();
            assert_eq!(presence, to.sample(time, Space::Local, &mut b).unwrap());
            assert_eq!((a.transforms(), a.curves()), (b.transforms(), b.curves()));
        }
    };
    std::thread::scope(|scope| {
        for index in [0, 0, 1] {
            scope.spawn(move || compare(index));
        }
    });
}

#[test]
fn a_damaged_chunk_is_an_error_and_recovering_keeps_the_rest_and_the_bound() {
    let compact = Compacted::new(&Recipe { poses: 600, ..PLAIN }.take(), Some(0.1));
    let mut bytes = compact.bytes.clone();
    let first_chunk = bytes.windows(4).position(|name| name == b"GRID").unwrap();
    bytes[first_chunk + 200] ^= 1;
    let damaged = Sequence::from_bytes(&bytes).unwrap();
    let sampled = damaged.subject(0).unwrap().sample(0.1, Space::Local, &mut Pose::default());
    assert_eq!(sampled.unwrap_err().kind(), ErrorKind::Damaged);

    let [input, output] = ["in", "out"].map(|name| compact.folder.path().join(name));
    let refusal = posetape_format::compact(&damaged, &output, &CompactOptions::default(), |_| ());
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Damaged);
    std::fs::write(&input, bytes).unwrap();
    let report = recover(&input, &output, &RecoverOptions::default()).unwrap().report;
    assert_eq!((report.stored, report.dropped), (400, 200));
    let recovered = Sequence::open(&output).unwrap();
    recovered.verify().unwrap();
    assert_eq!(recovered.error_mm(), Some(0.1));
    let [from, to] = [&*compact, &recovered].map(|sequence| sequence.subject(0).unwrap());
    assert_eq!(from.info(), to.info());
    let (mut a, mut b) = (Pose::default(), Pose::default());
    from.read(200, Space::Local, &mut a).and(to.read(0, Space::Local, &mut b)).unwrap();
    assert_eq!(a.transforms(), b.transforms());
}

#[test]
fn a_compact_file_without_its_index_can_be_sealed_again() {
    let source = eventful(20);
    let compact = Compacted::new(&source, None);
    let index = compact.bytes.windows(4).position(|name| name == b"INDX").unwrap();
    let file = std::fs::File::create(compact.folder.path().join("cut")).unwrap();
    std::io::Write::write_all(&mut &file, &compact.bytes[..index]).unwrap();
    let partial = Partial::read(&compact.bytes[..index]).unwrap();
    Journal::resume(&file, Path::new(""), partial).unwrap().seal(Status::Interrupted).unwrap();
    assert_identical(&source, &Sequence::open(compact.folder.path().join("cut")).unwrap());
}

#[test]
fn a_long_take_keeps_a_spare_copy_of_its_skeleton() {
    let mut writer = Writer::in_memory(&TakeInfo::new("long", Convention::GLTF)).unwrap();
    writer.add_subject(&PLAIN.subject()).unwrap();
    let pose = PLAIN.pose(0.0);
    for frame in 0..10_000 {
        writer.begin_frame(frame as f64 / 60.0, frame).unwrap();
        writer.push(0, &pose, &[], None).unwrap();
    }
    let source = writer.finish().unwrap();
    let compact = Compacted::new(&source, None);
    assert_eq!(compact.bytes.windows(6).filter(|name| name == b"bone_7").count(), 2);
    assert_identical(&source, &compact);
}

#[test]
fn an_existing_file_is_replaced_only_when_asked_and_progress_reaches_the_end() {
    let (source, first) = (PLAIN.take(), Compacted::new(&eventful(8), None));
    let path = first.folder.path().join("taken");
    std::fs::copy(&first.path, &path).unwrap();
    let mut options = CompactOptions::default();
    assert!(compact(&source, &path, &options, |_| ()).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), first.bytes);
    options.if_exists = IfExists::Replace;
    let mut parts = Vec::new();
    compact(&source, &path, &options, |part| parts.push(part)).unwrap();
    assert!(parts.is_sorted() && parts.last() == Some(&1.0));
    assert_identical(&source, &Sequence::open(&path).unwrap());
}

#[test]
fn one_subject_can_be_kept_with_its_own_events() {
    let (source, folder) = (eventful(20), tempfile::tempdir().unwrap());
    let (path, mut options) = (folder.path().join("one.ptape"), CompactOptions::default());
    options.subject = Some(1);
    compact(&source, &path, &options, |_| ()).unwrap();
    let one = Sequence::open(&path).unwrap();
    one.verify().unwrap();
    let (events, subject) = (one.events().unwrap(), one.subject(0).unwrap());
    assert_eq!(
        (one.subjects().len(), subject.info().space, subject.stored()),
        (1, Space::Component, 19)
    );
    assert_eq!(
        [events.gaps.len(), events.rejections.len(), events.cuts.len(), events.markers.len()],
        [1, 0, 1, 1]
    );
}

#[test]
fn recovering_says_so_when_the_error_bound_was_lost() {
    let mut compact = Compacted::new(&PLAIN.take(), Some(0.1));
    let bound = compact.bytes.windows(4).position(|name| name == b"LOSS").unwrap();
    compact.bytes[bound + 16] ^= 1;
    let [input, output] = ["in", "out"].map(|name| compact.folder.path().join(name));
    std::fs::write(&input, &compact.bytes).unwrap();
    let notes = recover(&input, &output, &RecoverOptions::default()).unwrap().report.notes;
    assert!(notes.iter().any(|note| note.contains("not exact")), "{notes:?}");
}
