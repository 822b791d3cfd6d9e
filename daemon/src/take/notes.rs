//! What the daemon writes in a take's report. Checkpoints keep these lines, so a successor goes by them too.

pub(super) const WAS_FULL: &str = "the disk was full for a while";
pub(super) const MADE_AGAIN: &str = "the output file was deleted in mid-take, and made again";
pub(super) const FAILED_SYNC: &str =
    "a sync to the disk failed, so keep a copy of this file on another disk";
pub(super) const RING_BROKE: &str = "the ring broke, and later poses are lost uncounted";
pub(super) const RING_LOST: &str =
    "its ring was lost, as in a reboot, so the last poses may be missing, uncounted";
pub(super) const PARTIAL_DAMAGED: &str =
    "the output file was damaged or cut short in mid-take, so poses may be missing, some uncounted";
