//! One export under way: its input, its output file, its progress and its notes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::{Engine, ExportOptions, Exported};
pub(super) use crate::model::names::{count, quoted};
use crate::write::storage::Staged;
use crate::{Convention, Error, Handedness, Keys, Rate, Result, Sequence, Up};

/// The part of the progress bar that baking gets. Writing gets the rest.
const BAKING: f64 = 0.5;

/// The buffered output file. It can seek.
pub(super) type Out<'a> = BufWriter<&'a File>;

/// What a format's `write` is given.
pub(super) struct Job<'a> {
    pub(super) sequence: &'a Sequence,
    pub(super) options: &'a ExportOptions,
    pub(super) path: &'a Path,
    staged: Staged,
    progress: &'a mut dyn FnMut(f64),
    done: f64,
    notes: Vec<String>,
}

impl<'a> Job<'a> {
    /// Fails at once if the output cannot be made, rather than after the work.
    pub(super) fn new(
        sequence: &'a Sequence,
        path: &'a Path,
        options: &'a ExportOptions,
        progress: &'a mut dyn FnMut(f64),
    ) -> Result<Self> {
        let staged = Staged::create(path, options.if_exists)?;
        Ok(Self { sequence, options, path, staged, progress, done: 0.0, notes: Vec::new() })
    }

    /// Tells the user something, once.
    pub(super) fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Tells the user what is true of `names`, if there are any.
    pub(super) fn note_names<'n>(&mut self, what: &str, names: impl IntoIterator<Item = &'n str>) {
        let names = quoted(names);
        if !names.is_empty() {
            self.note(format!("{what}: {names}"));
        }
    }

    /// The rate for a format that needs even keys: the one asked for, the engine's or the take's.
    pub(super) fn even_rate(&self) -> Result<Rate> {
        match (self.options.rate, self.options.engine, self.sequence.rate()) {
            (Some(rate), ..) => Ok(rate),
            // Godot resamples all that it imports at 30 fps.
            (_, Some(Engine::Godot), _) | (.., None) => Rate::new(30, 1),
            // Unreal's importers take whole rates.
            (_, Some(Engine::Unreal), Some(own)) => Rate::new((own.fps().round() as u32).max(1), 1),
            (.., Some(own)) => Ok(own),
        }
    }

    /// The keys for a format that takes any times: the stored ones, unless a rate or engine is asked for.
    pub(super) fn keys(&self) -> Result<Keys> {
        let is_even = self.options.rate.is_some() || self.options.engine.is_some();
        Ok(if is_even { Keys::Uniform(self.even_rate()?) } else { Keys::Stored })
    }

    /// The convention for a format that takes any: the engine's own, or else the take's.
    pub(super) fn free_convention(&self) -> Convention {
        match self.options.engine {
            Some(Engine::Unreal) => Convention::UNREAL,
            Some(Engine::Unity) => Convention::UNITY,
            Some(Engine::Godot) => Convention::GLTF,
            Some(Engine::Blender) => Convention::new(Up::Z, Handedness::Right, 1.0),
            None => self.sequence.info().convention,
        }
    }

    /// Reports the part of baking that is done.
    pub(super) fn baked(&mut self, part: f64) {
        self.advance(part * BAKING);
    }

    fn advance(&mut self, done: f64) {
        if done >= self.done + 0.001 && done < 1.0 {
            self.done = done;
            (self.progress)(done);
        }
    }

    /// Fills the output. `fill` is given the file, and a function to call with the part that it has
    /// written, which is cheap enough to call for each key.
    pub(super) fn write<T>(
        &mut self,
        fill: impl FnOnce(&mut Out<'_>, &mut dyn FnMut(f64)) -> io::Result<T>,
    ) -> Result<T> {
        let path = self.path;
        let failed = |cause| Error::io("write it", path, &cause);
        let file = self.staged.file().try_clone().map_err(failed)?;
        let mut out = BufWriter::with_capacity(256 << 10, &file);
        let value = fill(&mut out, &mut |part| self.advance(BAKING + part * (1.0 - BAKING)));
        value.and_then(|value| out.flush().map(|()| value)).map_err(failed)
    }

    /// Gives the output its name.
    pub(super) fn finish(self) -> Result<Exported> {
        self.staged.commit()?;
        (self.progress)(1.0);
        Ok(Exported { notes: self.notes })
    }
}
