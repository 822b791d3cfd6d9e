//! Decodes what `compact` packs, as `docs/compact-codecs.md` specifies it.
//!
//! Every reader has this, so it uses no other crate, gives the same bits on every machine and
//! trusts no length. The encoders are in `compact`.

mod bits;
pub(crate) mod grid;
pub(crate) mod keys;
pub(crate) mod poses;
pub(crate) mod residuals;
pub(crate) mod series;
pub(crate) mod skeleton;
pub(crate) mod tracks;
