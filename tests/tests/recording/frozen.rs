//! Frozen fixtures.
