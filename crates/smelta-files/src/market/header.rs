//! The banner and the sizes.

use std::fmt;
use std::io::{BufRead, Read};
use std::str::FromStr;

use smelta_core::{DType, Error, Result, bail, error};

use crate::source::read_error;
use crate::text::quoted;

/// The most bytes in a line before the entries.
const LINE_BYTES: usize = 1 << 24;

/// What a Matrix Market file's values are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// Floats.
    Real,
    /// Signed integers.
    Integer,
    /// Integers from 0 up, which is SciPy's addition to the format.
    Unsigned,
    /// Pairs of floats.
    Complex,
    /// There are none, and each entry stands for 1.
    Pattern,
}

/// How a Matrix Market file's upper triangle follows from the lower one, which is then all that it lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Symmetry {
    /// It doesn't.
    #[default]
    General,
    /// It is the mirror image.
    Symmetric,
    /// It is the negated mirror image, and the diagonal is zero.
    Skew,
    /// It is the conjugated mirror image.
    Hermitian,
}

/// The first name of each is the one that is written.
const FIELDS: &[(&str, Field)] = &[
    ("real", Field::Real),
    ("integer", Field::Integer),
    ("complex", Field::Complex),
    ("pattern", Field::Pattern),
    ("unsigned-integer", Field::Unsigned),
    ("double", Field::Real),
];
const SYMMETRIES: &[(&str, Symmetry)] = &[
    ("general", Symmetry::General),
    ("symmetric", Symmetry::Symmetric),
    ("skew-symmetric", Symmetry::Skew),
    ("hermitian", Symmetry::Hermitian),
];
const ARE_DENSE: &[(&str, bool)] = &[("coordinate", false), ("array", true), ("coord", false)];
const ARE_VECTORS: &[(&str, bool)] = &[("matrix", false), ("vector", true)];

fn named<T: Copy>(what: &str, word: &str, names: &[(&str, T)]) -> Result<T> {
    let found = names.iter().find(|(name, _)| word.eq_ignore_ascii_case(name)).map(|&(_, value)| value);
    found.ok_or_else(|| {
        let names: Vec<_> = names.iter().map(|(name, _)| *name).collect();
        error!(Format, "the {what} is {}, and must be one of {}", quoted(word), names.join(", "))
    })
}

fn name_of<T: Copy + PartialEq>(value: T, names: &[(&'static str, T)]) -> &'static str {
    names.iter().find(|(_, named)| *named == value).expect("each has a name").0
}

impl FromStr for Field {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        named("field", word, FIELDS)
    }
}

impl FromStr for Symmetry {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        named("symmetry", word, SYMMETRIES)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(name_of(*self, FIELDS))
    }
}

impl fmt::Display for Symmetry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(name_of(*self, SYMMETRIES))
    }
}

/// What a file says of itself.
#[derive(Clone, Copy)]
pub struct Header {
    /// The numbers of rows and of columns.
    pub shape: [usize; 2],
    /// The entries that it lists.
    pub count: usize,
    /// Whether it lists every element, column by column, with no indices.
    pub is_dense: bool,
    /// Whether it gives only rows, of a single column.
    pub is_vector: bool,
    /// What its values are.
    pub field: Field,
    /// What follows from the entries that it lists.
    pub symmetry: Symmetry,
}

/// How far a file has been read.
#[derive(Default)]
pub(super) struct Progress {
    pub bytes: usize,
    pub lines: usize,
}

impl Header {
    pub(super) fn read(text: &mut dyn BufRead, line_end: u8) -> Result<(Self, Progress)> {
        let (mut progress, mut banner, mut bytes) = (Progress::default(), None, Vec::new());
        loop {
            bytes.clear();
            progress.bytes += text.take(LINE_BYTES as u64).read_until(line_end, &mut bytes).map_err(read_error)?;
            progress.lines += 1;
            let line = String::from_utf8_lossy(&bytes);
            let at_line = |cause: Error| error!(Format, "line {}: {cause}", progress.lines);
            match (line.trim(), banner) {
                (_, None) if bytes.is_empty() => bail!(Format, "line {}: the file is empty", progress.lines),
                _ if bytes.is_empty() => bail!(Format, "line {}: the file ends before its sizes", progress.lines),
                _ if bytes.len() == LINE_BYTES => {
                    bail!(Format, "line {}: it has over {LINE_BYTES} bytes", progress.lines)
                }
                ("", _) => {}
                (line, None) => banner = Some(Self::of_banner(line).map_err(at_line)?),
                (line, Some(_)) if line.starts_with('%') => {}
                (line, Some(banner)) => return Ok((banner.with_sizes(line).map_err(at_line)?, progress)),
            }
        }
    }

    fn of_banner(line: &str) -> Result<Self> {
        let words: Vec<_> = line.trim_start_matches('%').split_whitespace().take(6).collect();
        if !words.first().is_some_and(|word| word.eq_ignore_ascii_case("MatrixMarket")) {
            bail!(Format, "a Matrix Market file starts with %%MatrixMarket, and this with {}", quoted(line));
        }
        let [_, object, format, field, symmetry] = words[..] else {
            bail!(Format, "%%MatrixMarket must be followed by four words, such as: matrix coordinate real general");
        };
        let (is_vector, is_dense) = (named("object", object, ARE_VECTORS)?, named("format", format, ARE_DENSE)?);
        Ok(Self { shape: [0; 2], count: 0, is_dense, is_vector, field: field.parse()?, symmetry: symmetry.parse()? })
    }

    fn with_sizes(mut self, line: &str) -> Result<Self> {
        let size = |word: &str| word.parse().ok().filter(|&size| size < isize::MAX as usize);
        let words = line.split('%').next().unwrap_or_default().split_whitespace();
        let sizes: Option<Vec<usize>> = words.take(4).map(size).collect();
        (self.shape, self.count) = match (sizes.as_deref(), self.is_vector, self.is_dense) {
            (Some(&[rows, columns, count]), false, false) => ([rows, columns], count),
            (Some(&[rows, count]), true, false) => ([rows, 1], count),
            (Some(&[rows, columns]), false, true) => ([rows, columns], 0),
            (Some(&[rows]), true, true) => ([rows, 1], 0),
            _ => {
                let wanted = [("rows", true), ("columns", !self.is_vector), ("entries", !self.is_dense)];
                let wanted: Vec<_> = wanted.iter().filter(|(_, is_there)| *is_there).map(|(name, _)| *name).collect();
                bail!(Format, "expected the numbers of {}, and found {}", wanted.join(", "), quoted(line));
            }
        };
        self.check()?;
        if self.is_dense {
            let [rows, columns] = self.shape;
            let Some(size) = rows.checked_mul(columns).filter(|&size| size < isize::MAX as usize) else {
                bail!(Format, "an array of {rows} by {columns} is too large");
            };
            self.count = match self.symmetry {
                Symmetry::General => size,
                Symmetry::Skew => (size - rows) / 2,
                _ => (size + rows) / 2,
            };
        }
        Ok(self)
    }

    /// Refuses what can't go together.
    pub fn check(&self) -> Result<()> {
        let Self { shape: [rows, columns], field, symmetry, .. } = *self;
        if symmetry != Symmetry::General && rows != columns {
            bail!(Format, "a {symmetry} matrix must be square, and this is {rows} by {columns}");
        }
        if self.is_dense && field == Field::Pattern {
            bail!(Format, "a pattern needs the format coordinate, not array");
        }
        if field == Field::Unsigned && symmetry == Symmetry::Skew {
            bail!(Format, "a matrix of unsigned integers can't be skew-symmetric");
        }
        Ok(())
    }

    /// The type in which indices are read.
    pub fn index_type(&self) -> DType {
        if self.shape.iter().all(|&length| i32::try_from(length).is_ok()) { DType::Int32 } else { DType::Int64 }
    }

    /// The type in which values are read and written.
    pub fn value_type(&self) -> DType {
        match self.field {
            Field::Real | Field::Pattern => DType::Float64,
            Field::Integer => DType::Int64,
            Field::Unsigned => DType::UInt64,
            Field::Complex => DType::Complex128,
        }
    }

    /// The format's name.
    pub fn format(&self) -> &'static str {
        name_of(self.is_dense, ARE_DENSE)
    }
}
