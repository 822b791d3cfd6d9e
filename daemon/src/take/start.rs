//! Finds out how far an earlier consumer got with a drop, and goes on from there.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use posetape_capture::internal::{Consumer, Pulse, path_to_bytes};
use posetape_format::Sequence;
use posetape_format::internal::{Journal, Partial, salvage};

use super::naming::{partial_id, partial_path};
use super::notes;
use super::partial_file::{PartialFile, folder_of, scratch_path};
use crate::context::Context;
use crate::disk::Step;
use crate::{Error, ErrorKind, Result};

/// No ring has this position, so a take that resumes from it ends as interrupted, with all that its partial holds.
const NO_POSITION: u64 = u64::MAX;

pub(super) enum Start {
    /// The ring is to be read from the journal's last checkpoint.
    Drain(Box<Journal<PartialFile>>),
    /// This partial is sealed, and only needs its name.
    Rename(PartialFile),
    /// The sequence has its name.
    Remove,
}

pub(super) fn start(context: &Arc<Context>, consumer: &Consumer) -> Result<Start> {
    let id = consumer.files().id();
    let own = partial_path(&context.out, id);
    // The game can write the header too, so the path counts only if it is this take's partial.
    let named =
        consumer.partial_path().filter(|path| path.is_absolute() && partial_id(path) == Some(id));
    let is_file = |path: &&PathBuf| path.symlink_metadata().is_ok_and(|file| file.is_file());
    let journal = match named.iter().chain([&own]).find(is_file) {
        Some(path) if consumer.is_sealed() && Sequence::open(path).is_ok() => {
            return Ok(Start::Rename(open(context, consumer, path)?));
        }
        Some(path) => resume(context, consumer, path)?,
        None if consumer.is_sealed() && named.as_deref().is_some_and(was_renamed) => {
            return Ok(Start::Remove);
        }
        None if *consumer.readable().start() == 0 => create(context, consumer, &own)?,
        None => {
            let message = format!(
                "the first part of its take is in {}, which cannot be reached; bring that file back, \
                 or put it in the output folder. Until then the drop is kept",
                named.as_deref().unwrap_or(&own).display()
            );
            return Err(Error::new(ErrorKind::Io(io::ErrorKind::NotFound), message));
        }
    };
    Ok(Start::Drain(Box::new(journal)))
}

/// A partial is also out of sight when its disk is not mounted, but then so is its folder.
fn was_renamed(partial: &Path) -> bool {
    folder_of(partial).is_dir() && matches!(partial.try_exists(), Ok(false))
}

fn create(
    context: &Arc<Context>,
    consumer: &Consumer,
    path: &Path,
) -> Result<Journal<PartialFile>> {
    consumer.set_partial_path(path)?;
    context.disk.reached(Step::PartialNamed);
    let file = PartialFile::create(context, path, consumer.pulse())?;
    context.disk.reached(Step::PartialCreated);
    let (files, info) = (consumer.files(), consumer.info());
    let mut journal =
        Journal::create(file, path, files.id(), info, Some(&path_to_bytes(&files.ring())))?;
    // The ring still holds everything, so a partial that could not even begin is only clutter.
    journal.checkpoint(0).inspect_err(|_| _ = std::fs::remove_file(path))?;
    tracing::info!(take = ?info.name, partial = ?path, "recording");
    Ok(journal)
}

fn open(context: &Arc<Context>, consumer: &Consumer, path: &Path) -> Result<PartialFile> {
    let busy = || Error::io("lock it", path, &io::ErrorKind::ResourceBusy.into());
    PartialFile::open(context, path, consumer.pulse())?.ok_or_else(busy)
}

fn resume(
    context: &Arc<Context>,
    consumer: &Consumer,
    path: &Path,
) -> Result<Journal<PartialFile>> {
    let file = open(context, consumer, path)?;
    if consumer.partial_path().as_deref() != Some(path) {
        consumer.set_partial_path(path)?;
    }
    let partial = match Partial::read(&file.map()?) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Err(error.in_file(path)),
        partial => partial.ok(),
    };
    let (tail, head) = consumer.readable().into_inner();
    tracing::info!(take = ?consumer.info().name, partial = ?path, "resuming");
    let rebuild_to = |file, position| Ok(rebuild(context, file, Some((consumer, position)))?.0);
    match partial {
        // What follows the checkpoint is still in the ring.
        Some(partial) if (tail..=head).contains(&partial.ring_position()) => {
            Journal::resume(file, path, partial)
        }
        // The ring is older than the partial, as after a power loss with the drop folder on a disk.
        Some(partial) if partial.ring_position() > head => rebuild_to(file, NO_POSITION),
        _ if tail == 0 => {
            drop(file);
            create(context, consumer, path)
        }
        _ => rebuild_to(file, tail),
    }
}

/// Replaces a damaged partial with a copy of all that is intact in it. With a consumer, the copy
/// stays tied to that drop, and ends at the given ring position.
///
/// The damaged file comes back too: while it stays locked, no other daemon starts on it.
pub(super) fn rebuild(
    context: &Arc<Context>,
    damaged: PartialFile,
    ring: Option<(&Consumer, u64)>,
) -> Result<(Journal<PartialFile>, Option<PartialFile>)> {
    let (path, scratch) = (damaged.path.clone(), scratch_path(&damaged.path));
    tracing::warn!(partial = ?path, "saving what is intact");
    let drop_path = ring.map(|(consumer, _)| path_to_bytes(&consumer.files().ring()));
    let position = ring.map(|(_, position)| position);
    // With nothing left in the ring to store again, all of the file counts, and so does any index.
    let end = ring.map(
        |(consumer, position)| {
            if position == *consumer.readable().end() { NO_POSITION } else { position }
        },
    );
    let pulse = ring.map_or_else(Pulse::default, |(consumer, _)| consumer.pulse());
    let copy = || {
        let file = PartialFile::create(context, &scratch, pulse)?;
        let mut journal = salvage(&damaged.map()?, file, &path, drop_path.as_deref(), end)?.journal;
        if position.is_some_and(|position| position != NO_POSITION) {
            journal.add_note(notes::PARTIAL_DAMAGED.into());
        }
        journal.checkpoint(position.unwrap_or(0))?;
        // Windows cannot replace a file that is open.
        let damaged = cfg!(unix).then_some(damaged);
        journal.storage().rename_over(&path)?;
        Ok((journal, damaged))
    };
    copy().map_err(|error: Error| {
        let _ = std::fs::remove_file(&scratch);
        error.in_file(&path)
    })
}
