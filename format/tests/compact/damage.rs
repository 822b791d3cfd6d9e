//! Compact files whose packed bytes are wrong, though their checksums hold.

use posetape_format::{Pose, Sequence, Space};
use twox_hash::XxHash3_64;

use crate::frozen::fixture_bytes;

#[test]
fn altered_packed_records_are_refused_or_read_but_never_panic() {
    let (mut refused, mut read) = (0, 0);
    for whole in ["lossless", "lossy"].map(fixture_bytes) {
        let word = |at: usize| u32::from_le_bytes(*whole[at..].first_chunk().unwrap());
        let starts = std::iter::successors(Some(48), |&at| Some(at + word(at + 24) as usize));
        for start in starts.take_while(|&at| &whole[at + 16..at + 20] != b"INDX") {
            let end = start + word(start + 24) as usize;
            for at in (start + 32..end).step_by(29) {
                let mut file = whole.clone();
                match at % 3 {
                    0 => file[at] ^= 1 << (at % 8),
                    1 => file[at..end].fill(0xff),
                    _ => file[at..end.min(at + 3)].fill(0),
                }
                let seed = (u64::from(word(start + 4)) << 32) ^ start as u64;
                let checksum = XxHash3_64::oneshot_with_seed(seed, &file[start + 16..end]);
                file[start + 8..start + 16].copy_from_slice(&checksum.to_le_bytes());
                let Ok(sequence) = Sequence::from_bytes(&file) else { continue };
                let is_valid = sequence.verify().is_ok();
                *(if is_valid { &mut read } else { &mut refused }) += 1;
                for subject in sequence.subjects() {
                    let sampled = subject.sample(0.2, Space::World, &mut Pose::default());
                    assert!(sampled.is_ok() || !is_valid);
                }
            }
        }
    }
    assert!(refused > 50 && read > 50, "{refused} refused, {read} read");
}
