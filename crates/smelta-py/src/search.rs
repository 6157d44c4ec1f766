//! Looking for values, and finding the distinct ones.

use pyo3::prelude::*;
use smelta::Side;
use smelta::internal::{self, Input};
use smelta_core::ShapeText;

use crate::array::PyArray;
use crate::array_like::{ArrayLike, array_on, device_of};
use crate::error::{Result, raise};
use crate::gil::released;
use crate::host::as_index;
use crate::operand::{Operand, combine};

/// The positions at which to insert `v` into the ascending vector `a`, so that it stays in the order of `sort`.
///
/// A value goes before those that tie with it, or after them if `side` is "right". `sorter` has the indices that sort `a`.
#[pyfunction]
#[pyo3(signature = (a, v, side="left", sorter=None))]
fn searchsorted(a: &Bound<PyAny>, v: &Bound<PyAny>, side: &str, sorter: Option<&Bound<PyAny>>) -> Result<PyArray> {
    let side = match side {
        "left" => Side::Left,
        "right" => Side::Right,
        _ => raise!(InvalidArgument, "searchsorted: side must be \"left\" or \"right\", not {side:?}"),
    };
    let (py, table) = (a.py(), array_on(a, device_of(v).as_ref())?);
    let (x1, sorter) = (table.get().value(py)?, sorter.map(|sorter| as_index(sorter, table.get())).transpose()?);
    if let Some(sorter) = sorter.as_ref().filter(|sorter| sorter.shape() != x1.shape()) {
        let (own, other) = (ShapeText(sorter.shape()), ShapeText(x1.shape()));
        raise!(Shape, "searchsorted: a sorter of shape {own} doesn't match the shape {other}");
    }
    let operands = [&Operand::Array(x1.clone()), &Operand::on(v, Some(x1.device()))?];
    let search =
        |needles: Input| sorter.map_or(Ok(x1.clone()), |sorter| x1.take(&sorter, 0))?.searchsorted(needles, side);
    combine("searchsorted", operands, |[_, needles]| released(py, || search(needles))).map(PyArray::from)
}

/// Whether each element equals one of `test_elements`, or with `invert`, none. NaN equals nothing.
#[pyfunction]
#[pyo3(signature = (element, test_elements, assume_unique=false, invert=false, *, kind=None))]
fn isin(
    element: &Bound<PyAny>,
    test_elements: &Bound<PyAny>,
    assume_unique: bool,
    invert: bool,
    kind: Option<&str>,
) -> Result<PyArray> {
    // These only choose among ways to one result.
    let (_, device) = ((assume_unique, kind), device_of(element).or_else(|| device_of(test_elements)));
    let operands = [&Operand::on(element, device.as_ref())?, &Operand::on(test_elements, device.as_ref())?];
    let found = combine("isin", operands, |operands| match operands {
        [Input::Array(elements), values] => released(element.py(), || elements.isin(values)),
        [number, Input::Array(values)] => values.isin(number)?.any(..),
        _ => unreachable!("one operand at least becomes an array"),
    })?;
    Ok(PyArray::mutable(if invert { !found } else { found }))
}

/// The distinct elements or slices, and those that are wanted of the first positions, the inverse and the counts.
#[pyfunction]
fn _unique(py: Python, x: ArrayLike, axis: Option<isize>, equal_nan: bool, wanted: [bool; 3]) -> Result<Vec<PyArray>> {
    let (values, extras) = x.get().compute(py, |x| internal::unique(&x, axis, equal_nan, wanted))?;
    Ok([values].into_iter().chain(extras.into_iter().flatten()).map(PyArray::from).collect())
}

#[pymethods]
impl PyArray {
    /// The positions at which to insert values into this ascending vector, as `smelta.searchsorted` gives them.
    #[pyo3(signature = (v, side="left", sorter=None))]
    fn searchsorted(slf: &Bound<Self>, v: &Bound<PyAny>, side: &str, sorter: Option<&Bound<PyAny>>) -> Result<Self> {
        searchsorted(slf, v, side, sorter)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: searchsorted, isin, _unique);
    Ok(())
}
