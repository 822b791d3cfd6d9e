//! Placement, root motion and axes in baked tracks.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::Quat;
use posetape_format::{
    BakeOptions, Baked, Convention, Handedness, Placement, RootMotion, Sequence, Space,
    SubjectInfo, Transform, Up,
};
use posetape_tests::chain;

use crate::{Solo, assert_near, sample};

fn placed(convention: Convention, placements: impl IntoIterator<Item = Placement>) -> Sequence {
    let mut solo = Solo::with(convention, &SubjectInfo::new("hero", chain(1)));
    for (frame, placement) in (0..).zip(placements) {
        solo.take.begin_frame(frame as f64 / 60.0, frame).unwrap();
        solo.take.push(solo.subject, &[Transform::IDENTITY], &[], Some(&placement)).unwrap();
    }
    solo.seal()
}

fn bake(sequence: &Sequence, choose: impl FnOnce(&mut BakeOptions)) -> Baked {
    let mut options = BakeOptions::default();
    choose(&mut options);
    sequence.subject(0).unwrap().bake(&options).unwrap()
}

#[test]
fn relative_root_motion_is_smooth_ten_kilometres_from_the_origin() {
    let x = |frame: u32| f64::from(frame) * 0.001;
    let sequence = placed(
        Convention::GLTF,
        (0..200).map(|frame| Placement::from_translation([1e4 + x(frame), 0.0, -1e4])),
    );
    let positions = bake(&sequence, |_| ()).bones.remove(0).positions;
    assert_eq!(positions.len(), 200);
    (0..)
        .zip(positions)
        .for_each(|(frame, position)| assert_near(position, [x(frame), 0.0, 0.0], 1e-6));
    let world = sample(&sequence, 0.5 / 60.0, Space::World).precise_translation(0).unwrap();
    assert_near(world, [10_000.000_5, 0.0, -1e4], 1e-9);
}

#[test]
fn an_unreal_mesh_at_minus_ninety_degrees_of_yaw_walks_along_its_own_y() {
    let rotation = Quat::from_rotation_z(-90f32.to_radians()).to_array();
    let mesh = |x| Placement { translation: [x, 20.0, 90.0], rotation, scale: [1.0; 3] };
    let sequence = placed(Convention::UNREAL, [mesh(500.0), mesh(600.0)]);
    for (root_motion, start, end) in [
        (RootMotion::Relative, [0.0; 3], [0.0, 100.0, 0.0]),
        (RootMotion::None, [0.0; 3], [0.0; 3]),
        (RootMotion::World, [500.0, 20.0, 90.0], [600.0, 20.0, 90.0]),
    ] {
        let root = bake(&sequence, |options| options.root_motion = root_motion).bones.remove(0);
        assert_near(root.positions[0], start, 1e-4);
        assert_near(root.positions[1], end, 1e-4);
        let turned =
            if root_motion == RootMotion::World { rotation } else { Transform::IDENTITY.rotation };
        assert_near(root.rotations[1], turned.map(f64::from), 1e-6);
    }
}

#[test]
fn axes_map_as_the_engines_own_importers_map_them() {
    let rotation = Quat::from_rotation_z(90f32.to_radians()).to_array();
    let mut solo = Solo::with(Convention::UNREAL, &SubjectInfo::new("hero", chain(1)));
    solo.push(
        0.0,
        0,
        &[Transform { translation: [100.0, 200.0, 300.0], rotation, scale: [1.0, 2.0, 3.0] }],
    );
    let (sequence, half) = (solo.seal(), FRAC_1_SQRT_2);
    let fbx = Convention::new(Up::Z, Handedness::Right, 0.01);
    for (convention, position, rotation, scale) in [
        (Convention::GLTF, [1.0, 3.0, 2.0], [0.0, -half, 0.0, half], [1.0, 3.0, 2.0]),
        (Convention::UNITY, [-1.0, 3.0, 2.0], [0.0, half, 0.0, half], [1.0, 3.0, 2.0]),
        (fbx, [100.0, -200.0, 300.0], [0.0, 0.0, -half, half], [1.0, 2.0, 3.0]),
    ] {
        let root = bake(&sequence, |options| options.convention = Some(convention)).bones.remove(0);
        assert_near(root.positions[0], position, 1e-6);
        assert_near(root.rotations[0], rotation, 1e-6);
        assert_near(root.scales[0], scale, 1e-6);
    }
}
