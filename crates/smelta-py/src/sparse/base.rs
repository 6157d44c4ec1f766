//! The base of Python's sparse classes. It holds their arrays, and multiplies by dense ones with no Python code between.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{IntoPyObjectExt, intern};
use smelta::sparse::{Matrix, Triplets};
use smelta::{Array, DType, internal};

use super::arrays::Arrays;
use super::matrix::PyMatrix;
use crate::array::{PyArray, lock};
use crate::array_like::array_on;
use crate::error::{Result, raise};
use crate::gil::{released, released_unless};

#[pyclass(frozen, subclass, name = "_Sparse", module = "smelta._smelta")]
#[derive(Default)]
pub struct Sparse {
    arrays: Mutex<Option<Arc<Arrays>>>,
    /// Whether Python sees just one axis. The matrix then has one row.
    is_vector: AtomicBool,
}

impl Sparse {
    fn arrays(&self) -> Result<Arc<Arrays>> {
        let Some(arrays) = lock(&self.arrays).clone() else {
            raise!(InvalidArgument, "sparse: the matrix's __init__ has not run");
        };
        Ok(arrays)
    }

    fn set(&self, arrays: Arrays) {
        let _old = lock(&self.arrays).replace(Arc::new(arrays));
    }

    pub fn matrix(&self, py: Python) -> Result<Matrix> {
        self.arrays()?.matrix(py)
    }

    pub fn triplets(&self, py: Python) -> Result<Triplets> {
        self.arrays()?.triplets(py)
    }

    pub fn is_vector(&self) -> bool {
        self.is_vector.load(Relaxed)
    }

    /// Its product with a plain array of one or two axes. For anything else it is `None`.
    fn times(
        &self,
        other: &Bound<PyAny>,
        product: fn(&Matrix, &Array) -> smelta::Result<Array>,
    ) -> Result<Option<Py<PyAny>>> {
        if self.is_vector() || !(other.is_instance_of::<PyArray>() || other.is_exact_instance_of::<PyUntypedArray>()) {
            return Ok(None);
        }
        let (py, matrix) = (other.py(), self.matrix(other.py())?);
        let x = array_on(other, Some(matrix.device()))?.get().read(py)?;
        if !matches!(x.array.ndim(), 1 | 2) {
            return Ok(None);
        }
        let bytes = matrix.nnz().max(matrix.shape()[0]).max(x.array.size()).saturating_mul(matrix.dtype().size());
        let is_quick = internal::is_quick_on(matrix.device(), bytes) && internal::is_stored_on_host(&x.array);
        let result = x.then(|x| Ok(released_unless(py, is_quick, || product(&matrix, &x))?))?;
        Ok(Some(PyArray::from(result).into_py_any(py)?))
    }
}

#[pymethods]
impl Sparse {
    #[new]
    #[pyo3(signature = (*_arguments, **_options))]
    fn new(_arguments: &Bound<PyTuple>, _options: Option<&Bound<PyDict>>) -> Self {
        Self::default()
    }

    /// Checks and takes the values, the index pointers or the rows, and the other indices.
    fn _set_arrays(
        &self,
        py: Python,
        format: &str,
        shape: [usize; 2],
        arrays: [Py<PyArray>; 3],
        is_wide: bool,
    ) -> Result<()> {
        let shape = if format == "csc" { [shape[1], shape[0]] } else { shape };
        let arrays = Arrays::new(format == "coo", format == "csc", shape, arrays);
        arrays.with_index_type(py, if is_wide { DType::Int64 } else { DType::Int32 }).map(|arrays| self.set(arrays))
    }

    /// Takes a value. With `is_wide`, its indices show as int64.
    fn _set_matrix(&self, py: Python, format: &str, matrix: &PyMatrix, is_wide: bool) -> Result<()> {
        Arrays::of(py, &matrix.0, format == "coo", format == "csc", is_wide).map(|arrays| self.set(arrays))
    }

    /// Takes another's very arrays.
    fn _share(&self, py: Python, other: &Self, is_transposed: bool) -> Result<()> {
        self.is_vector.store(other.is_vector(), Relaxed);
        other.arrays().map(|arrays| self.set(arrays.shared(py, is_transposed)))
    }

    /// Replaces its arrays by copies.
    fn _unshare(&self, py: Python) -> Result<()> {
        self.arrays()?.copied(py).map(|arrays| self.set(arrays))
    }

    /// One of the arrays, as `_set_arrays` numbers them.
    fn _array(&self, py: Python, nth: usize) -> Result<Py<PyArray>> {
        self.arrays().map(|arrays| arrays.arrays[place(&arrays, nth)].clone_ref(py))
    }

    fn _set_array(&self, py: Python, nth: usize, array: Py<PyArray>) -> Result<()> {
        self.arrays().map(|arrays| self.set(arrays.with_array(py, place(&arrays, nth), array)))
    }

    /// Checks the arrays, and says whether the entries are known to be in the format's order, with no place twice.
    fn _check(&self, py: Python) -> Result<bool> {
        let arrays = self.arrays()?;
        Ok(arrays.checked(py)?.is_canonical && !(arrays.is_coo && arrays.is_transposed))
    }

    fn _matrix(&self, py: Python) -> Result<PyMatrix> {
        self.matrix(py).map(PyMatrix)
    }

    /// The values, rows and columns of its entries in another shape.
    fn _reshaped(&self, py: Python, shape: [usize; 2]) -> Result<[PyArray; 3]> {
        let triplets = self.triplets(py)?;
        Ok(super::matrix::arrays_of(&released(py, || triplets.reshape(shape))?))
    }

    #[getter]
    fn _shape(&self) -> Result<(usize, usize)> {
        let Arrays { shape: [height, width], is_transposed, .. } = *self.arrays()?;
        Ok(if is_transposed { (width, height) } else { (height, width) })
    }

    #[getter(_is_vector)]
    fn get_is_vector(&self) -> bool {
        self.is_vector()
    }

    #[setter(_is_vector)]
    fn set_is_vector(&self, is_vector: bool) {
        self.is_vector.store(is_vector, Relaxed);
    }

    fn __matmul__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        let general = || Ok(slf.call_method1(intern!(slf.py(), "_product"), (other, false))?.unbind());
        slf.get().times(other, Matrix::matmul)?.map_or_else(general, Ok)
    }

    fn __rmatmul__(slf: &Bound<Self>, other: &Bound<PyAny>) -> Result<Py<PyAny>> {
        let general = || Ok(slf.call_method1(intern!(slf.py(), "_product"), (other, true))?.unbind());
        slf.get().times(other, Matrix::rmatmul)?.map_or_else(general, Ok)
    }
}

/// A transposed COO matrix has its rows and columns exchanged.
fn place(arrays: &Arrays, nth: usize) -> usize {
    (if arrays.is_coo && arrays.is_transposed { [0, 2, 1] } else { [0, 1, 2] })[nth]
}
