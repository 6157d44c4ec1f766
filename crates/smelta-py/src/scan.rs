//! The running folds, as the Array API's functions and as NumPy's methods.

use pyo3::prelude::*;
use smelta::internal::cumulative;
use smelta_core::{Reduction, bail};

use crate::arguments::or_flattened;
use crate::array::PyArray;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::reduce::refuse_out;

/// As the standard says, the axis may be left out only if there is no choice.
fn scan(
    py: Python,
    x: &PyArray,
    op: Reduction,
    axis: Option<isize>,
    dtype: Option<PyDType>,
    include_initial: bool,
) -> Result<PyArray> {
    let running = x.compute(py, |x| {
        if axis.is_none() && x.ndim() > 1 {
            bail!(InvalidArgument, "cumulative_{}: an array of dimension {} needs an axis", op.name(), x.ndim());
        }
        let (x, axis) = or_flattened(x, axis)?;
        cumulative(&x, op, axis, dtype.map(|dtype| dtype.0), include_initial)
    });
    running.map(PyArray::from)
}

/// The running sum along an axis. Without a `dtype`, bools and integers are summed in 64 bits.
///
/// With `include_initial`, a 0 comes first. Only a vector may leave out the axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, dtype=None, include_initial=false))]
fn cumulative_sum(
    py: Python,
    x: &PyArray,
    axis: Option<isize>,
    dtype: Option<PyDType>,
    include_initial: bool,
) -> Result<PyArray> {
    scan(py, x, Reduction::Sum, axis, dtype, include_initial)
}

/// The running product along an axis. Without a `dtype`, bools and integers are multiplied in 64 bits.
///
/// With `include_initial`, a 1 comes first. Only a vector may leave out the axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, dtype=None, include_initial=false))]
fn cumulative_prod(
    py: Python,
    x: &PyArray,
    axis: Option<isize>,
    dtype: Option<PyDType>,
    include_initial: bool,
) -> Result<PyArray> {
    scan(py, x, Reduction::Prod, axis, dtype, include_initial)
}

/// The least element so far along an axis, which is NaN from the first NaN on. Only a vector may leave out the axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None))]
fn cumulative_min(py: Python, x: &PyArray, axis: Option<isize>) -> Result<PyArray> {
    scan(py, x, Reduction::Min, axis, None, false)
}

/// The greatest element so far along an axis, which is NaN from the first NaN on. Only a vector may leave out the axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None))]
fn cumulative_max(py: Python, x: &PyArray, axis: Option<isize>) -> Result<PyArray> {
    scan(py, x, Reduction::Max, axis, None, false)
}

impl PyArray {
    fn running(&self, py: Python, op: Reduction, axis: Option<isize>, dtype: Option<PyDType>) -> Result<Self> {
        let (x, axis) = or_flattened(self.value(py)?, axis)?;
        scan(py, &x.into(), op, Some(axis), dtype, false)
    }
}

#[pymethods]
impl PyArray {
    /// The running sum along an axis, or along the flattened array.
    #[pyo3(signature = (axis=None, dtype=None, out=None))]
    fn cumsum(
        &self,
        py: Python,
        axis: Option<isize>,
        dtype: Option<PyDType>,
        out: Option<&Bound<PyAny>>,
    ) -> Result<Self> {
        refuse_out("cumsum", out)?;
        self.running(py, Reduction::Sum, axis, dtype)
    }

    /// The running product along an axis, or along the flattened array.
    #[pyo3(signature = (axis=None, dtype=None, out=None))]
    fn cumprod(
        &self,
        py: Python,
        axis: Option<isize>,
        dtype: Option<PyDType>,
        out: Option<&Bound<PyAny>>,
    ) -> Result<Self> {
        refuse_out("cumprod", out)?;
        self.running(py, Reduction::Prod, axis, dtype)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: cumulative_sum, cumulative_prod, cumulative_min, cumulative_max);
    Ok(())
}
