//! What back ends know of sparse matrices.

use crate::{Buffer, DType, Result};

/// A way for a matrix to lie in the tables of a [`Lookup::Dot`](crate::Lookup::Dot).
///
/// Each way has a row's entries in the order of their columns, and they are added in that order, so all give the same
/// bits. The position of the first table's access is the number of the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// So many diagonals. The first table has the values, of which +0 is no entry and −0 is a stored zero. The second has two int64s for each
    /// diagonal: its offset, and what to add to a row's number to find its value.
    Diagonals(u8),
    /// CSR. The tables have where each row starts, and each entry's column and value.
    Rows(Columns),
    /// Sliced ELLPACK, for a GPU: the same, but [`SLICE`](Self::SLICE) rows take turns. A row's entries are that far
    /// apart, and end where those of the row that much later start. The least integer as a column is no entry.
    Slices(Columns),
}

/// How columns are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Columns {
    /// As int16 offsets from the row. Starts are int32.
    Offsets,
    /// As int32, like the starts.
    Narrow,
    /// As int64, like the starts.
    Wide,
}

impl Packing {
    /// The rows in a slice.
    pub const SLICE: usize = 32;

    /// The number of its tables.
    pub fn tables(self) -> usize {
        if matches!(self, Self::Diagonals(_)) { 2 } else { 3 }
    }

    /// Their types, for values of `dtype`.
    pub fn types(self, dtype: DType) -> Vec<DType> {
        match self {
            Self::Diagonals(_) => vec![dtype, DType::Int64],
            Self::Rows(columns) | Self::Slices(columns) => [&columns.types()[..], &[dtype]].concat(),
        }
    }
}

impl Columns {
    /// The types of the starts and of the columns.
    pub fn types(self) -> [DType; 2] {
        match self {
            Self::Offsets => [DType::Int32, DType::Int16],
            Self::Narrow => [DType::Int32; 2],
            Self::Wide => [DType::Int64; 2],
        }
    }
}

/// A matrix with entries, in the CSR format with int32 indices. Each row's columns ascend, and are in range.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Csr<'a> {
    pub shape: [usize; 2],
    pub starts: &'a Buffer,
    pub columns: &'a Buffer,
    pub values: &'a Buffer,
}

/// Two matrices to be multiplied.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Factors<'a> {
    pub left: Csr<'a>,
    pub right: Csr<'a>,
    /// Float32, float64, a complex type or int64.
    pub dtype: DType,
    /// The entries in the longest row of the left one. A GPU takes up to [`Factors::MAX_MERGED`].
    pub longest: usize,
}

impl Factors<'_> {
    /// The most rows that one work-item merges.
    pub const MAX_MERGED: usize = 128;
}

/// A square system, of which only the entries on one side of the diagonal are read from the matrix.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Triangular<'a> {
    pub matrix: Csr<'a>,
    pub is_lower: bool,
    pub diagonal: &'a Buffer,
    /// They are row-major, with `count` columns.
    pub right_sides: &'a Buffer,
    pub count: usize,
    /// Float32, float64 or a complex type.
    pub dtype: DType,
}

/// The work on sparse matrices that doesn't fuse.
///
/// # Safety
/// For every call: the buffers belong to this device, and are as the request describes from their first elements on.
#[allow(clippy::missing_safety_doc)]
pub trait SparsePrimitives {
    /// A zero, and then the number of places in each row of a product that some term reaches, as int64.
    unsafe fn count_entries(&self, factors: &Factors) -> Result<Buffer>;

    /// The int32 columns and the values of those `total` places, given the running totals of the counts. Terms are added
    /// in the order of the left row.
    unsafe fn multiply_rows(&self, factors: &Factors, starts: &Buffer, total: usize) -> Result<[Buffer; 2]>;

    /// The solution, laid out as the right sides are.
    unsafe fn substitute(&self, system: &Triangular) -> Result<Buffer>;
}
