//! NumPy's `.npy` files.

pub mod header;
mod literal;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use half::f16;
use smelta_core::{Class, DType, Result, ShapeText, bail};

use self::header::Header;
use crate::blocks::{BLOCK_BYTES, Block, Blocks};
use crate::io_error;
use crate::plan::{Plan, Use};
use crate::rows::{Rows, Wanted};

/// A file with an axis of rows and one of columns.
pub(crate) struct Matrix {
    file: File,
    header: Header,
    start: u64,
    pub rows: usize,
    pub width: usize,
}

impl Matrix {
    pub fn new(mut file: File) -> Result<Self> {
        file.rewind().map_err(io_error)?;
        let header = Header::read(&mut file)?;
        let (dtype, shape) = (header.dtype, ShapeText(&header.shape));
        let (&[rows, width], false) = (&header.shape[..], dtype.class() == Class::Complex) else {
            bail!(Format, "a table has real numbers on two axes, and this is {dtype} {shape}");
        };
        smelta_boost::data::check_shape(rows, width)?;
        let start = file.stream_position().map_err(io_error)?;
        let (needed, found) =
            (rows * width * dtype.size(), file.metadata().map_err(io_error)?.len().saturating_sub(start));
        if found < needed as u64 {
            bail!(Format, "the file is cut short: {dtype} {shape} needs {needed} bytes, and {found} follow the header");
        }
        Ok(Self { file, header, start, rows, width })
    }

    pub fn row_bytes(&self) -> usize {
        self.width * self.header.dtype.size()
    }

    pub fn blocks(&self) -> Blocks<'_> {
        // By columns, each takes a call to the system, which should bring more than a few numbers.
        let step = (BLOCK_BYTES / self.row_bytes()).max(if self.header.is_column_major { 64 } else { 1 });
        Box::new((0..self.rows).step_by(step).enumerate().map(move |(nth, first_line)| {
            let (count, size) = (step.min(self.rows - first_line), self.header.dtype.size());
            let mut bytes = vec![0; count * self.row_bytes()];
            let (piece, skipped) = match self.header.is_column_major {
                true => (count * size, first_line * size),
                false => (bytes.len(), first_line * self.row_bytes()),
            };
            for (column, piece) in bytes.chunks_mut(piece).enumerate() {
                let place = SeekFrom::Start(self.start + (skipped + column * self.rows * size) as u64);
                (&self.file).seek(place).and_then(|_| (&self.file).read_exact(piece)).map_err(io_error)?;
            }
            if self.header.is_big_endian {
                bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
            Ok(Block { nth, bytes, first_line, line_end: 0, encoding: None })
        }))
    }

    fn numbers(&self, bytes: &[u8]) -> Vec<f64> {
        macro_rules! by_type {
            ($($dtype:pat => $type:ty),+) => {match self.header.dtype {
                DType::Float16 => bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).into()).collect(),
                $($dtype => bytes.as_chunks().0.iter().map(|&bytes| <$type>::from_le_bytes(bytes) as f64).collect(),)+
            }};
        }
        use DType::*;
        by_type!(Int8 => i8, Int16 => i16, Int32 => i32, Int64 => i64, Bool | UInt8 => u8, UInt16 => u16, UInt32 => u32, UInt64 => u64, Float32 => f32, _ => f64)
    }

    pub fn read(&self, block: &Block, plan: &Plan, wanted: &Wanted) -> Result<Rows> {
        let (numbers, count) = (self.numbers(&block.bytes), block.bytes.len() / self.row_bytes());
        let [row_step, column_step] = if self.header.is_column_major { [1, count] } else { [self.width, 1] };
        let (mut rows, mut is_wanted) = (Rows::default(), wanted.filter());
        for row in (0..count).filter(|_| is_wanted()) {
            let start = rows.add_dense(wanted.features.len());
            for (column, &usage) in plan.uses.iter().enumerate() {
                let number = numbers[row * row_step + column * column_step];
                match usage {
                    Use::Feature(feature) if wanted.features.contains(&feature) => {
                        rows.values[start + feature - wanted.features.start] = number;
                    }
                    Use::Label if !(number as f32).is_finite() => {
                        bail!(Format, "the label of row {} is {number}", block.first_line + row)
                    }
                    Use::Label => rows.labels.push(number as f32),
                    Use::Weight => rows.weights.push(number as f32),
                    Use::Group => rows.groups.push(Rows::number_key(number)),
                    _ => {}
                }
            }
        }
        Ok(rows)
    }
}
