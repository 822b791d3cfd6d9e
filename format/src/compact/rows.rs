//! The poses that are to become one compact chunk.

use std::ops::Range;

use crate::codec::tracks::Track;
use crate::file::chunk::PoseKey;
use crate::file::row::{RowShape, read_placement};
use crate::{Placement, Result, Subject, Transform};

pub(super) struct Rows {
    pub(super) shape: RowShape,
    pub(super) keys: Vec<PoseKey>,
    words: Vec<u32>,
}

impl Rows {
    /// Reads stored `poses`, which all have `shape`.
    pub(super) fn read(subject: &Subject<'_>, shape: RowShape, poses: Range<u64>) -> Result<Self> {
        let mut words = vec![0; (poses.end - poses.start) as usize * shape.words()];
        let mut keys = Vec::new();
        for (number, row) in poses.zip(words.chunks_exact_mut(shape.words())) {
            let pose = subject.stored_pose(number)?;
            pose.chunk.view().read_row(pose.index, row);
            keys.push(pose.key());
        }
        Ok(Self { shape, keys, words })
    }

    pub(super) fn poses(&self) -> Range<usize> {
        0..self.keys.len()
    }

    pub(super) fn row(&self, pose: usize) -> &[u32] {
        &self.words[pose * self.shape.words()..][..self.shape.words()]
    }

    pub(super) fn transforms(&self, pose: usize) -> &[Transform] {
        self.shape.transforms(self.row(pose))
    }

    pub(super) fn placement(&self, pose: usize) -> Placement {
        read_placement(self.row(pose))
    }

    /// A value at every pose for each of `words`.
    pub(super) fn tracks(&self, words: Range<usize>) -> Vec<Track> {
        words.map(|word| self.poses().map(|pose| self.row(pose)[word]).collect()).collect()
    }
}
