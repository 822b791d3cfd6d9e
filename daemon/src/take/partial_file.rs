//! A locked partial as the journal's storage. It waits out a full disk, and outlives its folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use posetape_capture::internal::Pulse;
use posetape_format::internal::{Backing, Storage};

use crate::context::Context;
use crate::{Error, Result};

const RETRY: Duration = Duration::from_millis(50);

pub(super) struct PartialFile {
    pub(super) file: Arc<File>,
    pub(super) path: PathBuf,
    context: Arc<Context>,
    pulse: Pulse,
    /// Whether a write has had to wait for space.
    pub(super) was_full: bool,
}

impl PartialFile {
    /// Opens and locks `path`, or returns `None` if another daemon holds it.
    pub(super) fn open(context: &Arc<Context>, path: &Path, pulse: Pulse) -> Result<Option<Self>> {
        let opened = File::options().read(true).write(true).open(path);
        let file = opened.map_err(|cause| Error::io("open it", path, &cause))?;
        Ok(lock(&file).then(|| Self::new(context, file, path, pulse)))
    }

    /// Makes an empty partial at `path`, in place of anything there.
    pub(super) fn create(context: &Arc<Context>, path: &Path, pulse: Pulse) -> Result<Self> {
        let create = || {
            fs::create_dir_all(folder_of(path))?;
            // Removed rather than truncated, so that a link there is never followed.
            let _ = fs::remove_file(path);
            let file = File::options().read(true).write(true).create_new(true).open(path)?;
            if lock(&file) { Ok(file) } else { Err(io::ErrorKind::ResourceBusy.into()) }
        };
        let file = create().map_err(|cause| Error::io("create it", path, &cause))?;
        Ok(Self::new(context, file, path, pulse))
    }

    fn new(context: &Arc<Context>, file: File, path: &Path, pulse: Pulse) -> Self {
        let (file, path, context) = (Arc::new(file), path.to_owned(), context.clone());
        Self { file, path, context, pulse, was_full: false }
    }

    pub(super) fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// Drop the result before the file is cut or written again.
    pub(super) fn map(&self) -> Result<Backing> {
        Backing::of(&self.file, &self.path)
    }

    /// Whether someone has deleted or moved the file. Its bytes live on for as long as it is open.
    pub(super) fn has_vanished(&self) -> bool {
        use io::ErrorKind::{NotADirectory, NotFound};
        self.path
            .symlink_metadata()
            .is_err_and(|cause| matches!(cause.kind(), NotFound | NotADirectory))
    }

    /// Copies the open file to `path`, and goes on there.
    pub(super) fn move_to(&mut self, path: &Path) -> Result<()> {
        let mut copy = Self::create(&self.context, &scratch_path(path), self.pulse.clone())?;
        let copied =
            copy.copy_from(&self.file).map_err(|cause| Error::io("write it", path, &cause));
        copied
            .and_then(|()| copy.rename_over(path))
            .inspect_err(|_| _ = fs::remove_file(&copy.path))?;
        *self = Self { was_full: self.was_full, ..copy };
        Ok(())
    }

    fn copy_from(&mut self, mut source: &File) -> io::Result<()> {
        let mut block = vec![0; 1 << 20];
        let mut offset = source.seek(SeekFrom::Start(0))?;
        loop {
            let length = source.read(&mut block)?;
            if length == 0 {
                return Ok(());
            }
            self.write_at(offset, &block[..length])?;
            offset += length as u64;
        }
    }

    /// Puts this file in the place of `path`, once it is on the disk.
    pub(super) fn rename_over(&mut self, path: &Path) -> Result<()> {
        let renamed =
            self.context.disk.sync(&self.file).and_then(|()| fs::rename(&self.path, path));
        renamed.map_err(|cause| Error::io("replace it", path, &cause))?;
        self.path = path.to_owned();
        Ok(())
    }

    /// Sleeps a moment. Returns false at once if the daemon is stopping.
    pub(super) fn pause(&self) -> bool {
        let goes_on = !self.context.is_stopping();
        if goes_on {
            self.pulse.beat();
            std::thread::sleep(RETRY);
        }
        goes_on
    }
}

impl Storage for PartialFile {
    /// While this waits no ring space is freed, so a long wait ends in counted drops and nothing worse.
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        let mut has_waited = false;
        loop {
            self.pulse.beat();
            match self.context.disk.write_at(&self.file, offset, bytes) {
                Err(cause) if matches!(cause.kind(), StorageFull | QuotaExceeded) => {
                    if !self.pause() {
                        return Err(cause);
                    }
                    if !std::mem::replace(&mut has_waited, true) {
                        tracing::error!(partial = ?self.path, "the disk is full; the take goes on once space is freed");
                    }
                    self.was_full = true;
                }
                result => return result,
            }
        }
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.context.disk.truncate(&self.file, length)?;
        // Otherwise a power loss could bring back the old records, among the new ones. A disk that
        // fails this sync fails the next too, and that one is reported.
        let _ = self.context.disk.sync(&self.file);
        Ok(())
    }
}

/// Where a partial's replacement is built.
pub(super) fn scratch_path(partial: &Path) -> PathBuf {
    partial.with_extension("rebuilding")
}

pub(super) fn folder_of(partial: &Path) -> &Path {
    partial.parent().unwrap_or(partial)
}

/// Some network file systems have no locks. The drop's consumer lock still keeps writers apart there.
fn lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}
