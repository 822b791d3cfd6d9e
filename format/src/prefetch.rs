//! Hints that start moving a line into this core's cache. Any address will do, and only x86-64 has them.

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// Fetches the line that holds `address`.
#[inline(always)]
pub fn to_read<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Also takes the line from any other core that has it.
#[inline(always)]
pub fn to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint, at any address, and a processor without it ignores it. The
    // intrinsic would fall back to a plain prefetch.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Fetches the first `count` of `values`.
#[inline]
pub(crate) fn first<T>(values: &[T], count: usize) {
    for offset in (0..count.min(values.len()) * size_of::<T>()).step_by(LINE) {
        to_read(values.as_ptr().wrapping_byte_add(offset));
    }
}
