//! A file's bytes, as often as they are wanted: out of gzip, and as text.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use encoding_rs::Encoding;
use flate2::bufread::MultiGzDecoder;
use smelta_core::{Error, Result, bail, error};

use crate::{decoding, io_error};

/// How the files that can't be read begin, what they are, and what to do.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz: unpack it, or save the table as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook: save the table as CSV"),
    (b"PAR1\x15", "Parquet: save the table as CSV, or read it with Arrow in Python"),
    (b"ARROW1\0", "an Arrow file: save the table as CSV, or read it with Arrow in Python"),
    (b"\x28\xb5\x2f\xfd", "compressed by zstd: unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed by xz: unpack it, or use gzip"),
    (b"BZh91AY", "compressed by bzip2: unpack it, or use gzip"),
    (b"______LightGBM_Binary", "LightGBM's binary dataset: give the file that it was made from"),
    (b"\xff\xfe\0\0", "text in UTF-32: save it as UTF-8"),
    (b"\0\0\xfe\xff", "text in UTF-32: save it as UTF-8"),
];

pub(crate) struct Source {
    file: File,
    is_gzip: bool,
    /// That of its text, unless it has a byte-order mark.
    encoding: &'static Encoding,
}

impl Source {
    pub fn open(path: &Path, encoding: &str) -> Result<Self> {
        let mut file = File::open(path).map_err(io_error)?;
        if !file.metadata().map_err(io_error)?.is_file() {
            file = spooled(&mut file).map_err(io_error)?;
        }
        Self::of(file, encoding)
    }

    /// The rest of a stream.
    pub fn copy_of(stream: &mut dyn Read, encoding: &str) -> Result<Self> {
        Self::of(spooled(stream).map_err(io_error)?, encoding)
    }

    fn of(file: File, encoding: &str) -> Result<Self> {
        let mut source = Self { file, is_gzip: false, encoding: decoding::named(encoding)? };
        source.is_gzip = source.start(2)? == [0x1f, 0x8b];
        let start = source.start(512)?;
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            bail!(Format, "this is {what}");
        }
        if start.get(257..262) == Some(b"ustar") && start.contains(&0) {
            bail!(Format, "this is a tar archive: unpack it");
        }
        Ok(source)
    }

    /// Up to so many of the first bytes.
    pub fn start(&self, length: usize) -> Result<Vec<u8>> {
        first_bytes(self.reader()?, length)
    }

    /// The same as [decoded](decoding::decoded) text, and its encoding.
    pub fn text_start(&self, length: usize) -> Result<(Vec<u8>, &'static Encoding)> {
        let (text, encoding) = decoding::decoded(self.reader()?, self.encoding).map_err(read_error)?;
        Ok((first_bytes(text, length)?, encoding))
    }

    /// It ends the use of any earlier reader.
    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        (&self.file).rewind().map_err(io_error)?;
        Ok(match self.is_gzip {
            true => Box::new(MultiGzDecoder::new(BufReader::with_capacity(1 << 16, &self.file))),
            false => Box::new(&self.file),
        })
    }

    /// The [decoded](decoding::decoded) text from `offset` on.
    pub fn text(&self, offset: usize) -> Result<Box<dyn Read + Send + '_>> {
        let (mut text, _) = decoding::decoded(self.reader()?, self.encoding).map_err(read_error)?;
        io::copy(&mut text.by_ref().take(offset as u64), &mut io::sink()).map_err(read_error)?;
        Ok(text)
    }

    /// The same bytes in a file that can be read anywhere.
    pub fn into_plain(self) -> Result<File> {
        if self.is_gzip { spooled(&mut self.reader()?).map_err(read_error) } else { Ok(self.file) }
    }
}

fn first_bytes(reader: impl Read, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(length as u64).read_to_end(&mut bytes).map_err(read_error)?;
    Ok(bytes)
}

/// A copy in a temporary file, since a pipe can be read only once.
fn spooled(reader: &mut dyn Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(reader, &mut copy)?;
    Ok(copy)
}

pub(crate) fn read_error(cause: io::Error) -> Error {
    match cause.raw_os_error() {
        None if cause.kind() != io::ErrorKind::OutOfMemory => {
            error!(Format, "its gzip stream is damaged or cut short: {cause}")
        }
        _ => io_error(cause),
    }
}
