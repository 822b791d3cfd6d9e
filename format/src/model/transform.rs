//! Bone transforms and placements, as plain arrays that any maths library can fill.

use bytemuck::{Pod, Zeroable};

/// One bone's transform: scale, then rotation, then translation. Ten packed `f32`, for good.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Transform {
    /// In the take's unit.
    pub translation: [f32; 3],
    /// A quaternion as x, y, z, w. It need not have unit length, but may not be all zero.
    pub rotation: [f32; 4],
    /// Zero and negative values are valid.
    pub scale: [f32; 3],
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::from_translation([0.0; 3]);

    /// A transform that only moves.
    pub const fn from_translation(translation: [f32; 3]) -> Self {
        Self { translation, rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// The world transform of a subject's mesh component.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Placement {
    /// In the take's unit. It is `f64` because `f32` steps by a millimetre 10 km from the origin.
    pub translation: [f64; 3],
    /// A quaternion as x, y, z, w. It need not have unit length, but may not be all zero.
    pub rotation: [f32; 4],
    /// Zero and negative values are valid.
    pub scale: [f32; 3],
}

impl Placement {
    /// At the origin, unrotated and unscaled.
    pub const IDENTITY: Self = Self::from_translation([0.0; 3]);

    /// A placement that only moves.
    pub const fn from_translation(translation: [f64; 3]) -> Self {
        Self { translation, rotation: [0.0, 0.0, 0.0, 1.0], scale: [1.0; 3] }
    }
}

impl Default for Placement {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// What a bone's transform is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// Its parent bone.
    Local,
    /// The subject's mesh component.
    Component,
    /// The world. Poses are read in this space, but never pushed in it.
    World,
}
