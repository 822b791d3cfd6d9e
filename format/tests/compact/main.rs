//! The compact codecs.

#![cfg(feature = "compact")]

mod container;
#[cfg(feature = "bvh")]
mod corpus;
mod lossless;
mod lossy;
mod maths;
mod takes;
