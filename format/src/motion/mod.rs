//! The maths of reading: blending, spaces, axes and baking.

pub(crate) mod axes;
pub(crate) mod bake;
pub(crate) mod blend;
pub(crate) mod convert;
pub(crate) mod joint;
pub(crate) mod pose;
mod rows;
