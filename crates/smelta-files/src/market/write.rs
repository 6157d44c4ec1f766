//! Writing a file, whose lines are formatted on all threads.

use std::io::{self, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::write::GzEncoder;
use smelta_boost::Host;

use super::header::{Field, Header};

/// The lines that one task formats.
const PIECE_LINES: usize = 1 << 14;

/// The entries' values. A complex one is two floats.
#[allow(missing_docs)]
pub enum Values {
    None,
    Float32(Vec<f32>),
    Float64(Vec<f64>),
    Signed(Vec<i64>),
    Unsigned(Vec<u64>),
}

/// All that a file says.
pub struct Listing<'a> {
    /// Its count is that of the entries here.
    pub header: Header,
    /// Text for below the banner.
    pub comment: &'a str,
    /// The rows and columns, from 0, unless it is dense.
    pub places: Option<[Vec<i64>; 2]>,
    /// In the order that they are written.
    pub values: Values,
    /// The significant digits of floats. Without it they have as few as give the same number again.
    pub precision: Option<usize>,
}

/// Writes it, with or without gzip.
pub fn write(host: Host, listing: &Listing, file: &mut dyn Write, is_gzip: bool) -> io::Result<()> {
    let mut emit = |text: &[u8]| file.write_all(text);
    // Gzip allows a series of streams, so each thread compresses its own.
    let packed = |text: Vec<u8>| -> io::Result<Vec<u8>> {
        if !is_gzip {
            return Ok(text);
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&text)?;
        encoder.finish()
    };
    emit(&packed(listing.heading().into_bytes())?)?;
    let (count, batch) = (listing.header.count, 4 * host.threads() * PIECE_LINES);
    for first in (0..count).step_by(batch) {
        let lines = |piece: Range<usize>| packed(listing.lines(first + piece.start..first + piece.end));
        host.map(batch.min(count - first), PIECE_LINES, &lines).into_iter().try_for_each(|piece| emit(&piece?))?;
    }
    Ok(())
}

impl Listing<'_> {
    fn heading(&self) -> String {
        let Header { shape: [rows, columns], count, is_dense, field, symmetry, .. } = self.header;
        let (format, comment) = (self.header.format(), self.comment.replace("\r\n", "\n").replace(['\r', '\n'], "\n%"));
        let count = if is_dense { String::new() } else { format!(" {count}") };
        format!("%%MatrixMarket matrix {format} {field} {symmetry}\n%{comment}\n{rows} {columns}{count}\n")
    }

    fn lines(&self, entries: Range<usize>) -> Vec<u8> {
        let mut text = Vec::with_capacity(32 * entries.len());
        let (mut integer, mut float) = (itoa::Buffer::new(), zmij::Buffer::new());
        let parts = if self.header.field == Field::Complex { 2 } else { 1 };
        for entry in entries {
            let mut put = |word: &str| {
                text.extend_from_slice(word.as_bytes());
                text.push(b' ');
            };
            self.places.iter().flatten().for_each(|indices| put(integer.format(indices[entry] + 1)));
            for nth in entry * parts..(entry + 1) * parts {
                match (&self.values, self.precision.map(|digits| digits.saturating_sub(1))) {
                    (Values::None, _) => {}
                    (Values::Signed(values), _) => put(integer.format(values[nth])),
                    (Values::Unsigned(values), _) => put(integer.format(values[nth])),
                    (Values::Float32(values), None) => put(float.format(values[nth])),
                    (Values::Float64(values), None) => put(float.format(values[nth])),
                    (Values::Float32(values), Some(places)) => put(&format!("{:.places$e}", values[nth])),
                    (Values::Float64(values), Some(places)) => put(&format!("{:.places$e}", values[nth])),
                }
            }
            text.pop();
            text.push(b'\n');
        }
        text
    }
}
