//! Looking for values, and finding the distinct ones.

use pyo3::prelude::*;
use smelta::Side;
use smelta::internal::{self, Input};
use smelta_core::ShapeText;

use crate::array::PyArray;
use crate::error::{Result, raise};
use crate::gil::released;
use crate::host::as_index;
use crate::operand::{Operand, combine};

/// The positions at which to insert `x2` into the ascending vector `x1`, so that it stays in the order of `sort`.
///
/// A value goes before those that tie with it, or after them if `side` is "right". `sorter` has the indices that sort `x1`.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, side="left", sorter=None))]
fn searchsorted(x1: &PyArray, x2: &Bound<PyAny>, side: &str, sorter: Option<&Bound<PyAny>>) -> Result<PyArray> {
    let side = match side {
        "left" => Side::Left,
        "right" => Side::Right,
        _ => raise!(InvalidArgument, "searchsorted: side must be \"left\" or \"right\", not {side:?}"),
    };
    let (py, sorter) = (x2.py(), sorter.map(|sorter| as_index(sorter, x1)).transpose()?);
    let x1 = x1.value(py)?;
    if let Some(sorter) = sorter.as_ref().filter(|sorter| sorter.shape() != x1.shape()) {
        let (own, other) = (ShapeText(sorter.shape()), ShapeText(x1.shape()));
        raise!(Shape, "searchsorted: a sorter of shape {own} doesn't match the shape {other}");
    }
    let operands = [&Operand::Array(x1.clone()), &Operand::require("searchsorted", x2)?];
    let search =
        |needles: Input| sorter.map_or(Ok(x1.clone()), |sorter| x1.take(&sorter, 0))?.searchsorted(needles, side);
    combine("searchsorted", operands, |[_, needles]| released(py, || search(needles))).map(PyArray::from)
}

/// Whether each element of `x1` equals one of `x2`, or with `invert`, none. NaN equals nothing.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, invert=false))]
fn isin(x1: &Bound<PyAny>, x2: &Bound<PyAny>, invert: bool) -> Result<PyArray> {
    let operands = [&Operand::require("isin", x1)?, &Operand::require("isin", x2)?];
    let found = combine("isin", operands, |operands| match operands {
        [Input::Array(elements), values] => released(x1.py(), || elements.isin(values)),
        [number, Input::Array(values)] => values.isin(number)?.any(..),
        _ => smelta_core::bail!(DType, "isin: at least one operand must be an array"),
    })?;
    Ok(PyArray::mutable(if invert { !found } else { found }))
}

/// The distinct elements or slices, and those that are wanted of the first positions, the inverse and the counts.
#[pyfunction]
fn _unique(py: Python, x: &PyArray, axis: Option<isize>, equal_nan: bool, wanted: [bool; 3]) -> Result<Vec<PyArray>> {
    let (values, extras) = x.compute(py, |x| internal::unique(&x, axis, equal_nan, wanted))?;
    Ok([values].into_iter().chain(extras.into_iter().flatten()).map(PyArray::from).collect())
}

#[pymethods]
impl PyArray {
    /// The positions at which to insert values into this ascending vector, as `smelta.searchsorted` gives them.
    #[pyo3(signature = (v, side="left", sorter=None))]
    fn searchsorted(&self, v: &Bound<PyAny>, side: &str, sorter: Option<&Bound<PyAny>>) -> Result<Self> {
        searchsorted(self, v, side, sorter)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: searchsorted, isin, _unique);
    Ok(())
}
