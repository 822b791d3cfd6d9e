//! Reading any supported file as a [`Sequence`].

use std::path::Path;

use crate::{Result, Sequence};

/// Choices for [`import`]. The default reads the first clip, with each format's usual unit.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The name or index of the clip to read, in a file that has several.
    pub clip: Option<String>,
    /// The length of one unit, for a file that does not say.
    pub metres_per_unit: Option<f64>,
}

/// Reads a `.ptape` file in place, or a file of another format into memory.
///
/// What the reader had to assume or leave out is in the sequence's [notes](crate::Report::notes).
pub fn import(path: impl AsRef<Path>, _options: &ImportOptions) -> Result<Sequence> {
    Sequence::open(path)
}
