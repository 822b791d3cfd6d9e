//! A private drop folder and output folder, and the ways to record in them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;

use posetape::{Daemon, DaemonOptions, Event, seal_finished};
use posetape_capture::{Take, TakeOptions};
use posetape_format::{Bone, Sequence, Skeleton, TakeInfo, Transform};
use tempfile::TempDir;

/// One test's folders. They are deleted with it.
pub struct Stage {
    folder: TempDir,
    /// Shared memory where there is some, as in real use.
    memory: TempDir,
}

impl Default for Stage {
    fn default() -> Self {
        let memory = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir());
        Self { folder: tempfile::tempdir().expect("a folder"), memory: memory.expect("a folder") }
    }
}

impl Stage {
    /// A path for a scratch file.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The drop folder.
    pub fn drops(&self) -> PathBuf {
        self.memory.path().join("drops")
    }

    /// The output folder.
    pub fn out(&self) -> PathBuf {
        self.path("takes")
    }

    /// A command that runs in this stage, with its folders as the defaults.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path());
        command.env("POSETAPE_DROPS", self.drops()).env("POSETAPE_OUT", self.out());
        command
    }

    /// Opens a take with a ring of `ring_bytes`.
    pub fn open(&self, info: &TakeInfo, ring_bytes: u64) -> Take {
        let mut options = TakeOptions::default();
        (options.drops, options.ring_bytes) = (Some(self.drops()), ring_bytes);
        Take::open(info, &options).expect("the take opens")
    }

    /// Options for a daemon on this stage.
    pub fn daemon_options(&self) -> DaemonOptions {
        let mut options = DaemonOptions::new(self.out());
        options.drops = Some(self.drops());
        options
    }

    /// Starts a daemon in this process.
    pub fn daemon(&self) -> Daemon {
        Daemon::start(&self.daemon_options(), drop).expect("the daemon starts")
    }

    /// Seals the one take that has ended, and verifies it.
    #[track_caller]
    pub fn seal(&self) -> Sequence {
        let (sender, events) = mpsc::channel();
        seal_finished(&self.daemon_options(), move |event| _ = sender.send(event))
            .expect("folders");
        let events: Vec<Event> = events.try_iter().collect();
        let [Event::Sealed { file, .. }] = events.as_slice() else {
            panic!("not one take: {events:?}")
        };
        let sequence = Sequence::open(file).expect("the sequence opens");
        sequence.verify().expect("the sequence verifies");
        sequence
    }

    /// The sequences in the output folder, by name.
    pub fn sequences(&self) -> Vec<PathBuf> {
        let mut files = files_in(&self.out());
        files.retain(|file| file.extension().is_some_and(|extension| extension == "ptape"));
        files
    }
}

/// What is in a folder, by name. A folder that does not exist is empty.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}

/// Bones `bone_0`, `bone_1` and so on, each the child of the one before.
pub fn chain(bones: usize) -> Skeleton {
    let bone = |index: usize| {
        Bone::new(format!("bone_{index}"), index.checked_sub(1), Transform::IDENTITY)
    };
    Skeleton::new((0..bones).map(bone).collect()).expect("a chain is a skeleton")
}

/// A file of the public test corpus, whose folder `POSETAPE_CORPUS` names.
pub fn corpus(file: &str) -> PathBuf {
    let folder =
        std::env::var_os("POSETAPE_CORPUS").expect("POSETAPE_CORPUS names the corpus folder");
    std::path::absolute(Path::new(&folder).join(file)).expect("a path")
}
