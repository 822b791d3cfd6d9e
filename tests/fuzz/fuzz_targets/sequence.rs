//! The input is a list of edits to a valid sequence. Checksums are then put right, or no edit would
//! get past them.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use posetape_format::internal::{Backing, Partial, salvage};
use posetape_format::{
    Bone, Convention, Marker, Placement, Sequence, Skeleton, Space, SubjectInfo, TakeInfo,
    Transform, Writer,
};
use twox_hash::XxHash3_64;

const HEADER: usize = 48;
const TRAILER: usize = 48;
const RECORD_FRAME: usize = 32;

const LOSSLESS: &[u8] = include_bytes!("../../../format/tests/fixtures/compact-lossless.ptape");
const LOSSY: &[u8] = include_bytes!("../../../format/tests/fixtures/compact-lossy.ptape");

static VALID: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let path = std::env::temp_dir().join(format!("posetape-fuzz-{}.ptape", std::process::id()));
    write_take(&path).expect("the take is written");
    let mut file = std::fs::read(&path).expect("the take is read");
    std::fs::remove_file(&path).expect("the take is removed");
    // With a random id, a finding would not repeat.
    let trailer = file.len() - TRAILER;
    file[24..40].fill(7);
    file[trailer + 16..][..16].fill(7);
    repair(&mut file);
    Sequence::from_bytes(&file).and_then(|take| take.verify()).expect("`repair` is right");
    file
});

/// Two subjects, with a late curve, a cut, a rejected pose and a marker.
fn write_take(path: &Path) -> posetape_format::Result<Sequence> {
    let bone = |name, parent| Bone::new(name, parent, Transform::IDENTITY);
    let mut info =
        SubjectInfo::new("a", Skeleton::new(vec![bone("tip", Some(1)), bone("root", None)])?);
    let mut writer = Writer::create(path, &TakeInfo::new("take", Convention::UNREAL))?;
    writer.add_subject(&info)?;
    info.space = Space::Component;
    writer.add_subject(&info)?;
    for frame in 0..6 {
        let x = if frame == 4 { f32::NAN } else { frame as f32 };
        let pose = [Transform::from_translation([x, 1.0, 0.0]), Transform::IDENTITY];
        if frame == 2 {
            writer.add_curve(0, "jaw")?;
            writer.cut(1)?;
        }
        writer.begin_frame(frame as f64 / 30.0, frame)?;
        writer.push(0, &pose, &[x][..usize::from(frame >= 2)], None)?;
        writer.push(1, &pose, &[], Some(&Placement::from_translation([frame as f64; 3])))?;
    }
    writer.add_marker(Marker::new("step", 0.1))?;
    writer.add_note("note");
    writer.finish()
}

/// Gives the header, the trailer and each record that can be found the checksum of what it holds.
fn repair(file: &mut [u8]) {
    let word = |file: &[u8], at: usize| u32::from_le_bytes(*file[at..].first_chunk().unwrap());
    let key = word(file, 24);
    let checksum = |at: usize, bytes: &[u8]| {
        XxHash3_64::oneshot_with_seed((u64::from(key) << 32) ^ at as u64, bytes).to_le_bytes()
    };
    let sum = XxHash3_64::oneshot(&file[..HEADER - 8]);
    file[HEADER - 8..HEADER].copy_from_slice(&sum.to_le_bytes());
    let trailer = file.len() - TRAILER;
    for at in (HEADER..trailer).step_by(16).rev() {
        let end = at + word(file, at + 24) as usize;
        if file[at..].starts_with(b"\xF0REC") && (at + RECORD_FRAME..=file.len()).contains(&end) {
            let sum = checksum(at, &file[at + 16..end]);
            file[at + 4..at + 8].copy_from_slice(&key.to_le_bytes());
            file[at + 8..at + 16].copy_from_slice(&sum);
        }
    }
    let sum = checksum(trailer, &file[trailer..][..32]);
    file[trailer + 32..][..8].copy_from_slice(&sum);
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    // Bytes after the last whole edit choose the codec.
    let (edits, rest) = edits.as_chunks();
    let mut file = match rest.len() {
        1 => LOSSLESS.to_vec(),
        2 => LOSSY.to_vec(),
        _ => VALID.clone(),
    };
    let mut damage = Vec::new();
    for &[low, high, how, value] in edits {
        let at = usize::from(u16::from_le_bytes([low, high])) % file.len();
        match how % 8 {
            0 => damage.push(at),
            1 => file[at & !3..][..4].fill(value),
            2 => file[at & !7..][..8].fill(value),
            3 => file[at] = file[at].wrapping_add(value % 5).wrapping_sub(2),
            _ => file[at] = value,
        }
    }
    repair(&mut file);
    // Recovery needs some real damage to pass.
    damage.into_iter().for_each(|at| file[at] ^= 0x55);

    if let Ok(sequence) = Sequence::from_bytes(&file) {
        posetape_fuzz::exercise(&sequence);
    }
    let file = posetape_fuzz::in_memory(&file);
    let _ = (Partial::read(&file), Partial::drop_path(&file));
    let Backing::Memory(storage) = posetape_fuzz::in_memory(&[]) else { unreachable!() };
    if let Ok(mut salvaged) = salvage(&file, storage, Path::new("copy"), None, None) {
        salvaged.journal.seal(salvaged.status).expect("what was salvaged seals");
        let copy = Sequence::from_bytes(&salvaged.journal.into_storage());
        copy.and_then(|copy| copy.verify()).expect("what was salvaged is valid");
    }
});
