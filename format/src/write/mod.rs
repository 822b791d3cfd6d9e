//! Making sequences: from poses, from a partial, or from a damaged file.

mod appender;
mod chunk_builder;
pub(crate) mod journal;
pub(crate) mod partial;
pub(crate) mod recover;
pub(crate) mod storage;
mod survey;
pub(crate) mod writer;
