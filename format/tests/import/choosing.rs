//! Choosing the reader and the clip.

use crate::bvh::ARM;
use crate::support::*;

#[test]
fn content_outranks_the_extension() {
    for name in ["arm.txt", "arm", "arm.fbx", "arm.ptape", "arm.BVH"] {
        let sequence = read(name, ARM);
        assert_eq!((&*sequence.info().name, &*sequence.info().source), ("arm", "BVH"));
    }
}

#[test]
fn what_is_no_animation_is_refused_for_what_it_is() {
    assert_refused("a.bvh", "", &["is empty"]);
    assert_refused("a.bvh", "\u{feff}\r\n", &["is empty"]);
    assert_refused("a.png", b"\x89PNG\r\n", &["no format that posetape reads", "BVH"]);
    assert_refused("a.fbx", "version https://git-lfs.github.com/spec/v1\n", &["git lfs pull"]);
    assert_refused("a.bvh", b"\x1f\x8b\x08", &["unpack"]);
    assert_refused("a.bvh", "<html>", &["line 1", "`<html>`", "HIERARCHY"]);
    assert_refused("a.ptape", "garbage", &["posetape recover"]);
}

#[test]
fn a_clip_that_is_not_there_is_an_error_that_lists_the_clips() {
    for there in ["0", "arm"] {
        read_as("arm.bvh", ARM, &clip(there)).unwrap();
    }
    for missing in ["1", "Run"] {
        let message = read_as("arm.bvh", ARM, &clip(missing)).unwrap_err().to_string();
        assert!(message.contains(missing) && message.contains("0 \"arm\""), "{message}");
    }
}
