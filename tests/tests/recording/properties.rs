//! Any take that is pushed reads back the same. Takes are random, and a failure names its seed.

use std::time::Duration;

use fastrand::Rng;
use posetape_capture::{ErrorKind, Layout, Pushed, SubjectId, Take, Transforms};
use posetape_format::{
    Bone, Convention, Marker, Placement, Pose, Rate, Sequence, Skeleton, Space, SubjectInfo,
    TakeInfo, Timecode, Transform,
};
use posetape_tests::Stage;

/// Everything about a stored pose, with each float as its bits.
#[derive(Debug, PartialEq)]
struct Bits {
    time: f64,
    frame: u64,
    after_cut: bool,
    numbers: Vec<u64>,
}

fn bits(transforms: &[Transform], curves: &[f32], placement: &Placement) -> Vec<u64> {
    let singles =
        [bytemuck::cast_slice(transforms), curves, &placement.rotation, &placement.scale].concat();
    let singles = singles.into_iter().map(|single| single.to_bits().into());
    singles.chain(placement.translation.map(f64::to_bits)).collect()
}

/// What the game knows that it did with one subject.
struct Expected {
    id: Option<SubjectId>,
    info: SubjectInfo,
    pose: Vec<Transform>,
    cut_pending: bool,
    stored: Vec<Bits>,
    dropped: u64,
    rejected_frames: Vec<u64>,
}

/// Any finite float, with the awkward ones more often.
fn number(random: &mut Rng) -> f32 {
    let any = f32::from_bits(random.u32(..));
    let choices =
        [0.0, -0.0, 1.0, f32::MAX, 1e-42, random.f32(), if any.is_finite() { any } else { -1.0 }];
    choices[random.usize(..choices.len())]
}

fn transform(random: &mut Rng) -> Transform {
    let mut transform: Transform = bytemuck::cast([(); 10].map(|()| number(random)));
    transform.rotation[random.usize(..4)] = random.f32() + 0.01;
    transform
}

fn text(random: &mut Rng) -> String {
    (0..random.usize(..12))
        .map(|_| if random.bool() { random.char(..) } else { random.alphabetic() })
        .collect()
}

fn take_info(random: &mut Rng) -> TakeInfo {
    let convention = [Convention::GLTF, Convention::UNITY, Convention::UNREAL][random.usize(..3)];
    let mut info = TakeInfo::new(text(random), convention);
    (info.source, info.slate) = (text(random), text(random));
    info.rate = Rate::new(random.u32(..3) * 30_000, 1001).ok();
    info.take_number = random.bool().then(|| random.u32(..3));
    info.timecode = info.rate.map(|rate| Timecode::new([1, 2, 3, random.u32(..30)], rate));
    info.metadata = (0..random.usize(..3)).map(|_| (text(random), text(random))).collect();
    info
}

fn subject_info(random: &mut Rng) -> SubjectInfo {
    let mut order: Vec<usize> = (0..random.usize(1..24)).collect();
    random.shuffle(&mut order);
    let mut bones = vec![Bone::new("", None, Transform::IDENTITY); order.len()];
    for (rank, &bone) in order.iter().enumerate() {
        let parent = random.choice(&order[..rank]).copied().filter(|_| random.u8(..8) > 0);
        bones[bone] = Bone::new(text(random), parent, transform(random));
    }
    let mut info = SubjectInfo::new(text(random), Skeleton::new(bones).unwrap());
    info.space = if random.bool() { Space::Local } else { Space::Component };
    info.curves = (0..random.usize(..3)).map(|_| text(random)).collect();
    info.metadata = (0..random.usize(..2)).map(|_| (text(random), text(random))).collect();
    info
}

/// A declaration may find the ring full, and nothing else may go wrong.
fn unless_full<T>(result: posetape_format::Result<T>) -> Option<T> {
    result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::RingFull, "{error}")).ok()
}

impl Expected {
    fn act(&mut self, random: &mut Rng, take: &mut Take, time: f64, frame: u64) {
        let Some(id) = self.id else { return };
        match random.u8(..150) {
            0 => self.id = take.remove_subject(id).map(|()| None).unwrap(),
            1..4 => {
                let name = text(random);
                self.info.curves.extend(unless_full(take.add_curve(id, &name)).map(|()| name));
            }
            4..10 => self.cut_pending = take.cut(id).is_ok(),
            _ => self.push(random, take, id, time, frame),
        }
    }

    fn push(&mut self, random: &mut Rng, take: &mut Take, id: SubjectId, time: f64, frame: u64) {
        // Most channels stay constant for a while, and a single number may change alone.
        let bone = random.usize(..self.pose.len());
        match random.u8(..3) {
            0 => self.pose[bone] = transform(random),
            1 => self.pose[bone].scale[1] = number(random),
            _ => {}
        }
        let mut pose = self.pose.clone();
        let is_invalid = random.u8(..40) == 0;
        if is_invalid {
            pose[bone].translation[0] = f32::NAN;
        }
        let curves: Vec<f32> = self.info.curves.iter().map(|_| number(random)).collect();
        let Transform { rotation, scale, .. } = transform(random);
        let placement = random.bool().then(|| Placement {
            translation: [random.f64() * 1e9; 3],
            rotation,
            scale,
        });
        let unreal =
            |t: &Transform| [&t.rotation[..], &t.translation, &[0.0], &t.scale, &[0.0]].concat();
        let singles: Vec<f32> = pose.iter().flat_map(unreal).collect();
        let doubles: Vec<f64> = singles.iter().copied().map(f64::from).collect();
        let transforms = match random.u8(..3) {
            0 => Transforms::from(&pose),
            1 => Transforms::strided_f32(&singles, Layout::UNREAL),
            _ => Transforms::strided_f64(&doubles, Layout::UNREAL),
        };
        match take.push(id, transforms, &curves, placement.as_ref()).unwrap() {
            Pushed::Accepted if is_invalid => self.rejected_frames.push(frame),
            Pushed::Accepted => self.stored.push(Bits {
                time,
                frame,
                after_cut: std::mem::take(&mut self.cut_pending) && !self.stored.is_empty(),
                numbers: bits(&pose, &curves, &placement.unwrap_or_default()),
            }),
            outcome => {
                assert_eq!(outcome, Pushed::Dropped);
                self.dropped += 1;
            }
        }
    }

    fn has_pushed(&self) -> bool {
        self.stored.len() + self.rejected_frames.len() > 0 || self.dropped > 0
    }
}

/// Returns how many poses were stored, dropped and rejected.
fn check(seed: u64) -> [u64; 3] {
    let (random, stage) = (&mut Rng::with_seed(seed), Stage::default());
    let info = take_info(random);
    let mut take = stage.open(&info, 64 << [10, 12, 16][random.usize(..3)]);
    let (mut subjects, mut markers, mut lost_markers) = (Vec::<Expected>::new(), Vec::new(), 0);
    let (mut daemon, mut engine_time, mut origin) = (None, random.f64() * 1e5, 0.0);
    let mut frame = random.u64(..u64::MAX / 2);
    for _ in 0..random.usize(..400) {
        // Daemons come and go, so the take is resumed from its partial.
        if random.u8(..50) == 0 {
            daemon = if daemon.is_some() { None } else { Some(stage.daemon()) };
        }
        if subjects.is_empty() || random.u8(..30) == 0 {
            let info =
                random.choice(&subjects).map(|twin| twin.info.clone()).filter(|_| random.bool());
            let info = info.unwrap_or_else(|| subject_info(random));
            subjects.extend(unless_full(take.add_subject(&info)).map(|id| Expected {
                id: Some(id),
                pose: info.skeleton.bones().iter().map(|bone| bone.rest).collect(),
                info,
                cut_pending: false,
                stored: Vec::new(),
                dropped: 0,
                rejected_frames: Vec::new(),
            }));
        }
        (engine_time, frame) = (engine_time + 1e-4 + random.f64() / 20.0, frame + random.u64(1..3));
        if !subjects.iter().any(Expected::has_pushed) {
            origin = engine_time;
        }
        take.begin_frame(engine_time, frame).unwrap();
        subjects
            .iter_mut()
            .for_each(|subject| subject.act(random, &mut take, engine_time - origin, frame));
        if random.u8(..10) == 0 {
            let owner = random.choice(&subjects).and_then(|subject| subject.id);
            let mut marker = Marker::new(text(random), engine_time - origin);
            (marker.subject, marker.duration, marker.text) =
                (owner.map(SubjectId::index), random.f64(), text(random));
            match take.marker(owner, &marker.name, marker.duration, &marker.text).unwrap() {
                Pushed::Accepted => markers.push(marker),
                _ => lost_markers += 1,
            }
        }
    }
    let _daemon = daemon.unwrap_or_else(|| stage.daemon());
    let sequence = Sequence::open(take.stop().wait(Duration::from_secs(120)).unwrap()).unwrap();

    sequence.verify().unwrap();
    let (events, report) = (sequence.events().unwrap(), sequence.report());
    assert_eq!(
        (sequence.info(), &events.markers, report.lost_markers),
        (&info, &markers, lost_markers)
    );
    assert_eq!(sequence.subjects().len(), subjects.len());
    let mut pose = Pose::default();
    for (subject, expected) in sequence.subjects().zip(&subjects) {
        assert_eq!(subject.info(), &expected.info);
        assert_eq!(
            (subject.stored(), subject.dropped()),
            (expected.stored.len() as u64, expected.dropped)
        );
        for (number, expected) in (0..).zip(&expected.stored) {
            subject.read(number, subject.info().space, &mut pose).unwrap();
            let numbers = bits(pose.transforms(), pose.curves(), &pose.placement());
            assert_eq!(
                &Bits {
                    time: pose.time(),
                    frame: pose.frame(),
                    after_cut: pose.after_cut(),
                    numbers
                },
                expected
            );
        }
        let rejections =
            events.rejections.iter().filter(|rejection| rejection.subject == subject.index());
        assert_eq!(
            rejections.map(|rejection| rejection.frame).collect::<Vec<_>>(),
            expected.rejected_frames
        );
        let gaps = events.gaps.iter().filter(|gap| gap.subject == subject.index());
        assert_eq!(gaps.map(|gap| gap.poses).sum::<u64>(), expected.dropped);
    }
    [report.stored, report.dropped, report.rejected]
}

/// `POSETAPE_TEST_SEEDS` raises the number of takes.
#[test]
fn any_take_that_is_pushed_reads_back_the_same() {
    let seeds = std::env::var("POSETAPE_TEST_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    let mut totals = [0; 3];
    for seed in 0..seeds {
        println!("seed {seed}");
        totals.iter_mut().zip(check(seed)).for_each(|(total, poses)| *total += poses);
    }
    assert!(totals.iter().all(|&poses| poses > 100), "the takes hit every outcome: {totals:?}");
}
