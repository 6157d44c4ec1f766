//! The header of a `.npy` file: a magic string, a version, a length, and a Python dictionary.

use std::io::Read;

use smelta_core::{Class, DType, Result, Shape, ShapeText, bail, error};

use super::literal::{Literals, excerpt};
use crate::io_error;

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// The elements start at a multiple of this.
const ALIGNMENT: usize = 64;
/// NumPy leaves room for the first axis's length to grow to this many digits.
const GROWTH_DIGITS: usize = 21;
/// Far more than any array of numbers needs.
const MAX_TEXT_BYTES: u32 = 1 << 20;

const KINDS: [(char, Class); 5] =
    [('b', Class::Bool), ('i', Class::Signed), ('u', Class::Unsigned), ('f', Class::Float), ('c', Class::Complex)];

/// What a header says.
#[derive(Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Header {
    pub dtype: DType,
    pub is_big_endian: bool,
    pub is_column_major: bool,
    pub shape: Shape,
}

impl Header {
    /// Reads up to the first element, and no further.
    pub fn read(source: &mut impl Read) -> Result<Self> {
        check_magic(&read_at_most(source, MAGIC.len())?)?;
        let mut field = |bytes: usize| match read_at_most(source, bytes)? {
            field if field.len() == bytes => Ok(field),
            _ => Err(error!(Format, "the file is cut short within its header")),
        };
        let version = field(2)?;
        let length = match (version[0], version[1]) {
            (1, 0) => field(2)?,
            (2 | 3, 0) => field(4)?,
            (major, minor) => bail!(Format, "the format's version is {major}.{minor}, not 1.0, 2.0 or 3.0"),
        };
        let length = length.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte));
        if length > MAX_TEXT_BYTES {
            bail!(Format, "the header claims {length} bytes, more than the limit of {MAX_TEXT_BYTES}");
        }
        // The versions' encodings differ only in the names of fields, which are refused anyway.
        Self::parse(&String::from_utf8_lossy(&field(length as usize)?))
    }

    fn parse(text: &str) -> Result<Self> {
        let (mut element, mut order, mut shape) = (None, None, None);
        let mut text = Literals::new(text);
        text.items(["{", "}"], |text| {
            let key = text.string()?;
            text.expect(":")?;
            match key {
                "descr" if text.accept("[") || text.accept("(") => {
                    bail!(Format, "it has a structured dtype; save each field as an array of its own")
                }
                "descr" => element = Some(parse_type(text.string()?)?),
                "fortran_order" => order = Some(text.boolean()?),
                "shape" => {
                    let shape = shape.insert(Shape::new());
                    text.items(["(", ")"], |text| text.length().map(|length| shape.push(length)))?;
                }
                _ => bail!(Format, "the header is malformed: it has the unknown key {:?}", excerpt(key)),
            }
            Ok(())
        })?;
        text.expect_end()?;

        let missing = |key| error!(Format, "the header is malformed: it lacks the key {key:?}");
        let (dtype, is_big_endian) = element.ok_or_else(|| missing("descr"))?;
        let is_column_major = order.ok_or_else(|| missing("fortran_order"))?;
        let shape = shape.ok_or_else(|| missing("shape"))?;
        smelta_core::check_shape("header", &shape).map_err(|cause| error!(Format, "{cause}"))?;
        Ok(Self { dtype, is_big_endian, is_column_major, shape })
    }
}

/// NumPy's header for a little-endian, row-major array. With at most 32 axes, version 1.0 always has room.
pub fn encode(dtype: DType, shape: &[usize]) -> Vec<u8> {
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let (kind, _) = KINDS.into_iter().find(|&(_, class)| class == dtype.class()).expect("every class has a letter");
    let descr = format!("{order}{kind}{}", dtype.size());
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {}, }}", ShapeText(shape));
    let growth = shape.first().map_or(0, |length| GROWTH_DIGITS - length.to_string().len());
    let start = MAGIC.len() + 4;
    // There is always a space of padding before the newline.
    let length = (start + text.len() + growth + 2).next_multiple_of(ALIGNMENT) - start;
    let text = format!("{text:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}

fn read_at_most(source: &mut impl Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(count as u64).read_to_end(&mut bytes).map_err(io_error)?;
    Ok(bytes)
}

fn check_magic(start: &[u8]) -> Result<()> {
    let cause = match start {
        [] => "the file is empty",
        _ if MAGIC.starts_with(start) => return Ok(()),
        [b'P', b'K', 3 | 5, ..] => "it is a .npz (zip) archive; unzip it, and load the .npy files within",
        [0x1f, 0x8b, ..] => "it is compressed with gzip; decompress it first",
        [0x80, 2..=5, ..] => "it is a pickle, and pickles are never loaded",
        _ => "it isn't a .npy file: it doesn't start with \\x93NUMPY",
    };
    bail!(Format, "{cause}")
}

/// The type that a string such as `<f4` names, and whether it is big-endian.
fn parse_type(descr: &str) -> Result<(DType, bool)> {
    let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    let sized = |(kind, class)| DType::of(class, code.strip_prefix(kind)?.parse().ok()?);
    if let Some(dtype) = KINDS.into_iter().find_map(sized).or((code == "?").then_some(DType::Bool)) {
        return Ok((dtype, descr.starts_with('>')));
    }
    let cause = match code.chars().next() {
        Some('O') => "it holds pickled Python objects, and pickles are never loaded",
        Some('S' | 'U') => "it holds strings, not numbers",
        Some('M' | 'm') => "it holds dates or durations; save them as int64",
        _ => "Smelta has no such type",
    };
    bail!(Format, "its dtype is {:?}: {cause}", excerpt(descr))
}

#[cfg(test)]
mod tests {
    use smelta_core::ErrorKind;

    use super::*;

    #[test]
    fn a_damaged_header_is_refused_or_survives_a_round_trip() {
        let mut state = 1u64;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let pieces = ["(", ")", "[", "{", "}", ",", ":", "'", "\"", "L", "-", "0", "9999999999", "é", "\0", " ", "u"];
        let (mut accepted, mut refused) = (0, 0);
        for _ in 0..50_000 {
            let shape: Vec<_> = (0..below(4)).map(|_| below(1000)).collect();
            let mut bytes = encode(DType::ALL[below(14)], &shape);
            for _ in 0..=below(3) {
                let at = below(80);
                match below(3) {
                    0 => bytes[at] = below(256) as u8,
                    1 => bytes[at..].rotate_left(1 + below(4)),
                    _ => _ = bytes.splice(at..at, pieces[below(pieces.len())].bytes()),
                }
            }
            match Header::read(&mut &bytes[..]) {
                Ok(header) => {
                    let again = Header::read(&mut &encode(header.dtype, &header.shape)[..]).unwrap();
                    assert_eq!((again.dtype, again.shape), (header.dtype, header.shape));
                    accepted += 1;
                }
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Format, "{error}");
                    refused += 1;
                }
            }
        }
        assert!(accepted > 1000 && refused > 1000, "{accepted} accepted and {refused} refused");
    }
}
