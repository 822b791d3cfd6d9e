//! The default codec keeps every bit.

use posetape_format::{Convention, Placement, Space, TakeInfo, Transform, Writer};

use crate::maths::assert_identical;
use crate::takes::{Compacted, PLAIN, Recipe, far_walk, noise};

#[test]
fn motion_over_several_chunks_keeps_every_bit() {
    for space in [Space::Local, Space::Component] {
        let source =
            Recipe { space, poses: 600, uneven: true, placement: far_walk, ..PLAIN }.take();
        let compact = Compacted::new(&source, None);
        assert_identical(&source, &compact);
        assert_eq!(compact.error_mm(), None);
        assert!(compact.has(b"PACK") && !compact.has(b"ROWS"));
    }
}

#[test]
fn every_length_of_a_short_take_works() {
    for poses in 0..6 {
        let source = Recipe { poses, ..PLAIN }.take();
        assert_identical(&source, &Compacted::new(&source, None));
        assert!(crate::maths::largest_error(&source, &Compacted::new(&source, Some(0.1))) <= 0.1);
    }
}

#[test]
fn extreme_values_keep_every_bit_and_any_bound() {
    let values =
        [0.0, -0.0, f32::MAX, f32::MIN, f32::from_bits(1), -f32::MIN_POSITIVE, 1.0, -3e-20];
    let pick = |seed: usize| values[(noise(seed) * 4.0 + 4.0) as usize];
    let mut info = PLAIN.subject();
    info.curves = vec!["wild".into(), "zeros".into()];
    let mut writer = Writer::in_memory(&TakeInfo::new("extreme", Convention::GLTF)).unwrap();
    writer.add_subject(&info).unwrap();
    for frame in 0..40 {
        let bone = |bone: usize| -> Transform {
            bytemuck::cast::<[f32; 10], _>(std::array::from_fn(|i| {
                pick(frame * 100 + bone * 10 + i)
            }))
        };
        let placement = Placement::from_translation([f64::MAX, 5e-324, f64::from(pick(frame))]);
        let number = if frame % 3 == 0 { u64::MAX } else { frame as u64 };
        writer.begin_frame(1e-300 * 4.5e7f64.powf(frame as f64), number).unwrap();
        let pose: Vec<Transform> = (0..9).map(bone).collect();
        writer.push(0, &pose, &[pick(frame + 7), values[frame % 2]], Some(&placement)).unwrap();
    }
    let source = writer.finish().unwrap();
    assert!(source.report().stored > 30);
    assert_identical(&source, &Compacted::new(&source, None));
    assert_identical(&source, &Compacted::new(&source, Some(0.1)));
}

#[test]
fn repeated_poses_cost_next_to_nothing() {
    let size = |repeats: usize| {
        let mut writer = Writer::in_memory(&TakeInfo::new("held", Convention::GLTF)).unwrap();
        writer.add_subject(&PLAIN.subject()).unwrap();
        for frame in 0..60 * repeats {
            writer.begin_frame(frame as f64 / 64.0, frame as u64).unwrap();
            writer.push(0, &PLAIN.pose((frame / repeats) as f64 / 15.0), &[], None).unwrap();
        }
        let source = writer.finish().unwrap();
        let compact = Compacted::new(&source, None);
        assert_identical(&source, &compact);
        compact.bytes.len() as f64
    };
    assert!(size(4) < size(1) * 1.25, "{} against {}", size(4), size(1));
}
