use base64::prelude::{BASE64_STANDARD, Engine as _};
use glam::{Mat4, Vec3, Vec4};
use posetape_format::{
    Bone, Convention, Engine, Marker, RootMotion, Skeleton, SubjectInfo, TakeInfo, Timecode,
    Transform, Writer,
};
use serde_json::{Value, json};

use crate::glb::{Glb, list};
use crate::support::*;

#[test]
fn an_unreal_take_arrives_in_metres_with_its_two_bones_and_no_extra_root() {
    let glb = Glb::new(&write(&unreal_walk(), "glb", |_| ()).bytes);
    assert_eq!(glb.joint_names(0), ["root", "pelvis"]);
    assert_eq!(glb.json["scenes"][0]["nodes"], json!([glb.node("root"), glb.node("hero_proxy")]));
    assert_eq!(glb.json["nodes"][glb.node("hero_proxy")]["skin"], 0);
    assert_near(&glb.position("root", 0.0), &[0.0; 3]);
    assert_near(&glb.position("pelvis", 1.0), &[0.0, 0.9, 1.0]);
    for node in 0..2 {
        assert!(glb.track(node, "scale").unwrap().1.iter().all(|scale| (scale - 1.0).abs() < 1e-6));
    }
}

#[test]
fn root_motion_can_be_the_worlds_or_none() {
    for (root_motion, end) in [(RootMotion::World, 6.0), (RootMotion::None, 0.0)] {
        let written = write(&unreal_walk(), "glb", |o| o.root_motion = Some(root_motion));
        assert_near(&Glb::new(&written.bytes).position("root", 1.0), &[end, 0.0, 0.0]);
    }
}

#[test]
fn quaternions_of_opposite_sign_become_neighbours() {
    let flipped = |t: Transform| Transform { rotation: t.rotation.map(|part| -3.0 * part), ..t };
    let poses = [turned(Vec3::Y, 10.0), flipped(turned(Vec3::Y, 20.0)), turned(Vec3::Y, 30.0)];
    let (_, values) =
        Glb::new(&write(&prop(30, &poses), "glb", |_| ()).bytes).track(0, "rotation").unwrap();
    let keys: Vec<_> = values.chunks(4).map(Vec4::from_slice).collect();
    assert_eq!(keys.len(), 3);
    assert!(keys.windows(2).all(|pair| pair[0].dot(pair[1]) > 0.99 && pair[1].is_normalized()));
}

#[test]
fn a_one_frame_spike_survives_and_a_lower_rate_reports_losing_it() {
    let written = write(&spike(), "glb", |_| ());
    assert_near(
        &Glb::new(&written.bytes).position("root", 31.0 / 60.0),
        &[31.0 / 60.0 + 0.05, 0.0, 0.0],
    );
    assert_eq!(written.notes, [""; 0]);
    for extension in ["glb", "bvh", "npz", "ptape"] {
        let written = write(&spike(), extension, |options| options.rate = fps(30));
        written.assert_note(&["30 fps", "error", "50.00 mm", "\"root\" at 0.517 s"]);
        assert_eq!(write(&spike(), extension, |options| options.rate = fps(120)).notes, [""; 0]);
    }
}

#[test]
fn no_time_lies_between_the_two_places_of_a_cut() {
    for (rate, jump) in [(None, 31.0 / 60.0), (fps(24), 13.0 / 24.0), (fps(120), 31.0 / 60.0)] {
        let written = write(&teleport(), "glb", |options| options.rate = rate);
        assert_eq!(written.notes, [""; 0]);
        let glb = Glb::new(&written.bytes);
        let cut = glb.json["animations"][0]["extras"]["posetape"]["subjects"][0]["cuts"][0]
            .as_f64()
            .unwrap();
        assert!(cut <= jump && jump - cut < 1e-7);
        assert_eq!(glb.position("root", jump as f32 - 0.004)[0], 0.0);
        assert_eq!(glb.position("root", (cut as f32).next_down())[0], 0.0);
        assert_eq!(glb.position("root", cut as f32)[0], 50.0);
    }
}

#[test]
fn for_unreal_keys_fall_at_30_fps_and_the_last_is_rounded_down() {
    for keys in [3, 5, 15, 23] {
        let take = prop(60, &vec![at(0.0, 0.0, 0.0); keys]);
        let glb = Glb::new(&write(&take, "glb", |o| o.engine = Some(Engine::Unreal)).bytes);
        let (times, _) = glb.track(0, "translation").unwrap();
        assert_eq!(times.len(), keys / 2 + 1);
        assert!(f64::from(times[keys / 2]) <= (keys / 2) as f64 / 30.0);
    }
}

#[test]
fn uneven_times_are_kept_until_f32_cannot_tell_them_apart() {
    let mut writer = Writer::in_memory(&TakeInfo::new("late", Convention::GLTF)).unwrap();
    writer.add_subject(&chain("prop", &["root"])).unwrap();
    for (key, time) in [0.0, 0.016, 0.25, 40_000.0, 40_000.001].into_iter().enumerate() {
        writer.begin_frame(time, 0).unwrap();
        push(&mut writer, 0, &[at(key as f32, 0.0, 0.0)]);
    }
    let written = write(&writer.finish().unwrap(), "glb", |_| ());
    let (times, values) = Glb::new(&written.bytes).track(0, "translation").unwrap();
    assert_eq!((times, values[9]), (vec![0.0, 0.016, 0.25, 40_000.0], 4.0));
    written.assert_note(&["left out 1 key"]);
}

#[test]
fn curves_are_named_morph_targets_and_markers_and_metadata_are_extras() {
    let mut info = TakeInfo::new("talk", Convention::GLTF);
    info.timecode = Some(Timecode::new([1, 0, 0, 0], fps(30).unwrap()));
    info.metadata.insert("level".into(), "docks".into());
    let mut writer = Writer::in_memory(&info).unwrap();
    let mut face = chain("face", &["head"]);
    face.curves.push("blink".into());
    writer.add_subject(&face).unwrap();
    for (second, curves) in [&[0.1][..], &[0.2], &[0.3, 1.0], &[0.4, 0.5]].into_iter().enumerate() {
        if second == 2 {
            writer.add_curve(0, "jawOpen").unwrap();
        }
        writer.begin_frame(second as f64, 0).unwrap();
        writer.push(0, &[at(0.0, 0.0, 0.0)], curves, None).unwrap();
    }
    writer.add_marker(Marker::new("early", 0.5)).unwrap();
    writer.add_marker(Marker::new("\"word\"", 3.5)).unwrap();

    let glb = Glb::new(&write(&writer.finish().unwrap(), "glb", |o| o.from = Some(1.0)).bytes);
    assert_eq!(glb.json["meshes"][0]["extras"]["targetNames"], json!(["blink", "jawOpen"]));
    assert_eq!(
        glb.track(glb.node("face_proxy"), "weights").unwrap().1,
        [0.2, 0.0, 0.3, 1.0, 0.4, 0.5]
    );
    let extras = &glb.json["animations"][0]["extras"]["posetape"];
    assert_eq!(
        extras["markers"],
        json!([{"name": "\"word\"", "time": 2.5, "duration": 0.0, "text": ""}])
    );
    assert_eq!(extras["metadata"], json!({"level": "docks"}));
    assert_eq!(extras["timecode"]["fields"], json!([1, 0, 1, 0]));
}

#[test]
fn names_are_kept_exactly_and_a_new_one_is_unique_and_reported() {
    let names = ["Model:Hips", "Bip01 L Thigh", "hand.L", "左腕", "tip", "tip", "tip_2", "TIP", ""];
    let take = record(Convention::GLTF, &[chain("hero", &names)], (30, 1), |writer, _| {
        push(writer, 0, &[at(0.0, 1.0, 0.0); 9]);
    });
    let written = write(&take, "glb", |_| ());
    let glb = Glb::new(&written.bytes);
    assert_eq!(glb.joint_names(0), [&names[..5], &["tip_3", "tip_2", "TIP", "bone"]].concat());
    written.assert_note(&["renamed", "\"tip\" to \"tip_3\"", "\"\" to \"bone\""]);
    write(&take, "glb", |o| o.engine = Some(Engine::Godot)).assert_note(&["to \"Model_Hips\""]);
    write(&take, "glb", |o| o.engine = Some(Engine::Unreal)).assert_note(&["\"TIP\" to \"TIP_4\""]);
}

#[test]
fn several_roots_share_one_node_and_zero_scale_leaves_the_bind_pose_invertible() {
    let flat = Transform { scale: [0.0, -1.0, 2.0], ..at(1.0, 0.0, 0.0) };
    let bones = vec![
        Bone::new("tip", Some(2), at(0.0, 1.0, 0.0)),
        Bone::new("a", None, flat),
        Bone::new("b", None, flat),
    ];
    let pair = SubjectInfo::new("pair", Skeleton::new(bones).unwrap());
    let take = record(Convention::GLTF, &[pair], (30, 1), |w, _| {
        push(w, 0, &[at(3.0, 1.0, 1.0), flat, flat])
    });
    let written = write(&take, "glb", |_| ());
    written.assert_note(&["2 root bones"]);
    let glb = Glb::new(&written.bytes);
    assert_eq!(glb.json["nodes"][glb.node("pair_roots")]["children"], json!([1, 2]));
    assert_near(&glb.position("tip", 0.0), &[1.0, -1.0, 2.0]);
    let inverses = glb.floats(&glb.json["skins"][0]["inverseBindMatrices"]);
    assert_near(
        &Mat4::from_cols_slice(&inverses).transform_point3(Vec3::new(1.0, -1.0, 0.0)).to_array(),
        &[0.0; 3],
    );
}

#[test]
fn a_subject_holds_its_pose_before_it_joins_and_after_it_leaves() {
    let written = write(&visit(), "glb", |_| ());
    written.assert_note(&["bridge", "\"host\""]);
    written.assert_note(&["holds", "\"guest\""]);
    written.assert_note(&["left out", "\"ghost\""]);
    let glb = Glb::new(&written.bytes);
    assert_eq!(list(&glb.json["skins"]).len(), 2);
    let guest = glb.json["skins"][1]["joints"][0].as_u64().unwrap() as usize;
    let xs = [0.0, 0.3, 0.7, 2.0].map(|time| glb.world(guest, time).w_axis.x);
    assert_near(&xs, &[5.0, 5.0, 7.0, 10.0]);
    assert_near(&glb.position("root", 0.3), &[3.0, 0.0, 0.0]);
}

#[test]
fn the_text_form_embeds_the_same_buffer() {
    let glb = Glb::new(&write(&unreal_walk(), "glb", |_| ()).bytes);
    let mut json: Value =
        serde_json::from_slice(&write(&unreal_walk(), "GLTF", |_| ()).bytes).unwrap();
    let uri = json["buffers"][0].as_object_mut().unwrap().remove("uri").unwrap();
    let (_, encoded) = uri.as_str().unwrap().split_once(";base64,").unwrap();
    assert_eq!((json, BASE64_STANDARD.decode(encoded).unwrap()), (glb.json, glb.buffer));
}
