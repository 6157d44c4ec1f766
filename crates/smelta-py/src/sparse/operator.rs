//! Python's linear operators as Rust's, and Rust's as Python's.

use std::sync::Arc;

use pyo3::prelude::*;
use smelta::sparse::Operator;
use smelta::{Array, DType, Device};

use super::matrix_of;
use crate::array::PyArray;
use crate::array_like::{ArrayLike, value_on};
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::{Result, called_back};
use crate::gil::released;

const OPERANDS: &str = "smelta.scipy.sparse.linalg._operands";

pub(crate) type SharedOperator = Arc<dyn Operator + Send + Sync>;

/// Any operand of a solver. One that is on the host goes to `device`.
pub(crate) fn operator_of(object: &Bound<PyAny>, device: &Device) -> Result<SharedOperator> {
    if let Some(matrix) = matrix_of(object)? {
        return Ok(Arc::new(matrix));
    }
    if let Ok(array) = object.cast::<PyArray>()
        && let dense = array.get().value(object.py())?
        && dense.ndim() == 2
    {
        return Ok(Arc::new(dense));
    }
    if let Ok(native) = object.cast::<PyOperator>() {
        return Ok(native.get().0.clone());
    }
    operator_of(&object.py().import(OPERANDS)?.call_method1("plain", (object, PyDevice(device.clone())))?, device)
}

/// An operator on `device` as a `LinearOperator`, which solvers apply without Python.
pub(crate) fn linear_operator<'py>(
    py: Python<'py>,
    operator: SharedOperator,
    device: &Device,
) -> Result<Bound<'py, PyAny>> {
    Ok(py.import(OPERANDS)?.call_method1("NativeOperator", (PyOperator(operator), PyDevice(device.clone())))?)
}

/// Calls a Python function with an array, from work that has let go of the GIL.
pub(super) fn call_with<T>(
    function: &Py<PyAny>,
    x: &Array,
    then: impl FnOnce(&Bound<PyAny>) -> Result<T>,
) -> smelta::Result<T> {
    called_back(|py| then(&function.bind(py).call1((PyArray::from(x.clone()),))?))
}

/// An operator of Rust's.
#[pyclass(frozen, name = "_Operator", module = "smelta._smelta")]
pub(crate) struct PyOperator(pub SharedOperator);

#[pymethods]
impl PyOperator {
    /// One whose products are Python's functions.
    #[new]
    fn new(shape: [usize; 2], dtype: PyDType, matvec: Py<PyAny>, rmatvec: Py<PyAny>) -> Self {
        Self(Arc::new(Functions { shape, dtype: dtype.0, matvec, rmatvec }))
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        self.0.shape().into()
    }

    #[getter]
    fn dtype(&self) -> PyDType {
        PyDType(self.0.dtype())
    }

    fn apply(&self, py: Python, x: ArrayLike, is_adjoint: bool) -> Result<PyArray> {
        let x = x.value()?;
        Ok(released(py, || if is_adjoint { self.0.apply_adjoint(&x) } else { self.0.apply(&x) })?.into())
    }
}

struct Functions {
    shape: [usize; 2],
    dtype: DType,
    matvec: Py<PyAny>,
    rmatvec: Py<PyAny>,
}

impl Operator for Functions {
    fn shape(&self) -> [usize; 2] {
        self.shape
    }

    fn dtype(&self) -> DType {
        self.dtype
    }

    fn apply(&self, x: &Array) -> smelta::Result<Array> {
        call_with(&self.matvec, x, |y| value_on(y, x.device()))
    }

    fn apply_adjoint(&self, x: &Array) -> smelta::Result<Array> {
        call_with(&self.rmatvec, x, |y| value_on(y, x.device()))
    }
}
