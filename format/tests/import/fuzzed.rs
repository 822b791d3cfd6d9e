//! What the fuzzers found.

use posetape_format::{
    Bone, Convention, RecoverOptions, Sequence, Skeleton, SubjectInfo, TakeInfo, Transform, Writer,
    recover,
};

#[test]
fn a_take_is_recovered_valid_when_a_rejection_names_a_curve_that_was_lost() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, damaged, out] = ["a", "b", "c"].map(|name| folder.path().join(name));
    let skeleton = Skeleton::new(vec![Bone::new("root", None, Transform::IDENTITY)]).unwrap();
    let mut writer = Writer::create(&whole, &TakeInfo::new("take", Convention::GLTF)).unwrap();
    writer.add_subject(&SubjectInfo::new("hero", skeleton)).unwrap();
    writer.begin_frame(0.0, 0).unwrap();
    writer.push(0, &[Transform::IDENTITY], &[], None).unwrap();
    writer.add_curve(0, "jaw").unwrap();
    writer.begin_frame(1.0, 1).unwrap();
    assert!(writer.push(0, &[Transform::IDENTITY], &[f32::NAN], None).unwrap().is_some());
    writer.finish().unwrap();

    let mut bytes = std::fs::read(whole).unwrap();
    for kind in [b"CURV", b"INDX"] {
        let at = bytes.windows(4).position(|word| word == kind).unwrap();
        bytes[at] ^= 1;
    }
    std::fs::write(&damaged, bytes).unwrap();
    recover(&damaged, &out, &RecoverOptions::default()).unwrap();
    let recovered = Sequence::open(&out).unwrap();
    recovered.verify().unwrap();
    assert_eq!(recovered.report().stored, 1);
}
