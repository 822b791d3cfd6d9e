//! The last steps of a take: index, sync and name.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use posetape_capture::internal::Consumer;
use posetape_format::internal::{Backing, Journal, Partial, rename_new};
use posetape_format::{Report, Sequence, Status};

use super::naming::{candidates, partial_id};
use super::notes;
use super::partial_file::{PartialFile, folder_of};
use crate::context::Context;
use crate::disk::Step;
use crate::{Error, ErrorKind, Result};

/// Writes the index, the report and the trailer, and syncs them. The file is still locked.
pub(super) fn seal(
    context: &Context,
    mut journal: Journal<PartialFile>,
    status: Status,
) -> Result<(PartialFile, Report)> {
    PartialFile::report(&mut journal);
    let mut report = journal.seal(status)?;
    context.disk.reached(Step::IndexWritten);
    journal.storage().sync();
    // What happened meanwhile belongs in the report too. It has room for only so many notes.
    while PartialFile::report(&mut journal) {
        report = journal.seal(status)?;
        journal.storage().sync();
    }
    // After a failed sync the system may have thrown written pages away.
    let is_in_doubt =
        journal.has_note(notes::FAILED_SYNC) || journal.has_note(notes::PARTIAL_DAMAGED);
    let mut file = journal.into_storage();
    if is_in_doubt {
        file.restore();
        if Sequence::open(&file.path).and_then(|sequence| sequence.verify()).is_err() {
            let message = "was damaged as it was written; the next try saves what is intact";
            return Err(Error::new(ErrorKind::Damaged, message).in_file(&file.path));
        }
    }
    context.disk.reached(Step::Synced);
    Ok((file, report))
}

/// Gives a sealed partial its name, and tells the game. It stays open until then, so that it can
/// be made again if it vanishes.
pub(super) fn give_name(
    context: &Context,
    mut partial: PartialFile,
    take_name: &str,
    consumer: Option<&Consumer>,
) -> Result<PathBuf> {
    let file = loop {
        partial.secure(consumer)?;
        match rename(context, &partial.path, take_name, consumer) {
            Err(_) if partial.has_vanished() => {}
            renamed => break renamed?,
        }
    };
    // On Windows its lock would keep the game from reading it.
    drop(partial);
    context.disk.reached(Step::Renamed);
    confirm_name(context, &file, consumer);
    Ok(file)
}

/// Renames a partial within its folder, to the first of its take's names that is free.
fn rename(
    context: &Context,
    partial: &Path,
    take_name: &str,
    consumer: Option<&Consumer>,
) -> Result<PathBuf> {
    let folder = folder_of(partial);
    let earlier = consumer.and_then(Consumer::final_path);
    for name in candidates(take_name) {
        let file = folder.join(name);
        let renamed = if earlier.as_ref() == Some(&file) && is_same_take(partial, &file) {
            // Where a rename is a link and an unlink, an earlier consumer died between the two.
            fs::remove_file(partial)
        } else if file.symlink_metadata().is_ok() {
            continue;
        } else {
            consumer.map(|consumer| consumer.set_final_path(&file)).transpose()?;
            context.disk.reached(Step::NameChosen);
            rename_new(partial, &file)
        };
        match renamed {
            Ok(()) => return Ok(file),
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            Err(cause) => return Err(Error::io("give the sealed take this name", &file, &cause)),
        }
    }
    Err(Error::invalid("every name for the take is in use").in_file(folder))
}

/// Syncs the name, and then tells the game.
pub(super) fn confirm_name(context: &Context, file: &Path, consumer: Option<&Consumer>) {
    // At worst a power loss brings the partial's name back, and the next start renames it again.
    if let Err(cause) = context.disk.sync_folder(folder_of(file)) {
        tracing::error!(?file, "a sync of its folder failed: {cause}");
    }
    consumer.inspect(|consumer| consumer.mark_named());
    context.disk.reached(Step::MarkedNamed);
}

fn is_same_take(partial: &Path, file: &Path) -> bool {
    let is_whole = Sequence::open(file).is_ok();
    is_whole
        && Backing::open(file).is_ok_and(|bytes| Partial::take_id(&bytes) == partial_id(partial))
}
