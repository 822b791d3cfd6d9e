//! Wakes the daemon when the drop folder changes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use posetape_capture::internal::prepare_drop_folder;

/// A scan this often covers any event that the system loses.
const SLOW_SCAN: Duration = Duration::from_secs(5);
/// The pace when the system cannot watch at all, as when it is out of inotify instances.
const POLLING_SCAN: Duration = Duration::from_millis(250);

pub(crate) struct FolderWatch {
    folder: PathBuf,
    watcher: Option<RecommendedWatcher>,
    is_watching: bool,
    has_warned: bool,
    /// Kept so that the channel stays open without a watcher.
    _wake: Sender<()>,
    /// Holds at most one wake-up, since one scan answers any number of changes.
    pub(crate) changed: Receiver<()>,
}

impl FolderWatch {
    pub(crate) fn new(folder: &Path) -> Self {
        let (wake, changed) = crossbeam_channel::bounded(1);
        let _wake = wake.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // A scan opens files, so waking for an access would never let the daemon sleep.
            let matters = event.map_or(true, |event| {
                use EventKind::{Create, Modify, Remove};
                event.need_rescan()
                    || matches!(event.kind, Create(_) | Remove(_) | Modify(ModifyKind::Name(_)))
            });
            if matters {
                let _ = wake.try_send(());
            }
        });
        let (folder, watcher) = (folder.to_owned(), watcher.ok());
        Self { folder, watcher, is_watching: false, has_warned: false, _wake, changed }
    }

    /// Makes sure that the folder exists and is watched: it may have been deleted or replaced.
    /// Call it before a scan, so that no change falls between the two. Returns whether it may be used.
    pub(crate) fn renew(&mut self) -> bool {
        let prepared = prepare_drop_folder(&self.folder).map_err(|error| error.to_string());
        let watched = prepared.clone().and_then(|folder| {
            let watcher = self.watcher.as_mut().ok_or("the system has no watcher to spare")?;
            let _ = watcher.unwatch(&folder);
            watcher.watch(&folder, RecursiveMode::NonRecursive).map_err(|error| error.to_string())
        });
        self.is_watching = watched.is_ok();
        if let (Err(cause), false) = (watched, self.has_warned) {
            tracing::warn!("cannot watch the drop folder, so it is polled: {cause}");
        }
        self.has_warned = !self.is_watching;
        prepared.is_ok()
    }

    /// The longest that the daemon may sleep.
    pub(crate) fn scan_interval(&self) -> Duration {
        if self.is_watching { SLOW_SCAN } else { POLLING_SCAN }
    }
}
