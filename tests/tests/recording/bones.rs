//! Skeletons, spaces, and the numbers in a pose.

use glam::{Mat4, Quat, Vec3};
use posetape_capture::{Layout, Pushed, Refused, Transforms};
use posetape_format::{
    BakeOptions, Bone, Channel, Convention, Defect, Placement, Pose, Presence, Skeleton, Space,
    SubjectInfo, Transform,
};
use posetape_tests::chain;

use crate::{Solo, assert_near, at_x, sample, stored};

fn trs(translation: [f32; 3], rotation: Quat, scale: [f32; 3]) -> Transform {
    Transform { translation, rotation: rotation.to_array(), scale }
}

fn quarter_turn() -> Quat {
    Quat::from_rotation_z(90f32.to_radians())
}

#[test]
fn too_few_transforms_are_refused_with_both_numbers_and_never_stored() {
    let mut solo = Solo::with(Convention::UNREAL, &SubjectInfo::new("hero", chain(161)));
    solo.take.begin_frame(0.0, 0).unwrap();
    for pushed in [89, 0] {
        let refusal = solo
            .take
            .push(solo.subject, &vec![Transform::IDENTITY; pushed], &[], None)
            .unwrap_err();
        assert_eq!(refusal, Refused::TooFewBones { declared: 161, pushed });
        assert!(
            refusal.to_string().contains(&format!("declares 161 bones, but the pose has {pushed}"))
        );
    }
    let report = solo.seal().report().clone();
    assert_eq!([report.stored, report.dropped, report.rejected], [0; 3]);
}

#[test]
fn virtual_bones_after_the_real_ones_are_cut_off_and_doubles_round_once() {
    let mut solo = Solo::with(Convention::UNREAL, &SubjectInfo::new("hero", chain(89)));
    let third = |bone: usize| bone as f64 / 3.0;
    let unreal =
        |bone| [0.1, 0.2, 0.3, 0.9, third(bone), 2.0, 3.0, f64::NAN, 4.0, 5.0, 6.0, f64::NAN];
    let doubles: Vec<f64> = (0..161).flat_map(unreal).collect();
    solo.take.begin_frame(0.0, 0).unwrap();
    let pose = Transforms::strided_f64(&doubles, Layout::UNREAL);
    assert_eq!(solo.take.push(solo.subject, pose, &[], None), Ok(Pushed::Accepted));
    let expected = |bone| Transform {
        translation: [third(bone) as f32, 2.0, 3.0],
        rotation: [0.1, 0.2, 0.3, 0.9],
        scale: [4.0, 5.0, 6.0],
    };
    assert_eq!(
        stored(&solo.seal(), Space::Local)[0].transforms(),
        (0..89).map(expected).collect::<Vec<_>>()
    );
}

#[test]
fn a_layout_that_does_not_fit_its_stride_is_refused() {
    assert!(Layout::new(10, 0, 3, 7).is_ok());
    assert!(Layout::new(10, 0, 3, 8).unwrap_err().to_string().contains("scale"));
    assert!(Layout::new(0, 0, 0, 0).is_err());
    assert!(Layout::new(12, usize::MAX, 0, 8).is_err());
}

#[test]
fn bones_listed_children_first_give_the_same_world_poses_as_matrices_do() {
    let locals = [
        trs([1.0, 0.0, 0.0], quarter_turn(), [2.0, 0.5, -1.0]),
        trs([0.0, 2.0, 0.0], Quat::from_rotation_x(0.7), [1.0; 3]),
        trs([0.5, 0.0, 3.0], Quat::from_rotation_y(-0.4), [1.0, 3.0, 1.0]),
    ];
    let mut matrix = Mat4::IDENTITY;
    let expected = locals.map(|local| {
        let rotation = Quat::from_array(local.rotation);
        matrix *= Mat4::from_scale_rotation_translation(
            local.scale.into(),
            rotation,
            local.translation.into(),
        );
        matrix.transform_point3(Vec3::ZERO).as_dvec3().to_array()
    });
    for order in [[0, 1, 2], [2, 1, 0]] {
        let index_of = |bone: usize| order.iter().position(|&listed| listed == bone);
        let bone = |bone: usize| {
            Bone::new(bone.to_string(), bone.checked_sub(1).and_then(index_of), locals[bone])
        };
        let skeleton = Skeleton::new(order.map(bone).to_vec()).unwrap();
        let mut solo = Solo::with(Convention::GLTF, &SubjectInfo::new("arm", skeleton));
        solo.push(0.0, 0, &order.map(|bone| locals[bone]));
        let world = sample(&solo.seal(), 0.0, Space::World);
        for (transform, bone) in world.transforms().iter().zip(order) {
            assert_near(transform.translation, expected[bone], 1e-5);
        }
    }
}

#[test]
fn a_parent_cycle_is_refused_by_name_and_two_roots_are_accepted() {
    let skeleton = |parents: [Option<usize>; 3]| {
        let bone = |(name, parent)| Bone::new(name, parent, Transform::IDENTITY);
        Skeleton::new(["tail", "hip", "knee"].into_iter().zip(parents).map(bone).collect())
    };
    let cycle = skeleton([Some(1), Some(2), Some(1)]).unwrap_err().to_string();
    assert!(cycle.contains("\"hip\"") && cycle.contains("own ancestor"), "{cycle}");
    assert!(skeleton([None, Some(3), None]).unwrap_err().to_string().contains("\"hip\""));

    let mut solo = Solo::with(
        Convention::GLTF,
        &SubjectInfo::new("pair", skeleton([None, None, Some(1)]).unwrap()),
    );
    solo.push(0.0, 0, &[at_x(1.0), at_x(10.0), at_x(100.0)].concat());
    let world = sample(&solo.seal(), 0.0, Space::World);
    assert_eq!(world.transforms(), [at_x(1.0), at_x(10.0), at_x(110.0)].concat());
}

#[test]
fn unreals_rule_multiplies_scales_by_axis_and_never_shears() {
    let locals = [
        trs([0.0; 3], Quat::IDENTITY, [2.0, 1.0, 1.0]),
        trs([1.0, 0.0, 0.0], quarter_turn(), [1.0; 3]),
        trs([1.0, 0.0, 0.0], Quat::IDENTITY, [1.0; 3]),
    ];
    for (convention, tip) in
        [(Convention::UNREAL, [2.0, 2.0, 0.0]), (Convention::GLTF, [2.0, 1.0, 0.0])]
    {
        let mut solo = Solo::with(convention, &SubjectInfo::new("arm", chain(3)));
        solo.push(0.0, 0, &locals);
        assert_near(
            sample(&solo.seal(), 0.0, Space::Component).transforms()[2].translation,
            tip,
            1e-6,
        );
    }
}

#[test]
fn component_space_poses_are_kept_as_pushed_and_blend_in_local_space() {
    let mut arm = SubjectInfo::new("arm", chain(2));
    arm.space = Space::Component;
    let mut solo = Solo::with(Convention::UNREAL, &arm);
    let raised =
        [trs([0.0; 3], quarter_turn(), [1.0; 3]), trs([0.0, 1.0, 0.0], quarter_turn(), [1.0; 3])];
    solo.push(0.0, 0, &[Transform::IDENTITY, at_x(1.0)[0]]);
    solo.push(1.0, 1, &raised);
    let sequence = solo.seal();
    assert_eq!(stored(&sequence, Space::Component)[1].transforms(), raised);
    assert_near(
        stored(&sequence, Space::Local)[1].transforms()[1].translation,
        [1.0, 0.0, 0.0],
        1e-6,
    );
    // The hand swings along the arc at an even pace. Blending in component space would cut the corner.
    let (sin, cos) = 22.5f64.to_radians().sin_cos();
    assert_near(
        sample(&sequence, 0.25, Space::Component).transforms()[1].translation,
        [cos, sin, 0.0],
        1e-6,
    );
}

#[test]
fn uneven_zero_and_negative_scales_are_kept() {
    let scales = [[2.0, 0.5, 1.0], [0.0; 3], [-1.0; 3]];
    for space in [Space::Local, Space::Component] {
        let mut subject = SubjectInfo::new("prop", chain(2));
        subject.space = space;
        let mut solo = Solo::with(Convention::GLTF, &subject);
        for (frame, scale) in (0..).zip(scales) {
            solo.push(frame as f64, frame, &[trs([1.0; 3], Quat::IDENTITY, scale); 2]);
        }
        let sequence = solo.seal();
        let read = stored(&sequence, space);
        assert_eq!(read.iter().map(|pose| pose.transforms()[1].scale).collect::<Vec<_>>(), scales);
        assert_eq!(
            sequence.subject(0).unwrap().bake(&BakeOptions::default()).unwrap().bones[0].scales,
            scales
        );
        for quarter in 0..=8 {
            let pose = sample(&sequence, f64::from(quarter) / 4.0, Space::World);
            assert!(
                bytemuck::cast_slice::<_, f32>(pose.transforms())
                    .iter()
                    .all(|value| value.is_finite())
            );
        }
    }
}

#[test]
fn a_quaternion_and_its_negation_are_stored_as_pushed_with_no_motion_between() {
    let mut solo = Solo::new();
    solo.push(0.0, 0, &[Transform::IDENTITY]);
    solo.push(1.0, 1, &[trs([0.0; 3], -Quat::IDENTITY, [1.0; 3])]);
    let sequence = solo.seal();
    assert_eq!(stored(&sequence, Space::Local)[1].transforms()[0].rotation, [0.0, 0.0, 0.0, -1.0]);
    for time in [0.25, 0.5, 0.75] {
        assert_eq!(sample(&sequence, time, Space::Local).transforms(), [Transform::IDENTITY]);
    }
}

#[test]
fn a_curve_added_in_mid_take_is_kept_and_absent_before() {
    let mut solo = Solo::new();
    solo.push(0.0, 0, &at_x(0.0));
    solo.take.add_curve(solo.subject, "jawOpen").unwrap();
    for (frame, value) in [(1, 0.0), (2, 1.0), (3, 0.0)] {
        solo.take.begin_frame(frame as f64, frame).unwrap();
        let without = solo.take.push(solo.subject, &at_x(0.0), &[], None);
        assert_eq!(without, Err(Refused::WrongCurveCount { declared: 1, pushed: 0 }));
        solo.take.push(solo.subject, &at_x(0.0), &[value], None).unwrap();
    }
    let sequence = solo.seal();
    let curves = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0]
        .map(|time| sample(&sequence, time, Space::Local).curves().to_vec());
    assert_eq!(curves, [vec![], vec![], vec![0.0], vec![0.5], vec![1.0], vec![0.0]]);
    let track =
        sequence.subject(0).unwrap().bake(&BakeOptions::default()).unwrap().curves.remove(0);
    assert_eq!(
        (track.name.as_str(), track.first_key, track.values),
        ("jawOpen", 1, vec![0.0, 0.0, 1.0, 0.0])
    );
}

#[test]
fn an_invalid_pose_is_rejected_with_its_bone_and_frame_and_the_take_goes_on() {
    let mut subject = SubjectInfo::new("hero", chain(3));
    subject.curves.push("blink".into());
    let mut solo = Solo::with(Convention::GLTF, &subject);
    for frame in 0..7 {
        let (mut pose, mut curve, mut placement) =
            ([Transform::IDENTITY; 3], 0.0, Placement::IDENTITY);
        match frame {
            1 => pose[2].translation[1] = f32::NAN,
            2 => pose[1].scale[0] = f32::NEG_INFINITY,
            3 => pose[0].rotation = [0.0, -0.0, 0.0, 0.0],
            4 => curve = f32::NAN,
            5 => placement.translation[2] = f64::INFINITY,
            _ => {}
        }
        if frame == 2 {
            solo.take.cut(solo.subject).unwrap();
        }
        solo.take.begin_frame(frame as f64, 100 + frame).unwrap();
        solo.take.push(solo.subject, &pose, &[curve], Some(&placement)).unwrap();
    }
    let sequence = solo.seal();
    let events = sequence.events().unwrap();
    let found: Vec<_> = events.rejections.iter().map(|r| (r.frame, r.channel, r.defect)).collect();
    let expected = [
        (101, Channel::Bone(2), Defect::NotANumber),
        (102, Channel::Bone(1), Defect::Infinite),
        (103, Channel::Bone(0), Defect::ZeroQuaternion),
        (104, Channel::Curve(0), Defect::NotANumber),
        (105, Channel::Placement, Defect::Infinite),
    ];
    assert_eq!(found, expected);
    assert_eq!([sequence.report().stored, sequence.report().rejected], [2, 5]);
    assert_eq!(events.cuts[0].time, 6.0, "a rejected pose hands its cut on");
    let presence = sequence.subject(0).unwrap().sample(3.0, Space::Local, &mut Pose::default());
    assert_eq!(presence.unwrap(), Presence::InGap);
}
