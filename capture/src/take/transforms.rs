//! A pose's transforms as the engine holds them, and the one copy that packs them.

use crate::{Error, Result, Transform};

type Packed = [f32; 10];

/// Where the parts of a transform are in an engine's own struct, counted in scalars, not bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    stride: usize,
    translation: usize,
    rotation: usize,
    scale: usize,
}

impl Layout {
    /// Unreal's `FTransform`: rotation, translation and scale, each four scalars wide.
    pub const UNREAL: Self = Self { stride: 12, translation: 4, rotation: 0, scale: 8 };

    /// A struct of `stride` scalars, with each part at the given index. The rotation is x, y, z, w.
    pub fn new(stride: usize, translation: usize, rotation: usize, scale: usize) -> Result<Self> {
        let parts =
            [("translation", translation, 3), ("rotation", rotation, 4), ("scale", scale, 3)];
        match parts.into_iter().find(|&(_, start, width)| start.saturating_add(width) > stride) {
            Some((part, start, _)) => Err(Error::invalid(format!(
                "a {part} at scalar {start} does not fit in a stride of {stride}; count in scalars, not bytes"
            ))),
            None => Ok(Self { stride, translation, rotation, scale }),
        }
    }

    #[inline(always)]
    fn pack<T: Copy>(self, source: &[T], out: &mut [Packed], round: impl Fn(T) -> f32) {
        for (packed, bone) in out.iter_mut().zip(source.chunks_exact(self.stride)) {
            let parts = [(0, self.translation, 3), (3, self.rotation, 4), (7, self.scale, 3)];
            for (to, from, width) in parts {
                for (to, &from) in packed[to..to + width].iter_mut().zip(&bone[from..from + width])
                {
                    *to = round(from);
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Packed(&'a [Transform]),
    Singles(&'a [f32], Layout),
    Doubles(&'a [f64], Layout),
}

/// A borrowed pose for [`Take::push`](crate::Take::push). A slice of [`Transform`] converts into one.
#[derive(Clone, Copy, Debug)]
pub struct Transforms<'a>(Source<'a>);

impl<'a> Transforms<'a> {
    /// An array of the engine's own `f32` structs. Only whole structs count.
    pub fn strided_f32(scalars: &'a [f32], layout: Layout) -> Self {
        Self(Source::Singles(scalars, layout))
    }

    /// An array of the engine's own `f64` structs. Each value is rounded once, to the nearest `f32`.
    pub fn strided_f64(scalars: &'a [f64], layout: Layout) -> Self {
        Self(Source::Doubles(scalars, layout))
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        match self.0 {
            Source::Packed(transforms) => transforms.len(),
            Source::Singles(scalars, layout) => scalars.len() / layout.stride,
            Source::Doubles(scalars, layout) => scalars.len() / layout.stride,
        }
    }

    /// Fills `out`, which has room for at most [`count`](Self::count) transforms.
    #[inline]
    pub(crate) fn pack(&self, out: &mut [u8]) {
        match self.0 {
            Source::Packed(transforms) => {
                out.copy_from_slice(&bytemuck::cast_slice(transforms)[..out.len()])
            }
            Source::Singles(scalars, layout) => {
                layout.pack(scalars, bytemuck::cast_slice_mut(out), |v| v)
            }
            Source::Doubles(scalars, layout) => {
                pack_doubles(scalars, layout, bytemuck::cast_slice_mut(out))
            }
        }
    }
}

fn pack_doubles(scalars: &[f64], layout: Layout, out: &mut [Packed]) {
    #[cfg(target_arch = "x86_64")]
    if layout == Layout::UNREAL && std::is_x86_feature_detected!("avx") {
        // SAFETY: the processor has AVX.
        return unsafe { pack_unreal_with_avx(scalars.as_chunks().0, out) };
    }
    layout.pack(scalars, out, |value| value as f32);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
fn pack_unreal_with_avx(bones: &[[f64; 12]], out: &mut [Packed]) {
    use std::arch::x86_64::{__m128, _mm_blend_ps, _mm_permute_ps, _mm256_cvtpd_ps};
    for (packed, bone) in out.iter_mut().zip(bones) {
        let parts: [[f64; 4]; 3] = bytemuck::cast(*bone);
        let [rotation, translation, scale] =
            parts.map(|part| _mm256_cvtpd_ps(bytemuck::cast(part)));
        // Three overlapping stores of four. The last holds w and the scale, so that it ends in bounds.
        let ending =
            _mm_blend_ps::<1>(_mm_permute_ps::<0x90>(scale), _mm_permute_ps::<0xff>(rotation));
        for (start, part) in [(0, translation), (3, rotation), (6, ending)] {
            packed[start..start + 4].copy_from_slice(&bytemuck::cast::<__m128, [f32; 4]>(part));
        }
    }
}

impl<'a> From<&'a [Transform]> for Transforms<'a> {
    fn from(transforms: &'a [Transform]) -> Self {
        Self(Source::Packed(transforms))
    }
}

impl<'a, const N: usize> From<&'a [Transform; N]> for Transforms<'a> {
    fn from(transforms: &'a [Transform; N]) -> Self {
        Self(Source::Packed(transforms))
    }
}

impl<'a> From<&'a Vec<Transform>> for Transforms<'a> {
    fn from(transforms: &'a Vec<Transform>) -> Self {
        Self(Source::Packed(transforms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_path_and_the_portable_one_round_alike() {
        let mut scalars: Vec<f64> = (0..60).map(|n| f64::from(n).sin() * 1e3).collect();
        scalars[..4].copy_from_slice(&[-0.0, 1e-42, 1e300, 1.0 + f64::from(f32::EPSILON) / 2.0]);
        let (mut chosen, mut portable) = ([[7.0; 10]; 5], [[7.0; 10]; 5]);
        pack_doubles(&scalars, Layout::UNREAL, &mut chosen);
        Layout::UNREAL.pack(&scalars, &mut portable, |value| value as f32);
        assert_eq!(bytemuck::bytes_of(&chosen), bytemuck::bytes_of(&portable));
        assert_eq!(chosen[0][3..7], [-0.0, 1e-42, f32::INFINITY, 1.0]);
    }
}
