//! A matrix as a list of its entries.

use smelta_core::{Result, bail};

use super::indices::{check_arrays, check_range};
use crate::Array;

/// The row, column and value of each entry of a matrix, in any order, which is the COO format. Entries at one place
/// stand for their sum.
///
/// ```
/// use smelta::sparse::{Matrix, Triplets};
/// use smelta::{Array, Device};
///
/// let device = Device::default();
/// let places = Array::from_slice(&[1, 0, 1], [3], &device)?;
/// let values = Array::from_slice(&[1.0f32, 2.0, 3.0], [3], &device)?;
/// let matrix = Matrix::from_triplets(&Triplets::new([2, 2], &places, &places, &values)?)?;
/// assert_eq!(matrix.csr()?.values.to_vec::<f32>()?, [2.0, 4.0]);
/// # Ok::<(), smelta::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Triplets {
    pub(super) shape: [usize; 2],
    /// Integers of any type, which are in range.
    pub(super) rows: Array,
    pub(super) columns: Array,
    pub(super) values: Array,
}

impl Triplets {
    /// Checks three vectors of one length. An index out of range is an error that names it.
    pub fn new(shape: [usize; 2], rows: &Array, columns: &Array, values: &Array) -> Result<Self> {
        check_arrays(shape, [("values", values), ("row indices", rows), ("column indices", columns)])?;
        let [count, row_count, column_count] = [values, rows, columns].map(Array::size);
        if [row_count, column_count] != [count; 2] {
            bail!(Shape, "sparse: {count} values have {row_count} row indices and {column_count} column indices");
        }
        let [rows, columns, values] = [rows, columns, values].map(Array::clone);
        check_range("row", &rows, shape[0])?;
        check_range("column", &columns, shape[1])?;
        Ok(Self { shape, rows, columns, values })
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The row of each entry.
    pub fn rows(&self) -> &Array {
        &self.rows
    }

    /// The column of each entry.
    pub fn columns(&self) -> &Array {
        &self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &Array {
        &self.values
    }

    /// The same entries, with rows and columns exchanged.
    #[must_use]
    pub fn transpose(&self) -> Self {
        let Self { shape: [height, width], rows, columns, values } = self.clone();
        Self { shape: [width, height], rows: columns, columns: rows, values }
    }
}
