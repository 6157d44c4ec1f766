//! A sparse matrix as Python has it: three arrays that the program may write, and the value that they had when last seen.
//!
//! The locks here are held only with the GIL, and only to clone or swap what they guard.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use smelta::internal::is_same;
use smelta::sharing::is_shared;
use smelta::sparse::{Compressed, Matrix, Triplets};
use smelta::{Array, DType};

use crate::array::{PyArray, lock};
use crate::error::Result;
use crate::gil::released;

/// All is in the terms of compressed rows. A CSC matrix is the transpose of those.
pub struct Arrays {
    pub is_coo: bool,
    pub is_transposed: bool,
    pub shape: [usize; 2],
    /// The values, the index pointers or the rows, and the columns.
    pub arrays: [Py<PyArray>; 3],
    /// Transposes share it.
    checked: Arc<Mutex<Arc<Checked>>>,
}

#[derive(Clone, Default)]
pub struct Checked {
    /// What each array's cell held. While this clone lives, a write gives the cell another value. It is `None` if
    /// another library can write the memory.
    seen: [Option<Array>; 3],
    /// For COO.
    triplets: Option<Triplets>,
    /// COO makes it when it is first needed.
    matrix: Option<Matrix>,
    /// Whether the matrix has the arrays' entries, one for one and in their order.
    pub is_canonical: bool,
}

impl Arrays {
    pub fn new(is_coo: bool, is_transposed: bool, shape: [usize; 2], arrays: [Py<PyArray>; 3]) -> Self {
        Self { is_coo, is_transposed, shape, arrays, checked: Arc::default() }
    }

    /// The arrays of a matrix, or for `is_transposed` those of its transpose.
    pub fn of(py: Python, matrix: &Matrix, is_coo: bool, is_transposed: bool, is_wide: bool) -> Result<Self> {
        let matrix = if is_transposed { matrix.transpose() } else { matrix.clone() };
        let (Compressed { starts, indices, values }, triplets) =
            released(py, || Ok::<_, smelta::Error>((matrix.csr()?, is_coo.then(|| matrix.triplets()).transpose()?)))?;
        let rows = triplets.as_ref().map_or(starts, |triplets| triplets.rows().clone());
        let widened = |indices: Array| if is_wide { indices.astype(DType::Int64) } else { Ok(indices) };
        let arrays = cells(py, [values, widened(rows)?, widened(indices)?])?;
        let own = Self::new(is_coo, is_transposed, matrix.shape(), arrays);
        own.keep(Checked { seen: own.look(py)?, triplets, matrix: Some(matrix), is_canonical: true });
        Ok(own)
    }

    /// Another owner of the same arrays.
    pub fn shared(&self, py: Python, is_transposed: bool) -> Self {
        let arrays = self.arrays.each_ref().map(|array| array.clone_ref(py));
        Self { is_transposed: self.is_transposed != is_transposed, arrays, checked: self.checked.clone(), ..*self }
    }

    /// The same with one array replaced, which is checked when it is used.
    pub fn with_array(&self, py: Python, nth: usize, array: Py<PyArray>) -> Self {
        let mut own = self.shared(py, false);
        if !array.is(&own.arrays[nth]) {
            let mut checked = Checked::clone(&lock(&self.checked));
            (own.arrays[nth], checked.seen[nth]) = (array, None);
            own.checked = Arc::new(Mutex::new(Arc::new(checked)));
        }
        own
    }

    /// Checks them, and then converts the indices that are of another type.
    pub fn with_index_type(mut self, py: Python, dtype: DType) -> Result<Self> {
        let mut checked = Checked::clone(&*self.checked(py)?);
        for nth in 1..3 {
            if self.arrays[nth].get().describe(py).0 != dtype {
                let converted = PyArray::mutable(self.arrays[nth].get().value(py)?.astype(dtype)?);
                (checked.seen[nth], self.arrays[nth]) = (Some(converted.whole(py)?), Py::new(py, converted)?);
            }
        }
        self.keep(checked);
        Ok(self)
    }

    /// Arrays of its own, with the same elements.
    pub fn copied(&self, py: Python) -> Result<Self> {
        let checked = self.checked(py)?;
        let own = Self::new(self.is_coo, self.is_transposed, self.shape, cells(py, self.values(py)?)?);
        own.keep(Checked { seen: own.look(py)?, ..Checked::clone(&checked) });
        Ok(own)
    }

    /// Checks what has changed since the last call.
    pub fn checked(&self, py: Python) -> Result<Arc<Checked>> {
        let (old, seen) = (lock(&self.checked).clone(), self.look(py)?);
        let is_kept = |nth: usize| matches!((&old.seen[nth], &seen[nth]), (Some(old), Some(new)) if is_same(old, new));
        let has_places = is_kept(1) && is_kept(2);
        if has_places && is_kept(0) {
            return Ok(old);
        }
        let ([values, rows, columns], [height, width]) = (self.values(py)?, self.shape);
        let new = released(py, || {
            let kept = old.matrix.as_ref().filter(|_| has_places && old.is_canonical);
            let matrix = kept.map(|matrix| matrix.with_values(&values)).transpose()?;
            if self.is_coo {
                let triplets = match &old.triplets {
                    Some(triplets) if has_places => triplets.with_values(&values)?,
                    _ if self.is_transposed => Triplets::new([width, height], &columns, &rows, &values)?.transpose(),
                    _ => Triplets::new(self.shape, &rows, &columns, &values)?,
                };
                return Ok(Checked { seen, triplets: Some(triplets), is_canonical: matrix.is_some(), matrix });
            }
            let arrays = Compressed { starts: rows, indices: columns, values };
            let matrix = match matrix {
                Some(matrix) => matrix,
                None if self.is_transposed => Matrix::from_csc([width, height], &arrays)?.transpose(),
                None => Matrix::from_csr(self.shape, &arrays)?,
            };
            let is_canonical = is_same(&matrix.csr()?.values, &arrays.values);
            Ok::<_, smelta::Error>(Checked { seen, triplets: None, matrix: Some(matrix), is_canonical })
        })?;
        Ok(self.keep(new))
    }

    /// Its value now.
    pub fn matrix(&self, py: Python) -> Result<Matrix> {
        let checked = self.checked(py)?;
        let matrix = match (&checked.matrix, &checked.triplets) {
            (Some(matrix), _) => matrix.clone(),
            (None, triplets) => {
                let matrix = released(py, || Matrix::from_triplets(triplets.as_ref().expect("COO has them")))?;
                self.keep(Checked { matrix: Some(matrix.clone()), ..Checked::clone(&checked) });
                matrix
            }
        };
        Ok(if self.is_transposed { matrix.transpose() } else { matrix })
    }

    /// Its entries now. Those of COO are as they were given.
    pub fn triplets(&self, py: Python) -> Result<Triplets> {
        let checked = self.checked(py)?;
        let triplets = match (&checked.triplets, &checked.matrix) {
            (Some(triplets), _) => triplets.clone(),
            (None, matrix) => released(py, || matrix.as_ref().expect("compressed formats have it").triplets())?,
        };
        Ok(if self.is_transposed { triplets.transpose() } else { triplets })
    }

    fn look(&self, py: Python) -> Result<[Option<Array>; 3]> {
        let [values, rows, columns] = self.arrays.each_ref().map(|array| array.get().whole(py));
        Ok([values?, rows?, columns?].map(|whole| (!is_shared(&whole)).then_some(whole)))
    }

    fn values(&self, py: Python) -> Result<[Array; 3]> {
        let [values, rows, columns] = self.arrays.each_ref().map(|array| array.get().value(py));
        Ok([values?, rows?, columns?])
    }

    fn keep(&self, checked: Checked) -> Arc<Checked> {
        let checked = Arc::new(checked);
        let _old = std::mem::replace(&mut *lock(&self.checked), checked.clone());
        checked
    }
}

fn cells(py: Python, arrays: [Array; 3]) -> PyResult<[Py<PyArray>; 3]> {
    let [values, rows, columns] = arrays.map(|array| Py::new(py, PyArray::mutable(array)));
    Ok([values?, rows?, columns?])
}
