//! Reads the frozen file with nothing but `docs/file-format.md`: no rkyv, and none of the crate.

use crate::FROZEN;
use crate::golden::{STORED, row, time};

#[derive(Clone, Copy)]
pub struct File<'a>(pub &'a [u8]);

impl<'a> File<'a> {
    fn array<const N: usize>(self, at: usize) -> [u8; N] {
        self.0[at..at + N].try_into().unwrap()
    }

    pub fn u32(self, at: usize) -> usize {
        u32::from_le_bytes(self.array(at)) as usize
    }

    pub fn u64(self, at: usize) -> usize {
        u64::from_le_bytes(self.array(at)) as usize
    }

    pub fn f64(self, at: usize) -> f64 {
        f64::from_le_bytes(self.array(at))
    }

    pub fn hash(self, offset: usize, bytes: &[u8]) -> u64 {
        twox_hash::XxHash3_64::oneshot_with_seed((self.u32(24) << 32 ^ offset) as u64, bytes)
    }

    pub fn trailer(self, field: usize) -> usize {
        self.u64(self.0.len() - 48 + field)
    }

    pub fn root(self, record: usize, struct_bytes: usize) -> usize {
        record + 32 + self.u32(record + 28) - struct_bytes
    }

    pub fn bulk(self, record: usize) -> usize {
        self.root(record, 0).next_multiple_of(16)
    }

    /// Where each element of a list is.
    pub fn list(self, at: usize, element_bytes: usize) -> Vec<usize> {
        let first = at.wrapping_add_signed(i32::from_le_bytes(self.array(at)) as isize);
        (0..self.u32(at + 4)).map(|index| first + index * element_bytes).collect()
    }

    fn text(self, at: usize) -> &'a str {
        let bytes = self.list(at, 1);
        str::from_utf8(&self.0[bytes[0]..][..bytes.len()]).unwrap()
    }

    fn records(self, kind: &[u8; 4]) -> Vec<usize> {
        let next =
            |&at: &usize| Some(at + self.u32(at + 24)).filter(|&next| next < self.0.len() - 48);
        std::iter::successors(Some(48), next)
            .filter(|&at| self.0[at + 16..].starts_with(kind))
            .collect()
    }
}

/// Appends a record whose archive and bulk are already padded, and returns its offset.
pub fn record(
    bytes: &mut Vec<u8>,
    kind: &[u8; 4],
    flags: u16,
    archive_bytes: usize,
    payload: &[u8],
) -> u64 {
    let lengths = [payload.len() as u32 + 32, archive_bytes as u32].map(u32::to_le_bytes).concat();
    let checked = [&kind[..], &[1, 0], &flags.to_le_bytes(), &lengths, payload].concat();
    let (offset, checksum) = (bytes.len(), File(bytes).hash(bytes.len(), &checked));
    bytes.extend([b"\xF0REC", &bytes[24..28], &checksum.to_le_bytes(), &checked].concat());
    offset as u64
}

const FILE: File<'_> = File(FROZEN);

#[test]
fn the_framing_is_as_specified() {
    assert_eq!(
        (&FROZEN[..12], &FROZEN[24..40]),
        (&b"\x89PTAPE\r\n\x01\0\0\0"[..], &b"0123456789abcdef"[..])
    );
    assert_eq!(FILE.u64(40) as u64, twox_hash::XxHash3_64::oneshot(&FROZEN[..40]));
    let (mut rebuilt, mut kinds) = (FROZEN[..48].to_vec(), Vec::new());
    while rebuilt.len() < FROZEN.len() - 48 {
        let (at, kind) = (rebuilt.len(), FILE.array(rebuilt.len() + 16));
        let is_required = ![b"DROP", b"CKPT"].contains(&&kind);
        record(
            &mut rebuilt,
            &kind,
            is_required.into(),
            FILE.u32(at + 28),
            &FROZEN[at + 32..at + FILE.u32(at + 24)],
        );
        kinds.push(String::from_utf8(kind.to_vec()).unwrap());
    }
    assert_eq!(kinds.join(" "), "TAKE DROP SKEL SUBJ POSE EVNT CKPT CURV POSE EVNT CKPT INDX RPRT");
    let trailer = FROZEN.strip_prefix(&rebuilt[..]).expect("every record is framed by the page");
    assert_eq!(FILE.trailer(32) as u64, FILE.hash(rebuilt.len(), &trailer[..32]));
    assert_eq!((&trailer[16..32], &trailer[40..]), (&FROZEN[24..40], &b"PTAPEEND"[..]));
}

#[test]
fn the_descriptions_are_as_specified() {
    let index = FILE.root(FILE.trailer(0), 128);
    for take in [index, FILE.root(48, 88)] {
        assert_eq!([0, 8, 16].map(|at| FILE.text(take + at)), ["golden", "test", "12A"]);
        assert_eq!(
            [0, 8].map(|at| FILE.text(FILE.list(take + 24, 16)[0] + at)),
            ["level", "arena"]
        );
        assert_eq!(FILE.f64(take + 32), 0.01);
        assert_eq!(
            std::array::from_fn(|word| FILE.u32(take + 40 + 4 * word)),
            [30000, 1001, 1, 2, 3, 4, 24, 1, 3]
        );
        assert_eq!(FILE.array(take + 76), [1, 0, 1, 1, 1]);
    }
    for skeleton in [FILE.list(index + 88, 12)[0], FILE.root(FILE.records(b"SKEL")[0], 12)] {
        let bones = FILE.list(skeleton + 4, 60);
        let described: Vec<_> =
            bones.iter().map(|&bone| (FILE.text(bone), FILE.u32(bone + 16))).collect();
        assert_eq!(described, [("左手", 1), ("root", 0xFFFF_FFFF)]);
        let [rest_y, end_y] = [bones[0] + 24, FILE.list(bones[0] + 8, 12)[0] + 4]
            .map(|at| f32::from_le_bytes(FILE.array(at)));
        assert_eq!([rest_y, end_y], [5.0, 1.0]);
    }
    let subject = FILE.list(index + 96, 64)[0];
    assert_eq!(
        (FILE.text(subject + 8), FILE.text(FILE.list(subject + 16, 8)[0])),
        ("hero", "jawOpen")
    );
    assert_eq!((FROZEN[subject + 32], FILE.u32(subject + 36)), (1, 2));
    assert_eq!(
        ([40, 48, 56].map(|at| FILE.u64(subject + at)), FILE.f64(index + 120)),
        ([5, 2, 1], time(17))
    );
    assert_eq!(FILE.text(FILE.root(FILE.records(b"SUBJ")[0], 36) + 8), "hero");
    assert_eq!(FILE.text(FILE.root(FILE.records(b"CURV")[0], 16) + 8), "jawOpen");
}

#[test]
fn the_poses_are_as_specified() {
    let mut expected = STORED.into_iter();
    for (entry, poses_before) in [(0, 0), (32, 3)] {
        let entry = FILE.bulk(FILE.trailer(0)) + entry;
        let (chunk, keys) = (FILE.root(FILE.u64(entry), 20), FILE.bulk(FILE.u64(entry)));
        assert_eq!((&FILE.array(chunk), FILE.u64(entry + 8)), (b"ROWS", poses_before));
        assert_eq!(FILE.f64(entry + 16), FILE.f64(keys));
        let [poses, bones, curves] = [8, 12, 16].map(|at| FILE.u32(chunk + at));
        let counts = keys + 24 * poses;
        let runs =
            (0..FILE.u32(counts)).map(|run| [8, 12].map(|at| FILE.u32(counts + 8 * run + at)));
        let varying: Vec<usize> = runs.flat_map(|[first, length]| first..first + length).collect();
        assert_eq!(varying.len(), FILE.u32(counts + 4));
        let mut words =
            (counts + 8 + 8 * FILE.u32(counts)..).step_by(4).map(|at| FILE.u32(at) as u32);
        let mut read: Vec<u32> = words.by_ref().take(13 + 10 * bones + curves).collect();
        for (pose, frame) in (0..poses).zip(&mut expected) {
            if pose > 0 {
                varying.iter().for_each(|&word| read[word] = words.next().unwrap());
            }
            let (key, order) = (keys + 24 * pose, 2 * (frame - 10) + u64::from(frame == 12));
            assert_eq!(
                (FILE.f64(key), FILE.u64(key + 8) as u64, FILE.u64(key + 16) as u64),
                (time(frame), frame, order)
            );
            assert_eq!(read, row(frame));
        }
    }
    assert_eq!(expected.next(), None);
}

#[test]
fn the_events_and_the_report_are_as_specified() {
    let listed = FILE.list(FILE.root(FILE.trailer(0), 128) + 104, 8);
    let [early, late] = [0, 1].map(|number| FILE.root(FILE.u64(listed[number]), 48));
    assert_eq!(
        FILE.list(early, 24).iter().map(|frame| FILE.u64(frame + 8)).collect::<Vec<_>>(),
        [10, 11, 12, 13]
    );
    assert_eq!(FILE.f64(FILE.list(early + 8, 16)[0] + 8), 28_800.0);
    let marker = FILE.list(early + 16, 40)[0];
    assert_eq!([FILE.f64(marker), FILE.f64(marker + 8)], [0.25, 0.5]);
    assert_eq!(
        (FILE.text(marker + 16), FILE.text(marker + 24), FILE.u32(marker + 32)),
        ("footstep", "left", 0)
    );
    let gap = FILE.list(late + 24, 48)[0];
    assert_eq!(
        (FILE.f64(gap + 8), [16, 24, 32].map(|at| FILE.u64(gap + at)), FROZEN[gap + 44]),
        (time(15), [14, 15, 2], 0)
    );
    let rejection = FILE.list(early + 32, 32)[0];
    assert_eq!(
        (FILE.u64(rejection + 8), FILE.u32(rejection + 20), FILE.array(rejection + 24)),
        (13, 1, [0, 0])
    );
    assert_eq!(FILE.f64(FILE.list(early + 40, 16)[0]), time(12));

    let checkpoint = FILE.root(FILE.records(b"CKPT")[1], 32);
    assert_eq!(
        ([0, 8].map(|at| FILE.u64(checkpoint + at)), FILE.text(FILE.list(checkpoint + 24, 8)[0])),
        ([4096, 6], "a note")
    );
    let report = FILE.root(FILE.trailer(8), 48);
    assert_eq!(
        [FILE.u64(report), FILE.u64(report + 8), FILE.u32(report + 16), FILE.u32(report + 20)],
        [6, 1, 4, 1]
    );
    assert_eq!(FILE.f64(FILE.list(report + 24, 24)[0] + 16), 0.75);
    assert_eq!((FILE.text(FILE.list(report + 32, 8)[0]), FROZEN[report + 40]), ("a note", 1));
}
