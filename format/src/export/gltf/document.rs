//! A glTF document being built, and its two containers.

use std::borrow::Cow;
use std::io::{self, Write};

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use bytemuck::Pod;
use serde_json::{Value, json};

use crate::export::job::Job;
use crate::{Error, ErrorKind, Result};

/// Either way the output is one file, so that it can appear whole or not at all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    /// GLB.
    Binary,
    /// JSON, with the buffer in a data URI.
    Text,
}

/// What an accessor's data is for.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Vertices,
    Indices,
    Other,
}

/// A number that an accessor can hold.
pub(super) trait Component: Pod {
    const CODE: u32;
}

impl Component for u16 {
    const CODE: u32 = 5123;
}

impl Component for u32 {
    const CODE: u32 = 5125;
}

impl Component for f32 {
    const CODE: u32 = 5126;
}

/// The JSON, and the pieces of buffer 0. Tracks are borrowed, so that a long take is not copied.
pub(super) struct Document<'a> {
    pub(super) json: Value,
    blocks: Vec<Cow<'a, [u8]>>,
    length: usize,
}

impl Default for Document<'_> {
    fn default() -> Self {
        let generator = concat!("posetape ", env!("CARGO_PKG_VERSION"));
        Self::new(json!({ "asset": { "version": "2.0", "generator": generator } }))
    }
}

impl<'a> Document<'a> {
    /// `json` is an object. Any `buffers` that it lists come after buffer 0.
    pub(super) fn new(json: Value) -> Self {
        Self { json, blocks: Vec::new(), length: 0 }
    }

    /// The length of a top-level list.
    pub(super) fn count(&self, list: &str) -> usize {
        self.json[list].as_array().map_or(0, Vec::len)
    }

    /// Appends to a top-level list, and returns the item's index.
    pub(super) fn push(&mut self, list: &str, item: Value) -> usize {
        match &mut self.json[list] {
            Value::Array(items) => items.push(item),
            missing => *missing = Value::Array(vec![item]),
        }
        self.count(list) - 1
    }

    /// Appends to buffer 0, and returns the offset.
    pub(super) fn append(&mut self, bytes: Cow<'a, [u8]>) -> usize {
        let offset = self.length;
        self.length += bytes.len().next_multiple_of(4);
        self.blocks.push(bytes);
        offset
    }

    pub(super) fn view(&mut self, bytes: Cow<'a, [u8]>, usage: Usage) -> usize {
        let length = bytes.len();
        let mut view =
            json!({ "buffer": 0, "byteOffset": self.append(bytes), "byteLength": length });
        match usage {
            Usage::Vertices => view["target"] = 34962.into(),
            Usage::Indices => view["target"] = 34963.into(),
            Usage::Other => {}
        }
        self.push("bufferViews", view)
    }

    /// Adds an accessor whose elements have `width` numbers each.
    pub(super) fn accessor<T: Component>(
        &mut self,
        numbers: Cow<'a, [T]>,
        width: usize,
        usage: Usage,
    ) -> usize {
        let count = numbers.len() / width;
        let bytes = match numbers {
            Cow::Borrowed(numbers) => Cow::Borrowed(bytemuck::cast_slice(numbers)),
            Cow::Owned(numbers) => Cow::Owned(bytemuck::cast_slice(&numbers).to_vec()),
        };
        let kind = match width {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{width}"),
        };
        let view = self.view(bytes, usage);
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": T::CODE, "count": count, "type": kind }),
        )
    }

    /// Adds an accessor that states its bounds, as those of positions and key times must.
    pub(super) fn bounded(&mut self, numbers: Cow<'a, [f32]>, width: usize, usage: Usage) -> usize {
        let bound = |pick: fn(f32, f32) -> f32| -> Value {
            let part = |part| numbers.iter().copied().skip(part).step_by(width).reduce(pick);
            (0..width).map(part).collect()
        };
        let (min, max) = (bound(f32::min), bound(f32::max));
        let index = self.accessor(numbers, width, usage);
        self.json["accessors"][index]["min"] = min;
        self.json["accessors"][index]["max"] = max;
        index
    }

    pub(super) fn write(mut self, job: &mut Job<'_>, container: Container) -> Result<()> {
        let later = self.json.as_object_mut().and_then(|json| json.shift_remove("buffers"));
        let later = later.iter().filter_map(Value::as_array).flatten();
        let later: String = later.map(|buffer| format!(",{buffer}")).collect();
        // The list of buffers is written by hand, so that a data URI can be streamed into it.
        let mut head = self.json.to_string();
        head.pop();
        head += &format!(r#","buffers":[{{"byteLength":{}"#, self.length);
        let tail = format!("}}{later}]}}");

        if container == Container::Text {
            return job.write(|out, progress| {
                write!(out, r#"{head},"uri":"data:application/octet-stream;base64,"#)?;
                let mut encoder = EncoderWriter::new(out, &BASE64_STANDARD);
                self.write_buffer(&mut encoder, progress)?;
                writeln!(encoder.finish()?, "\"{tail}")
            });
        }
        let mut text = (head + &tail).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let total = u32::try_from(28 + text.len() + self.length).map_err(|_| {
            let message = "would pass GLB's limit of 4 GiB; lower --fps, or write a part with --subject, --from and --to";
            Error::new(ErrorKind::Limit, message)
        })?;
        job.write(|out, progress| {
            let tag = u32::from_le_bytes;
            let header = [tag(*b"glTF"), 2, total, text.len() as u32, tag(*b"JSON")];
            out.write_all(bytemuck::cast_slice(&header))?;
            out.write_all(&text)?;
            out.write_all(bytemuck::cast_slice(&[self.length as u32, tag(*b"BIN\0")]))?;
            self.write_buffer(out, progress)
        })
    }

    fn write_buffer(&self, out: &mut impl Write, progress: &mut dyn FnMut(f64)) -> io::Result<()> {
        let mut written = 0;
        for block in &self.blocks {
            out.write_all(block)?;
            out.write_all(&[0; 3][..block.len().next_multiple_of(4) - block.len()])?;
            written += block.len();
            progress(written as f64 / self.length as f64);
        }
        Ok(())
    }
}
