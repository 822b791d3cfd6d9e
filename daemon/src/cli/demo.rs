//! `posetape demo`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use clap::ValueEnum;
use posetape_capture::TakeOptions;
use posetape_format::Sequence;

use super::input::{Out, Reading};
use super::replay::{Playback, play};
use super::{Outcome, info, record, walk};

/// Records a built-in walk, or FILE, from a second process through shared memory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  posetape demo --out takes")]
pub(super) struct Args {
    /// A .ptape, BVH, glTF or FBX file to record instead of the walk
    file: Option<PathBuf>,
    #[command(flatten)]
    out: Out,
    #[command(flatten)]
    reading: Reading,
}

pub(super) fn run(args: &Args) -> Outcome {
    let (status, files) = record::record(&args.out.out, &Default::default(), game(args)?)?;
    // The game has said what was wrong with its file.
    let Some(file) = files.last().filter(|_| status.success()) else {
        return Ok(ExitCode::FAILURE);
    };
    let sequence = Sequence::open(file)?;
    sequence.verify()?;
    let mut out = io::stdout().lock();
    writeln!(out, "Recorded {}\n", file.display())?;
    info::describe(&mut out, &sequence, &sequence.subjects().collect::<Vec<_>>(), false)?;
    Ok(ExitCode::SUCCESS)
}

fn game(args: &Args) -> io::Result<Command> {
    let mut game = Command::new(std::env::current_exe()?);
    game.stdout(Stdio::null());
    let Some(file) = &args.file else {
        game.arg("demo-walk");
        return Ok(game);
    };
    let Reading { clip, subject, unit, bvh_positions } = &args.reading;
    let rule = bvh_positions.and_then(|rule| rule.to_possible_value());
    game.args(["replay", "--speed=max"])
        .args(clip.iter().map(|clip| format!("--clip={clip}")))
        .args(subject.iter().map(|subject| format!("--subject={subject}")))
        .args(unit.iter().map(|unit| format!("--unit={unit}")))
        .args(rule.iter().map(|rule| format!("--bvh-positions={}", rule.get_name())))
        .arg("--")
        .arg(file);
    Ok(game)
}

/// The second process.
pub(super) fn play_walk() -> Outcome {
    let walk = walk::sequence()?;
    let playback = Playback { copies: 1, seconds: None, speed: f64::INFINITY };
    play(
        &walk,
        &walk.subjects().collect::<Vec<_>>(),
        walk.info(),
        &TakeOptions::default(),
        &playback,
    )?;
    Ok(ExitCode::SUCCESS)
}
