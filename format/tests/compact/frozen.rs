//! Files that were written once, and that every later reader must decode to the same bits.
//!
//! `compact-source.ptape` is `container::eventful(24)`. The other two are what `compact` made of it.

use posetape_format::internal::placement_words;
use posetape_format::{Pose, Sequence};

use crate::maths::{assert_identical, largest_error};

pub fn fixture_bytes(name: &str) -> Vec<u8> {
    let folder = env!("CARGO_MANIFEST_DIR");
    std::fs::read(format!("{folder}/tests/fixtures/compact-{name}.ptape")).unwrap()
}

fn fixture(name: &str) -> Sequence {
    let sequence = Sequence::from_bytes(&fixture_bytes(name)).unwrap();
    sequence.verify().unwrap();
    sequence
}

#[test]
fn the_frozen_lossless_file_decodes_to_its_source() {
    assert_identical(&fixture("source"), &fixture("lossless"));
}

#[test]
fn the_frozen_lossy_file_is_within_its_bound_and_decodes_to_the_same_bits_everywhere() {
    let lossy = fixture("lossy");
    assert_eq!(lossy.error_mm(), Some(0.1));
    assert!(largest_error(&fixture("source"), &lossy) <= 0.1);
    let (mut words, mut pose) = (Vec::<u32>::new(), Pose::default());
    for subject in lossy.subjects() {
        for number in 0..subject.stored() {
            subject.read(number, subject.info().space, &mut pose).unwrap();
            words.extend(placement_words(&pose.placement()));
            words.extend(bytemuck::cast_slice::<_, u32>(pose.transforms()));
            words.extend(pose.curves().iter().map(|value| value.to_bits()));
        }
    }
    // FNV-1a over the words that a second decoder, written from the specification, gives.
    let mix = |hash: u64, word: u32| (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
    assert_eq!(words.into_iter().fold(0xcbf2_9ce4_8422_2325, mix), 0x37a0_534d_d555_cacb);
}
