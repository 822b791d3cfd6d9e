//! Real processes are killed, and the sequence is compared with what the game pushed.
//! These tests run on every system.

mod random;
mod steps;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use posetape_tests::{Stage, files_in, posetape, run, wait_until};

fn victim(stage: &Stage, arguments: &[&str]) -> Command {
    let mut command = stage.command(env!("CARGO_BIN_EXE_posetape-victim"));
    command.args(arguments).stdin(Stdio::piped());
    command
}

/// Lets a successor finish, and returns the one file that is left in either output folder.
fn finish(stage: &Stage, out: &str) -> PathBuf {
    // Windows frees a dead process's locks a moment after its death.
    wait_until("the drop is gone", || {
        run(posetape!(stage, "daemon", "--once", "--out", out)).exits(0);
        files_in(&stage.drops()).is_empty()
    });
    let files = [files_in(&stage.out()), files_in(&stage.path("elsewhere"))].concat();
    let [file] = &files[..] else { panic!("not one file: {files:?}") };
    assert!(file.ends_with("take.ptape"), "{file:?}");
    file.clone()
}
