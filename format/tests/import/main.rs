//! The readers of other formats.

#![cfg(feature = "bvh")]

mod bvh;
mod choosing;
mod corpus;
#[cfg(feature = "fbx")]
mod fbx;
mod fuzzed;
#[cfg(feature = "gltf")]
mod gltf;
mod support;
