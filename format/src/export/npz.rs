//! Writing NumPy's `.npz`: an uncompressed ZIP of `.npy` arrays, which `docs/converting.md` lists.

use std::io::{self, BufWriter, Write};

use bytemuck::Pod;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::clip::{Actor, Clip, missing};
use super::job::{Job, Out};
use crate::motion::joint::{self, Joint};
use crate::read::subject::SAME_TIME;
use crate::{Composition, Convention, Events, Handedness, Presence, Result, TakeInfo, Up};

pub(super) fn write(job: &mut Job<'_>) -> Result<()> {
    let sequence = job.sequence;
    let convention = job.free_convention();
    let clip = job.bake(convention, job.keys()?)?;
    let events = sequence.events()?;
    job.write(|out, progress| {
        let mut archive = Archive { zip: ZipWriter::new(out), prefix: String::new() };
        archive.take(sequence.info(), &convention, &clip)?;
        let rate = clip.actors[0].baked.rate.or(sequence.rate());
        archive.array("fps", "<f8", &[], [rate.map_or(f64::NAN, |rate| rate.fps())])?;
        for (index, actor) in clip.actors.iter().enumerate() {
            if index > 0 {
                archive.prefix = format!("{index}/");
            }
            let mut share = |part: f64| progress((index as f64 + part) / clip.actors.len() as f64);
            archive.actor(actor, &events)?;
            archive.transforms(actor, convention.composition, &mut share)?;
        }
        archive.zip.finish()?;
        Ok(())
    })
}

struct Archive<'o, 'f> {
    zip: ZipWriter<&'o mut Out<'f>>,
    /// What the names of the arrays begin with.
    prefix: String,
}

impl Archive<'_, '_> {
    fn take(
        &mut self,
        take: &TakeInfo,
        convention: &Convention,
        clip: &Clip<'_>,
    ) -> io::Result<()> {
        let timecode = take.timecode.map(|code| code.after(clip.start).to_string());
        let take_number = take.take_number.map(|number| number.to_string());
        for (name, text) in [
            ("name", take.name.as_str()),
            ("source", &take.source),
            ("slate", &take.slate),
            ("take_number", &take_number.unwrap_or_default()),
            ("timecode", &timecode.unwrap_or_default()),
            ("up", if convention.up == Up::Y { "y" } else { "z" }),
            (
                "handedness",
                if convention.handedness == Handedness::Right { "right" } else { "left" },
            ),
            (
                "composition",
                if convention.composition == Composition::Matrix { "matrix" } else { "shear-free" },
            ),
        ] {
            self.texts(name, &[], [text].into_iter())?;
        }
        self.array("metres_per_unit", "<f8", &[], [convention.metres_per_unit])?;
        let pairs = take.metadata.iter().flat_map(|(key, value)| [key.as_str(), value]);
        self.texts("metadata", &[take.metadata.len(), 2], pairs)?;
        self.texts("subjects", &[clip.actors.len()], clip.actors.iter().map(Actor::name))?;

        let (markers, shape) = (clip.markers.iter(), [clip.markers.len()]);
        self.texts("marker_names", &shape, markers.clone().map(|marker| marker.name.as_str()))?;
        self.texts("marker_texts", &shape, markers.clone().map(|marker| marker.text.as_str()))?;
        self.array("marker_times", "<f8", &shape, markers.clone().map(|marker| marker.time))?;
        self.array("marker_durations", "<f8", &shape, markers.clone().map(|m| m.duration))?;
        self.array("marker_subjects", "<i4", &shape, markers.map(|m| index_or_none(m.subject)))
    }

    fn actor(&mut self, actor: &Actor<'_>, events: &Events) -> io::Result<()> {
        let (baked, metadata) = (&actor.baked, &actor.subject.info().metadata);
        let pairs = metadata.iter().flat_map(|(key, value)| [key.as_str(), value]);
        self.texts("subject_metadata", &[metadata.len(), 2], pairs)?;

        let (bones, count) = (baked.skeleton.bones().iter(), baked.bones.len());
        self.texts("names", &[count], bones.clone().map(|bone| bone.name.as_str()))?;
        self.array("parents", "<i4", &[count], bones.clone().map(|b| index_or_none(b.parent)))?;
        let rest = bones.map(|bone| bone.rest);
        self.array("rest_translations", "<f4", &[count, 3], rest.clone().map(|r| r.translation))?;
        self.array("rest_rotations", "<f4", &[count, 4], rest.clone().map(|r| r.rotation))?;
        self.array("rest_scales", "<f4", &[count, 3], rest.map(|r| r.scale))?;

        let keys = baked.times.len();
        self.array("times", "<f8", &[keys], baked.times.iter().copied())?;
        self.array("frames", "<u8", &[keys], baked.frames.iter().copied())?;
        self.mask("gaps", gaps(actor, events))?;
        self.mask("alive", baked.presence.iter().map(|&p| p != Presence::Absent).collect())?;
        self.mask("cuts", (0..keys).map(|key| actor.cuts.binary_search(&key).is_ok()).collect())?;

        let (curves, count) = (baked.curves.iter(), baked.curves.len());
        self.texts("curve_names", &[count], curves.clone().map(|curve| curve.name.as_str()))?;
        self.array("curve_starts", "<i8", &[count], curves.clone().map(|c| c.first_key as i64))?;
        let row = |key: usize| curves.clone().map(move |curve| curve.values[key]);
        self.array("curves", "<f4", &[keys, count], (0..keys).flat_map(row))
    }

    fn transforms(
        &mut self,
        Actor { baked, .. }: &Actor<'_>,
        rule: Composition,
        progress: &mut dyn FnMut(f64),
    ) -> io::Result<()> {
        let (keys, bones) = (baked.times.len(), baked.bones.len());
        let cells = || (0..keys).flat_map(|key| baked.bones.iter().map(move |track| (key, track)));
        self.array("translations", "<f4", &[keys, bones, 3], cells().map(|(k, t)| t.positions[k]))?;
        progress(0.15);
        self.array("rotations", "<f4", &[keys, bones, 4], cells().map(|(k, t)| t.rotations[k]))?;
        progress(0.3);
        self.array("scales", "<f4", &[keys, bones, 3], cells().map(|(k, t)| t.scales[k]))?;
        let world = (0..keys).flat_map(|key| {
            progress(0.45 + 0.55 * key as f64 / keys as f64);
            let mut joints: Vec<_> = baked.bones.iter().map(|t| Joint::from(&t.at(key))).collect();
            joint::to_component(&baked.skeleton, rule, &mut joints);
            joints.into_iter().map(|joint| joint.translation.as_vec3().to_array())
        });
        self.array("world_positions", "<f4", &[keys, bones, 3], world)
    }

    fn mask(&mut self, name: &str, mask: Vec<bool>) -> io::Result<()> {
        self.array(name, "|b1", &[mask.len()], mask.into_iter().map(u8::from))
    }

    /// Fixed-width Unicode, which loads without pickle.
    fn texts<'t>(
        &mut self,
        name: &str,
        shape: &[usize],
        texts: impl Iterator<Item = &'t str> + Clone,
    ) -> io::Result<()> {
        let width = texts.clone().map(|text| text.chars().count()).fold(1, usize::max);
        let padded = |text: &'t str| text.chars().map(u32::from).chain([0].into_iter().cycle());
        self.array(name, &format!("<U{width}"), shape, texts.flat_map(|t| padded(t).take(width)))
    }

    /// `items` fill an array of NumPy's `dtype`, in row-major order.
    fn array<T: Pod>(
        &mut self,
        name: &str,
        dtype: &str,
        shape: &[usize],
        items: impl IntoIterator<Item = T>,
    ) -> io::Result<()> {
        const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
        let shape: String = shape.iter().map(|length| format!("{length},")).collect();
        let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape})}}");
        // The data begins at a multiple of 64 bytes.
        let width = (MAGIC.len() + 3 + header.len()).next_multiple_of(64) - MAGIC.len() - 3;

        // ZIP64 throughout, as NumPy itself writes it, so that no array is too large.
        let options = SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .large_file(true);
        self.zip.start_file(format!("{}{name}.npy", self.prefix), options)?;
        let mut out = BufWriter::with_capacity(64 << 10, &mut self.zip);
        out.write_all(MAGIC)?;
        out.write_all(&(width as u16 + 1).to_le_bytes())?;
        writeln!(out, "{header:width$}")?;
        items.into_iter().try_for_each(|item| out.write_all(bytemuck::bytes_of(&item)))?;
        out.flush()
    }
}

fn index_or_none(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}

/// The keys that bridge missing poses, and the first key after any that fall between two keys.
fn gaps(Actor { subject, baked, .. }: &Actor<'_>, events: &Events) -> Vec<bool> {
    let mut mask: Vec<_> = baked.presence.iter().map(|&p| p == Presence::InGap).collect();
    for (_, [time, _]) in missing(events).filter(|(owner, _)| *owner == subject.index()) {
        let key = baked.times.partition_point(|key| baked.start + key < time - SAME_TIME);
        if key > 0 && key < mask.len() && baked.presence[key - 1] != Presence::InGap {
            mask[key] = true;
        }
    }
    mask
}
