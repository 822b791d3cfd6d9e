//! Comparing two sequences in world space, whatever their axes, units and rates.

mod pairing;
mod side;

use self::pairing::Pair;
use self::side::Side;
use crate::motion::joint::degrees_between;
use crate::{Placement, Result, RootMotion, Sequence};

/// A rotation counts as the distance that it moves a point this many millimetres from the bone.
const SHELL: f64 = 30.0;
/// Two cuts this many seconds apart are one cut, which a new rate has moved.
const SAME_CUT: f64 = 0.1;

/// Choices for [`diff`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DiffOptions {
    /// What becomes of both sides' placements. `None` is world, or relative where one side starts
    /// unplaced and that fits it better, as a take's default export does.
    pub root_motion: Option<RootMotion>,
    /// For each side, the index of the only subject to compare.
    pub subjects: [Option<usize>; 2],
}

/// The largest difference of one kind, and where it is.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Worst {
    /// How large it is.
    pub size: f64,
    /// The subject's name in the first sequence.
    pub subject: String,
    /// The bone's name in the first sequence.
    pub bone: String,
    /// The time in the first sequence.
    pub time: f64,
}

/// What [`diff`] found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The largest distance between two matched bones.
    pub millimetres: Worst,
    /// The largest angle between two matched bones.
    pub degrees: Worst,
    /// How many bones matched. There is at least one.
    pub bones: usize,
    /// What did not match, and what was assumed: one sentence each.
    pub notes: Vec<String>,
}

impl Difference {
    /// Whether no bone is further off than `millimetres`, nor turned so far that a point 3 cm from it is.
    pub fn is_within(&self, millimetres: f64) -> bool {
        let chord = 2.0 * SHELL * (self.degrees.size.to_radians() / 2.0).sin();
        self.millimetres.size <= millimetres && chord <= millimetres
    }
}

/// Compares the bones that `a` and `b` share by name, at every key of either. Fails if they share none.
///
/// Each side's time counts from its first pose, and a subject holds its pose outside its life.
/// `progress` is called now and then with the part that is done.
pub fn diff(
    a: &Sequence,
    b: &Sequence,
    options: &DiffOptions,
    mut progress: impl FnMut(f64),
) -> Result<Difference> {
    let mut found = Difference::default();
    let pairs = pairing::pair([a, b], options.subjects, &mut found.notes)?;
    let span = |side: usize| {
        let lives = pairs.iter().filter_map(|pair| pair.subjects[side].life());
        lives.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).unwrap_or_default()
    };
    let spans = [span(0), span(1)];
    let cuts = [a.events()?.cuts, b.events()?.cuts];

    // Below any difference, so that the first bone is named even if there is none.
    (found.millimetres.size, found.degrees.size) = (-1.0, -1.0);
    let mut walk = Walk { found, ..Walk::default() };
    for (done, pair) in pairs.iter().enumerate() {
        let side = |n: usize| Side::new(pair.subjects[n], spans[n][0], &cuts[n]);
        let mut sides = [side(0)?, side(1)?];
        let root_motion = match options.root_motion {
            Some(root_motion) => root_motion,
            None => walk.better_root_motion(pair, &mut sides)?,
        };
        walk.compare(pair, &mut sides, root_motion, &mut |part| {
            progress((done as f64 + part) / pairs.len() as f64);
        })?;
    }
    Ok(walk.finish(spans.map(|[first, last]| last - first)))
}

#[derive(Default)]
struct Walk {
    found: Difference,
    /// The largest distance at the times where both sides have a key.
    on_shared_keys: f64,
    is_relative: bool,
}

impl Walk {
    fn better_root_motion(
        &mut self,
        pair: &Pair<'_>,
        sides: &mut [Side<'_>; 2],
    ) -> Result<RootMotion> {
        if sides.iter().filter(|side| side.start == Placement::IDENTITY).count() != 1 {
            return Ok(RootMotion::World);
        }
        let mut miss = |root_motion| -> Result<f64> {
            sides.iter_mut().try_for_each(|side| side.load(0.0, root_motion))?;
            Ok(misses(pair, sides).map(|(_, mm, degrees)| mm + SHELL * degrees.to_radians()).sum())
        };
        let is_relative = miss(RootMotion::Relative)? < miss(RootMotion::World)?;
        self.is_relative |= is_relative;
        Ok(if is_relative { RootMotion::Relative } else { RootMotion::World })
    }

    fn compare(
        &mut self,
        pair: &Pair<'_>,
        sides: &mut [Side<'_>; 2],
        root_motion: RootMotion,
        progress: &mut dyn FnMut(f64),
    ) -> Result<()> {
        self.found.bones += pair.bones.len();
        let keys = [sides[0].key_times()?, sides[1].key_times()?];
        let mut next = [0, 0];
        for step in 0_u64.. {
            let key = |side: usize, ahead| *keys[side].get(next[side] + ahead).unwrap_or(&f64::MAX);
            let (a, b) = (key(0, 0), key(1, 0));
            let (time, apart) = (a.min(b), (a - b).abs());
            if time == f64::MAX {
                break;
            }
            // Other formats round their times, so keys that close are compared with each other.
            let is_shared = apart <= rounding(time)
                && apart <= (key(0, 1) - b).abs().min((key(1, 1) - a).abs());
            next = [(0, a), (1, b)].map(|(n, own)| next[n] + usize::from(is_shared || own == time));
            if step % 1024 == 0 {
                progress(next[0] as f64 / keys[0].len() as f64);
            }
            if !is_shared && step > 0 && is_at_cut(sides, time) {
                continue;
            }
            for (side, own) in sides.iter_mut().zip([a, b]) {
                side.load(if is_shared { own } else { time }, root_motion)?;
            }
            let info = pair.subjects[0].info();
            for (bone, millimetres, degrees) in misses(pair, sides) {
                let Difference { millimetres: distance, degrees: angle, .. } = &mut self.found;
                for (worst, size) in [(distance, millimetres), (angle, degrees)] {
                    if size > worst.size {
                        (worst.size, worst.time) = (size, sides[0].origin + time);
                        worst.subject.clone_from(&info.name);
                        worst.bone.clone_from(&info.skeleton.bones()[bone].name);
                    }
                }
                if is_shared {
                    self.on_shared_keys = self.on_shared_keys.max(millimetres);
                }
            }
        }
        Ok(())
    }

    fn finish(self, [a, b]: [f64; 2]) -> Difference {
        let Self { mut found, on_shared_keys, is_relative } = self;
        if is_relative {
            let note = "root motion is compared relative to the start, since one file holds it so; --root world compares places";
            found.notes.push(note.into());
        }
        if (a - b).abs() > 0.001 {
            found.notes.push(format!(
                "the first lasts {a:.3} s and the second {b:.3} s; the shorter holds its last pose"
            ));
        }
        if found.millimetres.size > 2.0 * on_shared_keys + 0.01 {
            found.notes.push(format!(
                "the keys fall at different times; where both have one, the largest distance is {on_shared_keys:.4} mm"
            ));
        }
        found
    }
}

/// How far a trip through `f32` can move `time`.
fn rounding(time: f64) -> f64 {
    1e-6 + 2.5 * time * f64::from(f32::EPSILON)
}

/// Whether the sides may disagree at `time` only in which side of a cut they are on.
fn is_at_cut(sides: &[Side<'_>; 2], time: f64) -> bool {
    let [a, b] = sides.each_ref().map(|side| side.nearest_cut(time));
    let is_moved = (a - b).abs() <= SAME_CUT && (a.min(b)..=a.max(b)).contains(&time);
    is_moved || (a - time).abs().min((b - time).abs()) <= rounding(time)
}

/// Each matched bone of the first side, with its distance and angle from its partner as last loaded.
fn misses(pair: &Pair<'_>, [a, b]: &[Side<'_>; 2]) -> impl Iterator<Item = (usize, f64, f64)> {
    pair.bones.iter().map(|&[bone, partner]| {
        let ((here, facing), (there, other_facing)) = (a.world[bone], b.world[partner]);
        // What overflowed is as far off as can be.
        let millimetres = (here.distance(there) * 1000.0).min(f64::INFINITY);
        (bone, millimetres, degrees_between(facing, other_facing).min(180.0))
    })
}
