//! Divides a take into compact chunks, and makes each one.

use std::ops::Range;

use super::drift::{Bound, is_within};
use super::rows::Rows;
use super::{lossy, tracks};
use crate::codec::poses::{MOST_WORDS, decode};
use crate::file::chunk::{Chunk, ChunkHeader, Codec, LoadedChunk, PoseKey};
use crate::file::framing::Record;
use crate::file::row::RowShape;
use crate::read::cache::CROWD_BYTES;
use crate::{Error, Result, Subject};

/// Longer chunks are a little smaller, and slower to seek in.
const USUAL_POSES: usize = 256;
const FEWEST_POSES: usize = 32;
/// The parts of the bound that the lossy encoder aims at, until one holds when decoded.
const AIMS: [f64; 6] = [0.99, 0.9, 0.7, 0.4, 0.15, 0.03];
/// Leaves room for a caller's own rounding.
const CHECKED: f64 = 0.995;

pub(super) enum Job<'a> {
    /// Encode these stored poses, which have one shape.
    Encode(Subject<'a>, RowShape, Range<u64>),
    /// Keep a chunk that is compact already. Packing what a lossy one decodes to would enlarge it.
    Keep(Record<'a>),
}

pub(super) struct Encoded {
    pub(super) header: ChunkHeader,
    pub(super) keys: Vec<PoseKey>,
    pub(super) bulk: Vec<u8>,
}

/// Every chunk to make, each subject's in order.
pub(super) fn plan<'a>(subjects: &[Subject<'a>], is_lossy: bool) -> Result<Vec<Job<'a>>> {
    // A reader's cache must hold a chunk of each subject that plays.
    let crowd_poses =
        (CROWD_BYTES * 7 / 8 / busiest_frame_bytes(subjects).max(1)).max(FEWEST_POSES);
    let mut stretches = Vec::new();
    for &subject in subjects {
        for entry in subject.entries() {
            let record = subject.sequence().chunk_record(entry)?;
            let ChunkHeader { codec, shape, poses, .. } = ChunkHeader::read(record)?;
            let end = entry.first_pose + poses as u64;
            match stretches.last_mut() {
                _ if codec != Codec::Rows && !is_lossy => stretches.push(Job::Keep(record)),
                Some(Job::Encode(_, same, poses)) if entry.first_pose > 0 && *same == shape => {
                    poses.end = end;
                }
                _ => stretches.push(Job::Encode(subject, shape, entry.first_pose..end)),
            }
        }
    }
    let mut jobs = Vec::new();
    for stretch in stretches {
        let Job::Encode(subject, shape, poses) = stretch else {
            jobs.push(stretch);
            continue;
        };
        let most = USUAL_POSES.min(crowd_poses).min(MOST_WORDS / shape.words()) as u64;
        let length = (poses.end - poses.start).div_ceil((poses.end - poses.start).div_ceil(most));
        let starts = poses.clone().step_by(length as usize);
        jobs.extend(starts.map(|at| Job::Encode(subject, shape, at..poses.end.min(at + length))));
    }
    Ok(jobs)
}

/// The bytes of one pose of every subject, at the time when that is most.
fn busiest_frame_bytes(subjects: &[Subject<'_>]) -> usize {
    let mut changes = Vec::new();
    for (info, [birth, death]) in subjects.iter().filter_map(|s| Some((s.info(), s.life()?))) {
        let shape = RowShape { bones: info.skeleton.bones().len(), curves: info.curves.len() };
        let bytes = (shape.words() * 4 + size_of::<PoseKey>()) as isize;
        changes.extend([(birth, bytes), (death.next_up(), -bytes)]);
    }
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let totals = changes.into_iter().scan(0, |total, (_, change)| {
        *total += change;
        Some(*total)
    });
    totals.max().unwrap_or(0) as usize
}

impl Job<'_> {
    pub(super) fn run(&self, bound: Option<Bound>) -> Result<Encoded> {
        match self {
            Self::Encode(subject, shape, poses) => {
                encode(subject, Rows::read(subject, *shape, poses.clone())?, bound)
            }
            Self::Keep(record) => Ok(Encoded {
                header: ChunkHeader::read(*record)?,
                keys: LoadedChunk::read(*record)?.view().keys.to_vec(),
                bulk: record.bulk().to_vec(),
            }),
        }
    }
}

fn encode(subject: &Subject<'_>, rows: Rows, bound: Option<Bound>) -> Result<Encoded> {
    let (info, shape) = (subject.info(), rows.shape);
    let bytes_of = bytemuck::cast_slice::<PoseKey, u8>;
    let checked = |codec: Codec, bulk: Vec<u8>, holds: &dyn Fn(Chunk<'_>) -> bool| {
        let header = ChunkHeader { codec, subject: subject.index(), shape, poses: rows.keys.len() };
        let decoded = decode(header, &bulk).ok()?;
        let keys = decoded.view().keys;
        let same_keys = bytes_of(keys) == bytes_of(&rows.keys);
        (same_keys && holds(decoded.view())).then(|| Encoded { header, keys: keys.to_vec(), bulk })
    };
    let is_exact_from = |decoded: Chunk<'_>, first: usize| {
        let mut row = vec![0; shape.words()];
        rows.poses().all(|pose| {
            decoded.read_row(pose, &mut row);
            row[first..] == rows.row(pose)[first..]
        })
    };
    let lossy = bound.and_then(|bound| {
        let part = |part: f64| Bound { distance: bound.distance * part, ..bound };
        AIMS.into_iter().find_map(|aim| {
            checked(Codec::Grid, lossy::quantize(&rows, info, part(aim)), &|decoded| {
                is_exact_from(decoded, shape.words() - shape.curves)
                    && is_within(part(CHECKED), info, &rows, decoded)
            })
        })
    });
    let exact = || checked(Codec::Pack, tracks::pack(&rows), &|decoded| is_exact_from(decoded, 0));
    lossy.or_else(exact).ok_or_else(|| {
        let (frame, name) = (rows.keys[0].frame, &info.name);
        Error::invalid(format!(
            "the poses of {name:?} from frame {frame} do not decode as they were; this is a bug in posetape, so keep the file as it is"
        ))
    })
}
