//! Sorting, as the Array API's functions and as NumPy's methods.

use pyo3::prelude::*;
use smelta::Order;

use crate::arguments::{count, or_flattened};
use crate::array::PyArray;
use crate::array_like::{self, ArrayLike};
use crate::error::{Result, raise};
use crate::options::Optional;

fn direction(descending: bool) -> Order {
    if descending { Order::Descending } else { Order::Ascending }
}

/// The elements, sorted along an axis, or flattened and sorted if it is `None`.
///
/// NaN counts as the largest value, and -0 ties with +0. Ties keep their order, whatever `stable` and `kind` say.
#[pyfunction]
#[pyo3(signature = (a, axis=Some(-1), kind=None, order=None, *, stable=None, descending=None))]
#[pyo3(text_signature = "(a, axis=-1, kind=None, order=None, *, stable=True, descending=False)")]
fn sort(
    a: ArrayLike,
    axis: Option<isize>,
    kind: Option<&str>,
    order: Optional,
    stable: Option<bool>,
    descending: Option<bool>,
) -> Result<PyArray> {
    check_numpy_options("sort", kind, order)?;
    let (_, (x, axis)) = (stable, or_flattened(a.value()?, axis)?);
    Ok(crate::gil::released(a.py(), || x.sort(axis, direction(descending == Some(true))))?.into())
}

/// The positions along an axis that would sort it, as `sort` does.
///
/// >>> sm.argsort([30, 10, 20]).tolist()
/// [1, 2, 0]
#[pyfunction]
#[pyo3(signature = (a, axis=Some(-1), kind=None, order=None, *, stable=None, descending=None))]
#[pyo3(text_signature = "(a, axis=-1, kind=None, order=None, *, stable=True, descending=False)")]
fn argsort(
    a: ArrayLike,
    axis: Option<isize>,
    kind: Option<&str>,
    order: Optional,
    stable: Option<bool>,
    descending: Option<bool>,
) -> Result<PyArray> {
    check_numpy_options("argsort", kind, order)?;
    let x = a.value()?;
    let axis = axis.filter(|&axis| x.ndim() > 0 || !matches!(axis, 0 | -1));
    let (_, (x, axis)) = (stable, or_flattened(x, axis)?);
    Ok(crate::gil::released(a.py(), || x.argsort(axis, direction(descending == Some(true))))?.into())
}

/// Sorts `keys` stably along an axis, moves `values` with them, and returns both.
///
/// The values have any type, and broadcast to the keys' shape.
#[pyfunction]
#[pyo3(signature = (keys, values, /, *, axis=-1, descending=false))]
#[pyo3(text_signature = "(keys, values, /, *, axis=-1, descending=False)")]
fn sort_by_key(
    keys: &Bound<PyAny>,
    values: &Bound<PyAny>,
    axis: isize,
    descending: bool,
) -> Result<(PyArray, PyArray)> {
    let (py, [keys, values]) = (keys.py(), array_like::values([keys, values])?);
    let (keys, values) = crate::gil::released(py, || smelta::sort_by_key(&keys, &values, axis, direction(descending)))?;
    Ok((keys.into(), values.into()))
}

#[pyfunction]
fn _top_k(py: Python, x: ArrayLike, k: isize, axis: isize) -> Result<(PyArray, PyArray)> {
    let k = count("top_k", "elements", k)?;
    let (values, positions) = x.get().compute(py, |x| x.top_k(k, axis))?;
    Ok((values.into(), positions.into()))
}

#[pyfunction]
fn _partition(py: Python, x: &PyArray, kth: Vec<isize>, axis: isize) -> Result<PyArray> {
    Ok(x.compute(py, |x| x.partition(&kth, axis))?.into())
}

#[pyfunction]
fn _argpartition(py: Python, x: &PyArray, kth: Vec<isize>, axis: isize) -> Result<PyArray> {
    Ok(x.compute(py, |x| x.argpartition(&kth, axis))?.into())
}

/// Checks NumPy's options. It goes by a kind's first letter, and a stable sort serves for every one.
fn check_numpy_options(name: &str, kind: Option<&str>, order: Option<&Bound<PyAny>>) -> Result<()> {
    const KINDS: [&str; 4] = ["quicksort", "mergesort", "heapsort", "stable"];
    if let Some(kind) = kind.filter(|kind| !KINDS.iter().any(|known| kind.to_lowercase().starts_with(&known[..1]))) {
        raise!(InvalidArgument, "{name}: the kind {kind:?} isn't one of {}", KINDS.join(", "));
    }
    if order.is_some() {
        raise!(InvalidArgument, "{name}: an array has no fields, so order must be None");
    }
    Ok(())
}

#[pymethods]
impl PyArray {
    /// Sorts the array in place along an axis. The sort is always stable.
    #[pyo3(signature = (axis=-1, kind=None, order=None, *, stable=None, descending=None))]
    #[pyo3(text_signature = "($self, axis=-1, kind=None, order=None, *, stable=None, descending=None)")]
    fn sort(
        slf: Bound<Self>,
        axis: isize,
        kind: Option<&str>,
        order: Option<&Bound<PyAny>>,
        stable: Option<bool>,
        descending: Option<bool>,
    ) -> Result<()> {
        slf.get().check_writable()?;
        let sorted = sort(ArrayLike(slf.clone()), Some(axis), kind, order, stable, descending)?;
        slf.get().replace(slf.py(), sorted.value(slf.py())?)
    }

    /// The positions along an axis that would sort it. The sort is always stable.
    #[pyo3(signature = (axis=Some(-1), kind=None, order=None, *, stable=None, descending=None))]
    #[pyo3(text_signature = "($self, axis=-1, kind=None, order=None, *, stable=None, descending=None)")]
    fn argsort(
        slf: Bound<Self>,
        axis: Option<isize>,
        kind: Option<&str>,
        order: Option<&Bound<PyAny>>,
        stable: Option<bool>,
        descending: Option<bool>,
    ) -> Result<Self> {
        argsort(ArrayLike(slf), axis, kind, order, stable, descending)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: sort, argsort, sort_by_key, _top_k, _partition, _argpartition);
    Ok(())
}
