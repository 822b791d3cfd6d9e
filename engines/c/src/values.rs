//! The small values that recording and reading share. Their layouts are fixed for good.

use bytemuck::{Pod, Zeroable};
use posetape_format::{Composition, Convention, Handedness, Placement, Presence, Rate, Space, Up};

use crate::result::{Result, bad_argument};

/// Y up and right-handed, as in glTF and Godot.
pub const POSETAPE_AXES_Y_UP_RIGHT: u32 = 1;
/// Y up and left-handed, as in Unity.
pub const POSETAPE_AXES_Y_UP_LEFT: u32 = 2;
/// Z up and right-handed, as in Blender.
pub const POSETAPE_AXES_Z_UP_RIGHT: u32 = 3;
/// Z up and left-handed, as in Unreal.
pub const POSETAPE_AXES_Z_UP_LEFT: u32 = 4;

/// Transforms combine as matrices, which can shear.
pub const POSETAPE_COMPOSITION_MATRIX: u32 = 1;
/// Unreal's rule: scales multiply axis by axis, and nothing shears.
pub const POSETAPE_COMPOSITION_SHEAR_FREE: u32 = 2;

/// Relative to the parent bone.
pub const POSETAPE_SPACE_LOCAL: u32 = 0;
/// Relative to the subject's mesh component.
pub const POSETAPE_SPACE_COMPONENT: u32 = 1;
/// Relative to the world. Only for reading.
pub const POSETAPE_SPACE_WORLD: u32 = 2;

/// The time is on a stored pose, or between two that were pushed one after the other.
pub const POSETAPE_PRESENT: u32 = 0;
/// Poses are missing here, so the result only bridges the ones on either side.
pub const POSETAPE_IN_GAP: u32 = 1;
/// The time is outside the subject's life.
pub const POSETAPE_ABSENT: u32 = 2;

/// One bone's transform: scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct posetape_transform {
    /// In the convention's unit.
    pub translation: [f32; 3],
    /// A quaternion as x, y, z, w. It need not have unit length, but may not be all zero.
    pub rotation: [f32; 4],
    /// Zero and negative values are valid.
    pub scale: [f32; 3],
}

/// The world transform of a subject's mesh component.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct posetape_placement {
    /// In the convention's unit.
    pub translation: [f64; 3],
    /// A quaternion as x, y, z, w.
    pub rotation: [f32; 4],
    /// Zero and negative values are valid.
    pub scale: [f32; 3],
}

const _: () = assert!(size_of::<posetape_placement>() == size_of::<Placement>());

/// What the numbers mean. A zero field is glTF's when recording, and the file's own when reading.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct posetape_convention {
    /// The length of one unit: 0.01 for centimetres.
    pub metres_per_unit: f64,
    /// One of POSETAPE_AXES_*.
    pub axes: u32,
    /// One of POSETAPE_COMPOSITION_*.
    pub composition: u32,
}

/// Frames per second as a fraction. All zero is no rate.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct posetape_rate {
    /// Frames, such as 30000.
    pub numerator: u32,
    /// Seconds, such as 1001. Zero means 1.
    pub denominator: u32,
}

const AXES: [(Up, Handedness); 4] = [
    (Up::Y, Handedness::Right),
    (Up::Y, Handedness::Left),
    (Up::Z, Handedness::Right),
    (Up::Z, Handedness::Left),
];
const COMPOSITIONS: [Composition; 2] = [Composition::Matrix, Composition::ShearFree];
const SPACES: [Space; 3] = [Space::Local, Space::Component, Space::World];

/// The value of constant `number`, where `values` are in the constants' order.
pub(crate) fn choose<T: Copy>(values: &[T], number: u32, name: &str) -> Result<T> {
    let unknown =
        || bad_argument(format_args!("`{name}` is {number}, which is none of its constants"));
    values.get(number as usize).copied().ok_or_else(unknown)
}

fn number_of<T: PartialEq>(values: &[T], value: &T) -> u32 {
    values.iter().position(|known| known == value).unwrap_or(values.len()) as u32
}

pub(crate) fn space(number: u32) -> Result<Space> {
    choose(&SPACES, number, "space")
}

pub(crate) fn space_number(space: Space) -> u32 {
    number_of(&SPACES, &space)
}

pub(crate) fn presence_number(presence: Presence) -> u32 {
    number_of(&[Presence::Present, Presence::InGap, Presence::Absent], &presence)
}

impl posetape_convention {
    /// `base`, with the fields that are not zero replaced.
    pub(crate) fn over(self, mut base: Convention) -> Result<Convention> {
        let axes = [&[(base.up, base.handedness)], &AXES[..]].concat();
        (base.up, base.handedness) = choose(&axes, self.axes, "axes")?;
        let rules = [&[base.composition], &COMPOSITIONS[..]].concat();
        base.composition = choose(&rules, self.composition, "composition")?;
        match self.metres_per_unit {
            0.0 => {}
            unit if unit.is_normal() && unit > 0.0 => base.metres_per_unit = unit,
            unit => {
                return Err(bad_argument(format_args!("a unit of {unit} metres is not a length")));
            }
        }
        Ok(base)
    }

    pub(crate) fn of(convention: &Convention) -> Self {
        Self {
            metres_per_unit: convention.metres_per_unit,
            axes: 1 + number_of(&AXES, &(convention.up, convention.handedness)),
            composition: 1 + number_of(&COMPOSITIONS, &convention.composition),
        }
    }
}

impl posetape_rate {
    pub(crate) fn get(self) -> Result<Option<Rate>> {
        let is_set = (self.numerator, self.denominator) != (0, 0);
        Ok(is_set.then(|| Rate::new(self.numerator, self.denominator.max(1))).transpose()?)
    }

    pub(crate) fn of(rate: Option<Rate>) -> Self {
        let (numerator, denominator) =
            rate.map_or((0, 0), |rate| (rate.numerator(), rate.denominator()));
        Self { numerator, denominator }
    }
}
