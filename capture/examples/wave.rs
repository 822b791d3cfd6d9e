//! A whole game: an arm waves for two seconds. Run it under `posetape record`.

use posetape_capture::*;

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut pose = [Transform::IDENTITY, Transform::from_translation([0.0, 0.5, 0.0])];
    let bones = vec![Bone::new("elbow", None, pose[0]), Bone::new("hand", Some(0), pose[1])];

    let mut take = Take::open(&TakeInfo::new("wave", Convention::GLTF), &TakeOptions::default())?;
    let arm = take.add_subject(&SubjectInfo::new("arm", Skeleton::new(bones)?))?;
    for frame in 0..=120 {
        let time = frame as f64 / 60.0;
        let half_angle = 0.3 * (time * std::f64::consts::TAU).sin() as f32;
        pose[0].rotation = [0.0, 0.0, half_angle.sin(), half_angle.cos()];
        take.begin_frame(time, frame)?;
        take.push(arm, &pose, &[], None)?;
    }
    take.stop();
    Ok(())
}
