//! The sparse matrix type.

use std::fmt;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use smelta_core::{DType, Result, ShapeText, bail};

use super::Triplets;
use super::indices::{check_arrays, check_range, check_starts};
use super::rows::{Rows, rows_of};
use crate::{Array, Device, s};

/// A sparse matrix on a [`Device`]. It is a value, and cloning or transposing it is cheap.
///
/// Each place has at most one entry, which may be a stored zero. It keeps its entries by rows, by columns or both, as
/// its uses have needed.
///
/// ```
/// use smelta::sparse::{Compressed, Matrix};
/// use smelta::{Array, Device};
///
/// let device = Device::default();
/// let arrays = Compressed {
///     starts: Array::from_slice(&[0, 2, 3], [3], &device)?,
///     indices: Array::from_slice(&[0, 1, 1], [3], &device)?,
///     values: Array::from_slice(&[1.0f32, 2.0, 3.0], [3], &device)?,
/// };
/// let matrix = Matrix::from_csr([2, 2], &arrays)?;
/// let x = Array::from_slice(&[1.0f32, 10.0], [2], &device)?;
/// assert_eq!(matrix.matmul(&x)?.to_vec::<f32>()?, [21.0, 30.0]);
/// assert_eq!(matrix.transpose().matmul(&x)?.to_vec::<f32>()?, [1.0, 32.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone)]
pub struct Matrix {
    sides: Arc<Sides>,
    is_transposed: bool,
}

/// The rows that a matrix was made from, and those of their transpose.
struct Sides {
    given: Rows,
    transposed: OnceCell<Rows>,
}

/// The three vectors of the CSR format, or of CSC, in which rows and columns change roles.
#[derive(Clone, Debug)]
pub struct Compressed {
    /// Where each row's entries start, and where the last row's end. SciPy calls it `indptr`.
    pub starts: Array,
    /// The column of each entry.
    pub indices: Array,
    /// The value of each entry.
    pub values: Array,
}

impl Matrix {
    /// The matrix that a list of entries stands for.
    pub fn from_triplets(triplets: &Triplets) -> Result<Self> {
        Rows::from_triplets(triplets).map(Self::from)
    }

    /// From compressed rows, whose entries may be in any order, and are added where they share a place. A wrong index is
    /// an error that names it.
    pub fn from_csr(shape: [usize; 2], arrays: &Compressed) -> Result<Self> {
        Self::from_compressed(shape, arrays, ["row", "column"])
    }

    /// The same from compressed columns.
    pub fn from_csc([rows, columns]: [usize; 2], arrays: &Compressed) -> Result<Self> {
        Ok(Self::from_compressed([columns, rows], arrays, ["column", "row"])?.transpose())
    }

    fn from_compressed(shape: [usize; 2], arrays: &Compressed, [major, minor]: [&str; 2]) -> Result<Self> {
        let Compressed { starts, indices, values } = arrays;
        check_arrays(shape, [("values", values), ("index pointers", starts), ("indices", indices)])?;
        if indices.size() != values.size() {
            bail!(Shape, "sparse: {} values have {} {minor} indices", values.size(), indices.size());
        }
        let count = check_starts(major, starts, shape[0], values.size())?;
        let used = |array: &Array| if count < array.size() { array.slice(s![..count]) } else { Ok(array.clone()) };
        let (columns, values) = (used(indices)?, used(values)?);
        check_range(minor, &columns, shape[1])?;
        let unsorted = Rows::new(shape, starts, &columns, values)?;
        if count < 2 || ascend_in_rows(&unsorted.starts, &unsorted.columns)? {
            return Ok(unsorted.into());
        }
        let Rows { starts, columns, values, .. } = unsorted;
        Self::from_triplets(&Triplets { shape, rows: rows_of(&starts, count)?, columns, values })
    }

    /// Its compressed rows, in each of which the columns ascend. Indices are int32 if all fit that, and else int64.
    pub fn csr(&self) -> Result<Compressed> {
        let Rows { starts, columns, values, .. } = self.rows()?.clone();
        Ok(Compressed { starts, indices: columns, values })
    }

    /// The same for its columns.
    pub fn csc(&self) -> Result<Compressed> {
        self.transpose().csr()
    }

    /// Its entries, row by row.
    pub fn triplets(&self) -> Result<Triplets> {
        self.rows()?.triplets()
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        let [rows, columns] = self.sides.given.shape;
        if self.is_transposed { [columns, rows] } else { [rows, columns] }
    }

    /// The number of entries, stored zeros included.
    pub fn nnz(&self) -> usize {
        self.sides.given.count()
    }

    /// The type of its values.
    pub fn dtype(&self) -> DType {
        self.sides.given.values.dtype()
    }

    /// Where it lives.
    pub fn device(&self) -> &Device {
        self.sides.given.values.device()
    }

    /// Its transpose, which shares its memory.
    #[must_use]
    pub fn transpose(&self) -> Self {
        Self { sides: self.sides.clone(), is_transposed: !self.is_transposed }
    }

    /// Its rows. If it was made from columns, the first call sorts those.
    pub(super) fn rows(&self) -> Result<&Rows> {
        let Sides { given, transposed } = &*self.sides;
        if !self.is_transposed {
            return Ok(given);
        }
        // No lock is held while the device works, since another thread may wait for it with Python's.
        match transposed.get() {
            Some(rows) => Ok(rows),
            None => given.transposed().map(|rows| transposed.get_or_init(|| rows)),
        }
    }

    /// The rows that it was made from, and whether those are its columns.
    pub(super) fn given(&self) -> (&Rows, bool) {
        (&self.sides.given, self.is_transposed)
    }
}

/// Whether the only entries that aren't past the one before are the first of their rows.
fn ascend_in_rows(starts: &Array, columns: &Array) -> Result<bool> {
    let falls = columns.slice(s![1..])?.less_equal(columns.slice(s![..-1])?);
    let (firsts, ends) = (starts.slice(s![..-1])?, starts.slice(s![1..])?);
    let before = (&firsts - 1).clip(0, falls.size() - 1);
    let at_starts = falls.take_in_range(&before, 0)? & firsts.greater(0) & firsts.less(ends);
    falls.sum(..)?.equal(at_starts.sum(..)?).item()
}

impl From<Rows> for Matrix {
    fn from(given: Rows) -> Self {
        Self { sides: Arc::new(Sides { given, transposed: OnceCell::new() }), is_transposed: false }
    }
}

/// Shows the type, shape, number of entries and device, and computes nothing.
impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = self.shape();
        write!(f, "Matrix({} {} with {} entries on {})", self.dtype(), ShapeText(&shape), self.nnz(), self.device())
    }
}
