//! Copies a pose into the ring with x86's non-temporal stores.
//!
//! The ring's next bytes are never in the game's cache, so an ordinary store first fetches each
//! line that it is about to overwrite. These stores skip that, and evict nothing that the game needs.
//! They are not ordered by a release store, so each copy ends with a fence.

use std::arch::x86_64::{
    __m128, __m256d, _MM_HINT_T0, _mm_prefetch, _mm_sfence, _mm_stream_ps, _mm256_cvtpd_ps,
};

const LINE: usize = 64;
/// For less than this, the fence costs more than it saves.
const LEAST_BYTES: usize = 16 * LINE;
/// This many transforms fill whole lines.
const GROUP: usize = 8;
/// Doubles span several pages, and the processor does not read ahead across them by itself.
const READ_AHEAD: usize = 1536;

/// Whether `out` is large enough, and begins on a cache line.
#[inline]
pub(super) fn suits(out: &[u8]) -> bool {
    out.len() >= LEAST_BYTES && out.as_ptr().addr().is_multiple_of(LINE)
}

#[inline]
fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch is only a hint, at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[inline(always)]
fn fence() {
    // SAFETY: every x86-64 processor has SSE.
    unsafe { _mm_sfence() }
}

/// Fills `out`, which [`suits`], from the start of `source`.
#[inline(always)]
pub(super) fn copy(source: &[u8], out: &mut [u8]) {
    let (source_lines, source_rest) = source[..out.len()].split_at(out.len() / LINE * LINE);
    let (lines, rest) = out.split_at_mut(source_lines.len());
    prefetch(rest.as_ptr());
    let lines: &mut [[__m128; 4]] = bytemuck::cast_slice_mut(lines);
    for (line, source) in lines.iter_mut().zip(source_lines.as_chunks::<LINE>().0) {
        for (part, value) in line.iter_mut().zip(bytemuck::cast::<_, [__m128; 4]>(*source)) {
            // SAFETY: `part` is an aligned place, and the fence below comes before any other use of it.
            unsafe { _mm_stream_ps(std::ptr::from_mut(part).cast(), value) };
        }
    }
    fence();
    for (word, source) in rest.as_chunks_mut::<8>().0.iter_mut().zip(source_rest.as_chunks().0) {
        let word: &mut u64 = bytemuck::from_bytes_mut(word);
        // SAFETY: it is a live reference. Volatile keeps the loop from becoming a call to memcpy,
        // whose code would have to be fetched for these few bytes.
        unsafe { std::ptr::from_mut(word).write_volatile(u64::from_ne_bytes(*source)) };
    }
}

/// Fills `out`, which [`suits`], from the first of Unreal's transforms.
#[target_feature(enable = "avx")]
pub(super) fn pack_unreal(bones: &[[f64; 12]], out: &mut [u8]) {
    let count = out.len() / size_of::<[f32; 10]>() / GROUP * GROUP;
    let (groups, rest) = out.split_at_mut(count * size_of::<[f32; 10]>());
    prefetch(rest.as_ptr());
    let start = bones.as_ptr().cast::<u8>();
    let pages = (READ_AHEAD..size_of_val(&bones[..count])).step_by(2048);
    (0..READ_AHEAD).step_by(LINE).chain(pages).for_each(|at| prefetch(start.wrapping_add(at)));

    let round = |bone: &[f64; 12]| -> [[f32; 4]; 3] {
        let [rotation, translation, scale]: [__m256d; 3] = bytemuck::cast(*bone);
        bytemuck::cast([
            _mm256_cvtpd_ps(rotation),
            _mm256_cvtpd_ps(translation),
            _mm256_cvtpd_ps(scale),
        ])
    };
    let pairs: &mut [[__m128; 5]] = bytemuck::cast_slice_mut(groups);
    for (packed, pair) in pairs.iter_mut().zip(bones.as_chunks::<2>().0) {
        let ahead = pair.as_ptr().cast::<u8>().wrapping_add(READ_AHEAD);
        (0..3).for_each(|line| prefetch(ahead.wrapping_add(line * LINE)));
        let ([r, t, s], [next_r, next_t, next_s]) = (round(&pair[0]), round(&pair[1]));
        let values = [
            [t[0], t[1], t[2], r[0]],
            [r[1], r[2], r[3], s[0]],
            [s[1], s[2], next_t[0], next_t[1]],
            [next_t[2], next_r[0], next_r[1], next_r[2]],
            [next_r[3], next_s[0], next_s[1], next_s[2]],
        ];
        for (part, value) in packed.iter_mut().zip(values) {
            // SAFETY: `part` is an aligned place, and the fence below comes before any other use of it.
            unsafe { _mm_stream_ps(std::ptr::from_mut(part).cast(), bytemuck::cast(value)) };
        }
    }
    fence();
    for (packed, bone) in
        bytemuck::cast_slice_mut::<_, [f32; 10]>(rest).iter_mut().zip(&bones[count..])
    {
        let [r, t, s] = round(bone);
        *packed = [t[0], t[1], t[2], r[0], r[1], r[2], r[3], s[0], s[1], s[2]];
    }
}
