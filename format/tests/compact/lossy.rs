//! The lossy codec keeps its bound.

use posetape_format::{CompactOptions, Convention, ErrorKind, Placement, Space, compact};

use crate::maths::{assert_identical, largest_error};
use crate::takes::{Compacted, PLAIN, Recipe, far_walk};

/// Checks the bound in both spaces under both rules, and that it bought a smaller file.
fn assert_bound_holds(recipe: Recipe) {
    for convention in [Convention::GLTF, Convention::UNREAL] {
        for space in [Space::Local, Space::Component] {
            let source = Recipe { convention, space, ..recipe }.take();
            let compact = Compacted::new(&source, Some(0.1));
            let error = largest_error(&source, &compact);
            let sizes = [compact.bytes.len(), Compacted::new(&source, None).bytes.len()];
            let case = format!("{:?} in {space:?}: {error} mm, {sizes:?}", convention.composition);
            println!("{case}");
            assert!(error > 0.01 && error <= 0.1 && sizes[0] < sizes[1], "{case}");
            assert_eq!(compact.error_mm(), Some(0.1));
        }
    }
}

#[test]
fn the_bound_holds_for_plain_motion() {
    assert_bound_holds(PLAIN);
}

#[test]
fn the_bound_holds_far_from_the_origin_with_uneven_frames() {
    assert_bound_holds(Recipe { uneven: true, placement: far_walk, ..PLAIN });
}

#[test]
fn the_bound_holds_under_changing_uneven_scale() {
    let scale = |bone: usize, time: f64| match bone {
        4 => [2.0, 0.5, 1.0],
        1 => [1.0 + 0.3 * (4.0 * time).sin(), 1.0, 1.0 - 0.2 * time],
        3 => [1.0 + time; 3],
        _ => [1.0; 3],
    };
    assert_bound_holds(Recipe { scale, ..PLAIN });
}

#[test]
fn the_bound_holds_under_zero_and_negative_scale() {
    let scale = |bone: usize, time: f64| match bone {
        2 => [-1.0, 1.0, 1.0],
        3 if time > 0.5 => [0.0; 3],
        0 if time < 0.3 => [1.0, 0.0, 1.0],
        _ => [1.0; 3],
    };
    assert_bound_holds(Recipe { scale, ..PLAIN });
}

#[test]
fn the_bound_holds_under_a_tiny_or_huge_root() {
    assert_bound_holds(Recipe {
        scale: |bone, _| [if bone == 4 { 0.01 } else { 1.0 }; 3],
        ..PLAIN
    });
    assert_bound_holds(Recipe {
        scale: |bone, _| [if bone == 4 { 10.0 } else { 1.0 }; 3],
        ..PLAIN
    });
}

#[test]
fn the_bound_holds_under_an_unevenly_scaled_placement() {
    let placement =
        |time: f64| Placement { scale: [3.0, -1.0, 0.5 + time as f32], ..far_walk(time) };
    assert_bound_holds(Recipe { placement, ..PLAIN });
}

#[test]
fn a_wider_bound_gives_a_smaller_file_and_one_too_fine_gives_the_exact_poses() {
    let source = Recipe { space: Space::Component, ..PLAIN }.take();
    let sizes = [0.001, 0.1, 10.0].map(|bound| {
        let compact = Compacted::new(&source, Some(bound));
        assert!(largest_error(&source, &compact) <= bound);
        compact.bytes.len()
    });
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2], "{sizes:?}");
    assert!(largest_error(&source, &Compacted::new(&source, Some(1e6))) <= 1e6);
    assert_identical(&source, &Compacted::new(&source, Some(1e-12)));
}

#[test]
fn component_space_and_uneven_frames_cost_little_more() {
    let scale = |bone: usize, time: f64| [if bone == 3 { 1.2 + 0.2 * time.sin() } else { 1.0 }; 3];
    let plain = Recipe { poses: 500, scale, convention: Convention::UNREAL, ..PLAIN };
    let size = |recipe: Recipe| Compacted::new(&recipe.take(), Some(0.1)).bytes.len();
    let (local, component) = (size(plain), size(Recipe { space: Space::Component, ..plain }));
    assert!(component * 10 < local * 11, "{component} against {local}");
    // Exact uneven times take about 7 bytes, once for the take's clock and once for the subject.
    let uneven = size(Recipe { space: Space::Component, uneven: true, ..plain }) - 500 * 14;
    assert!(uneven * 10 < local * 13, "{uneven} against {local}");
}

#[test]
fn compacting_again_records_the_total_bound() {
    let source = PLAIN.take();
    let once = Compacted::new(&source, Some(0.25));
    let twice = Compacted::new(&once, Some(0.5));
    assert_eq!(twice.error_mm(), Some(0.75));
    assert!(largest_error(&source, &twice) <= 0.75);

    let kept = Compacted::new(&once, None);
    assert_eq!((kept.error_mm(), kept.bytes.len()), (Some(0.25), once.bytes.len()));
    assert_identical(&once, &kept);
}

#[test]
fn what_is_no_bound_is_refused_and_leaves_no_file() {
    let (source, folder) = (PLAIN.take(), tempfile::tempdir().unwrap());
    for error in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let mut options = CompactOptions::default();
        options.error_mm = Some(error);
        let result = compact(&source, folder.path().join("out.ptape"), &options, |_| ());
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Invalid);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
