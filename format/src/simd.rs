//! What the processor offers beyond portable code: scans compiled twice and chosen at run time, and prefetching.

/// Whether the processor has the wider vectors that the build could not assume.
#[cfg(target_arch = "x86_64")]
#[inline]
pub(crate) fn has_avx2() -> bool {
    std::arch::is_x86_feature_detected!("avx2")
}

/// Runs `scan` with the widest vectors at hand. It must be inlined to gain from them.
#[inline]
fn widest<R>(scan: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(scan: impl FnOnce() -> R) -> R {
            scan()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(scan) };
    }
    scan()
}

#[inline(always)]
fn portable_all_finite(floats: &[u32]) -> bool {
    const EXPONENT: u32 = 0x7f80_0000;
    // An exponent of all ones, and no other, carries into the sign bit.
    floats.iter().fold(0, |all, word| all | ((word & EXPONENT) + (1 << 23))) >> 31 == 0
}

#[inline(always)]
fn portable_note_changes(changes: &mut [u32], first: &[u32], row: &[u32]) {
    for ((changes, first), word) in changes.iter_mut().zip(first).zip(row) {
        *changes |= first ^ word;
    }
}

/// Whether none of the `f32` is NaN or infinite.
pub(crate) fn all_finite(floats: &[u32]) -> bool {
    widest(|| portable_all_finite(floats))
}

/// Sets the bits of `changes` in which `row` differs from `first`.
pub(crate) fn note_changes(changes: &mut [u32], first: &[u32], row: &[u32]) {
    widest(|| portable_note_changes(changes, first, row));
}

/// Starts fetching the first `count` of `values` into the cache.
#[inline]
pub(crate) fn prefetch<T>(values: &[T], count: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..count.min(values.len()) * size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch is only a hint, at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().cast::<i8>().wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_paths_find_one_odd_word_anywhere_in_a_row_of_any_length() {
        for (length, at) in (1..80).flat_map(|length| (0..length).map(move |at| (length, at))) {
            for odd in [f32::NAN, f32::NEG_INFINITY, f32::MIN, -0.0] {
                let (first, mut row) =
                    (vec![f32::MAX.to_bits(); length], vec![f32::MAX.to_bits(); length]);
                row[at] = odd.to_bits();
                assert_eq!([all_finite(&row), portable_all_finite(&row)], [odd.is_finite(); 2]);

                let [mut wide, mut portable, mut expected] = [(); 3].map(|()| vec![1; length]);
                expected[at] |= first[at] ^ row[at];
                note_changes(&mut wide, &first, &row);
                portable_note_changes(&mut portable, &first, &row);
                assert_eq!([&wide, &portable], [&expected; 2]);
            }
        }
    }
}
