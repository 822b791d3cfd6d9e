//! The binary encoding: nested records of typed values, written in one pass.

use std::io::{self, Seek, SeekFrom, Write};

use bytemuck::{Pod, cast_slice};

/// FBX 2016, the first version whose offsets have 64 bits.
pub(super) const VERSION: i32 = 7500;
/// A record starts with its end offset, its count of values, their bytes and its name's length.
const HEADER_BYTES: usize = 25;
/// Records are completed in memory up to this size. The few that are larger cost a seek.
const BUFFER_BYTES: usize = 256 << 10;

// Autodesk's SDK reads an empty scene unless these three go together, by a rule that is not
// published. This set is the one that other open writers use.
pub(super) const FILE_ID: [u8; 16] = 0x28b32aeb_b624ccc2_bfc8b02a_a92bfcf1_u128.to_be_bytes();
pub(super) const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const FOOTER_ID: [u8; 16] = 0xfabcab09_d0c8d466_b176fb83_1cf7267e_u128.to_be_bytes();
const LAST_BYTES: [u8; 16] = 0xf85a8c6a_def5d97e_ece90ce3_758f290b_u128.to_be_bytes();

/// One of a record's values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'a> {
    Int(i32),
    Long(i64),
    Double(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Ints(&'a [i32]),
    Longs(&'a [i64]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
}

/// A file that is being written.
pub(super) struct Records<W> {
    out: W,
    /// The offset of `buffer` in the file.
    flushed: u64,
    buffer: Vec<u8>,
    /// The offset of each record that is open.
    open: Vec<u64>,
}

impl<W: Write + Seek> Records<W> {
    pub(super) fn new(out: W) -> Self {
        let buffer = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &VERSION.to_le_bytes()].concat();
        Self { out, flushed: 0, buffer, open: Vec::new() }
    }

    pub(super) fn position(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    /// Writes a record that holds only values.
    pub(super) fn leaf(&mut self, name: &str, values: &[Value<'_>]) -> io::Result<()> {
        self.open(name, values)?;
        self.end()
    }

    /// Starts a record that holds the records up to the matching [`close`](Self::close).
    pub(super) fn open(&mut self, name: &str, values: &[Value<'_>]) -> io::Result<()> {
        self.open.push(self.position());
        let header = self.buffer.len();
        self.buffer.extend([0; 8]);
        self.buffer.extend((values.len() as u64).to_le_bytes());
        self.buffer.extend([0; 8]);
        self.buffer.push(name.len() as u8);
        self.buffer.extend(name.as_bytes());
        let start = self.buffer.len();
        values.iter().try_for_each(|value| value.encode(&mut self.buffer))?;
        let length = (self.buffer.len() - start) as u64;
        self.buffer[header + 16..header + 24].copy_from_slice(&length.to_le_bytes());
        Ok(())
    }

    /// Ends a list of records. Autodesk's SDK needs the empty record even if the list is empty.
    pub(super) fn close(&mut self) -> io::Result<()> {
        self.buffer.extend([0; HEADER_BYTES]);
        self.end()
    }

    fn end(&mut self) -> io::Result<()> {
        if let Some(header) = self.open.pop() {
            self.patch(header, &self.position().to_le_bytes())?;
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.out.write_all(&self.buffer)?;
            self.flushed = self.position();
            self.buffer.clear();
        }
        Ok(())
    }

    /// Replaces bytes within one header or value that was written before.
    pub(super) fn patch(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if let Some(start) = offset.checked_sub(self.flushed) {
            self.buffer[start as usize..][..bytes.len()].copy_from_slice(bytes);
            return Ok(());
        }
        self.out.seek(SeekFrom::Start(offset))?;
        self.out.write_all(bytes)?;
        self.out.seek(SeekFrom::Start(self.flushed)).map(drop)
    }

    /// Writes the footer.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.buffer.extend([0; HEADER_BYTES]);
        self.buffer.extend(FOOTER_ID);
        self.buffer.extend([0; 4]);
        let padding = 16 - self.position() as usize % 16;
        self.buffer.extend(&[0; 16][..padding]);
        self.buffer.extend(VERSION.to_le_bytes());
        self.buffer.extend([0; 120]);
        self.buffer.extend(LAST_BYTES);
        self.out.write_all(&self.buffer)
    }

    /// Writes one entry of a `Properties70` record. `kind` is its type, label and flags.
    pub(super) fn property(
        &mut self,
        name: &str,
        kind: [&str; 3],
        values: &[Value<'_>],
    ) -> io::Result<()> {
        self.leaf("P", &[&[Value::Text(name)], &kind.map(Value::Text)[..], values].concat())
    }
}

impl Value<'_> {
    fn encode(self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let mut put = |code: u8, parts: &[&[u8]]| {
            bytes.push(code);
            parts.iter().for_each(|part| bytes.extend_from_slice(part));
        };
        match self {
            Self::Int(value) => put(b'I', &[&value.to_le_bytes()]),
            Self::Long(value) => put(b'L', &[&value.to_le_bytes()]),
            Self::Double(value) => put(b'D', &[&value.to_le_bytes()]),
            Self::Text(text) => put(b'S', &[&length(text.len())?, text.as_bytes()]),
            Self::Bytes(raw) => put(b'R', &[&length(raw.len())?, raw]),
            Self::Ints(array) => put(b'i', &[&array_header(array)?, cast_slice(array)]),
            Self::Longs(array) => put(b'l', &[&array_header(array)?, cast_slice(array)]),
            Self::Floats(array) => put(b'f', &[&array_header(array)?, cast_slice(array)]),
            Self::Doubles(array) => put(b'd', &[&array_header(array)?, cast_slice(array)]),
        }
        Ok(())
    }
}

/// The count of elements, "not compressed", and the count of bytes.
fn array_header<T: Pod>(array: &[T]) -> io::Result<Vec<u8>> {
    Ok([length(array.len())?, [0; 4], length(size_of_val(array))?].concat())
}

fn length(length: usize) -> io::Result<[u8; 4]> {
    let too_long = |_| io::Error::other("a curve passes FBX's 2 GiB; lower the rate, or trim");
    i32::try_from(length).map(i32::to_le_bytes).map_err(too_long)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file that keeps only its first bytes.
    struct Head {
        bytes: [u8; 64],
        position: u64,
    }

    impl Write for &mut Head {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            let kept = self.bytes.iter_mut().skip(self.position as usize);
            kept.zip(bytes).for_each(|(kept, byte)| *kept = *byte);
            self.position += bytes.len() as u64;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    impl Seek for &mut Head {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            let SeekFrom::Start(position) = to else { unreachable!() };
            self.position = position;
            Ok(position)
        }
    }

    #[test]
    fn a_record_may_end_past_four_gibibytes() {
        let mut file = Head { bytes: [0; 64], position: 0 };
        let mut records = Records::new(&mut file);
        let mebibyte = vec![0; 1 << 17];
        records.open("Objects", &[]).unwrap();
        for _ in 0..4097 {
            records.leaf("KeyTime", &[Value::Longs(&mebibyte)]).unwrap();
        }
        records.close().unwrap();
        records.finish().unwrap();
        let end = 27 + (25 + 7) + 4097 * (25 + 7 + 13 + (1_u64 << 20)) + 25;
        assert_eq!(file.bytes[27..35], end.to_le_bytes());
    }
}
