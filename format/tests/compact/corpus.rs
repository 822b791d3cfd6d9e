//! Sizes of whole files against the peers' figures, and the bound on real motion.

use std::path::PathBuf;

use posetape_format::{ImportOptions, Sequence, import};

use crate::clips::CLIPS;
use crate::maths::{assert_identical, largest_error};
use crate::takes::Compacted;

fn folder() -> PathBuf {
    PathBuf::from(std::env::var_os("POSETAPE_CORPUS").expect("set POSETAPE_CORPUS")).join("bvh")
}

fn clip(name: &str, unit: f64) -> Sequence {
    let mut options = ImportOptions::default();
    options.metres_per_unit = Some(unit);
    import(folder().join(format!("{name}.bvh")), &options).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn lossless_corpus_clips_are_smaller_than_zstd_makes_them() {
    for (name, unit, _, zstd) in CLIPS {
        let source = clip(name, unit);
        let compact = Compacted::new(&source, None);
        assert_identical(&source, &compact);
        assert!(compact.bytes.len() as f64 <= zstd, "{name}: {}", compact.bytes.len());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn lossy_corpus_clips_keep_the_bound_in_far_less_than_acl_takes() {
    let ratios = CLIPS.map(|(name, unit, acl, _)| {
        let source = clip(name, unit);
        let compact = Compacted::new(&source, Some(0.1));
        let error = largest_error(&source, &compact);
        println!("{name}: {} bytes, {error} mm", compact.bytes.len());
        assert!(error <= 0.1, "{name}: {error} mm");
        compact.bytes.len() as f64 / acl
    });
    assert!(ratios.iter().all(|&ratio| ratio <= 0.85), "{ratios:?}");
    assert!(ratios.iter().product::<f64>().powf(0.2) <= 0.6, "{ratios:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn the_other_corpus_clips_keep_their_bits_and_the_bound() {
    for name in [
        "fairmotion_sinusoidal",
        "makehuman_benchmark",
        "makehuman_face_poseunits",
        "mova_walk_6ch",
    ] {
        let source = clip(name, 0.01);
        assert_identical(&source, &Compacted::new(&source, None));
        assert!(largest_error(&source, &Compacted::new(&source, Some(1.0))) <= 1.0, "{name}");
    }
}
