//! The functions and methods that pick elements by arrays.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use smelta::internal::{self, Input, resolve_axis};
use smelta::{Array, DType};
use smelta_core::Op;

use crate::arguments::{Integers, or_flattened};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, array_on, device_of};
use crate::error::{Result, host_only, raise};
use crate::gil::{released_for, released_unless};
use crate::host::as_index;
use crate::index::Key;
use crate::operand::Operand;
use crate::out::{Out, deliver};

/// The slices at some positions along an axis, or the elements at some positions of the flattened array.
///
/// A negative index counts from the end. One out of range is an error, unless the mode is "wrap" or "clip".
#[pyfunction]
#[pyo3(signature = (a, indices, axis=None, out=None, mode="raise"))]
fn take(a: &Bound<PyAny>, indices: &Bound<PyAny>, axis: Option<isize>, out: Out, mode: &str) -> Result<Py<PyAny>> {
    let (py, (x, indices)) = (a.py(), indexed(a, indices)?);
    let (x, axis) = or_flattened(x, axis)?;
    let length = x.shape()[resolve_axis("take", axis, x.ndim())?] as i64;
    let positions = || if indices.dtype().is_integer() { indices.astype(DType::Int64) } else { Ok(indices.clone()) };
    let indices = match mode {
        _ if indices.dtype() == DType::Bool => indices.astype(DType::Int64)?,
        "raise" => indices,
        "wrap" => positions()?.try_remainder(length)?,
        "clip" => positions()?.try_clip(0, length - 1)?,
        _ => raise!(InvalidArgument, "take: the mode must be 'raise', 'wrap' or 'clip', not {mode:?}"),
    };
    deliver(py, "take", released_for(py, [&x, &indices], || x.take(&indices, axis))?, out)
}

/// An array and indices into it, on the device of whichever has one.
fn indexed(array: &Bound<PyAny>, indices: &Bound<PyAny>) -> Result<(Array, Array)> {
    let x = array_on(array, device_of(indices).as_ref())?;
    Ok((x.get().value(array.py())?, as_index(indices, x.get())?))
}

/// From each line along an axis, the elements that the matching line of `indices` names, as `argsort` gives them.
///
/// The two have one rank, and their other axes broadcast. With `axis=None`, the array is flattened first.
#[pyfunction]
#[pyo3(signature = (arr, indices, axis=Some(-1)), text_signature = "(arr, indices, axis=-1)")]
fn take_along_axis(arr: &Bound<PyAny>, indices: &Bound<PyAny>, axis: Option<isize>) -> Result<PyArray> {
    let (x, indices) = indexed(arr, indices)?;
    let (x, axis) = or_flattened(x, axis)?;
    Ok(released_for(arr.py(), [&x, &indices], || x.take_along_axis(&indices, axis))?.into())
}

/// Assigns, in place, to the elements that `take_along_axis` reads. Where an index is repeated, the last value wins.
#[pyfunction]
#[pyo3(signature = (arr, indices, values, axis=Some(-1)), text_signature = "(arr, indices, values, axis=-1)")]
fn put_along_axis(
    arr: &Bound<PyAny>,
    indices: &Bound<PyAny>,
    values: &Bound<PyAny>,
    axis: Option<isize>,
) -> Result<()> {
    let Ok(x) = arr.cast::<PyArray>().map(Bound::get) else {
        host_only!("put_along_axis: it writes to a Smelta array")
    };
    let (py, indices, values) = (indices.py(), as_index(indices, x)?, Operand::for_assignment(values, x)?);
    let (values, window) = (values.input_for("put_along_axis", x.dtype(py).0)?, x.layout(py));
    x.write(py, &window, |cell, window| match axis {
        Some(axis) => internal::put_along_axis(cell, window, &indices, values, axis),
        None => internal::put(cell, window, &indices, values),
    })
}

#[pyfunction]
fn _put(py: Python, x: &PyArray, positions: &PyArray, values: &PyArray) -> Result<()> {
    let (positions, values) = (positions.value(py)?, values.value(py)?);
    x.write(py, &x.layout(py), |cell, window| internal::put_cyclically(cell, window, &positions, &values))
}

#[pyfunction]
fn _unravel_index<'py>(py: Python<'py>, positions: &PyArray, shape: Integers) -> Result<Bound<'py, PyTuple>> {
    let (positions, shape) = (positions.value(py)?, shape.shape("unravel_index")?);
    let indices = released_for(py, [&positions], || internal::unravel_index(&positions, &shape))?;
    Ok(PyTuple::new(py, indices.into_iter().map(PyArray::from))?)
}

#[pyfunction]
fn _ravel_multi_index(py: Python, indices: Vec<PyRef<PyArray>>, shape: Integers) -> Result<PyArray> {
    let indices = indices.iter().map(|each| each.value(py)).collect::<Result<Vec<_>>>()?;
    let (shape, is_quick) = (shape.shape("ravel_multi_index")?, indices.iter().all(internal::is_quick_to_read));
    Ok(released_unless(py, is_quick, || internal::ravel_multi_index(&indices, &shape))?.into())
}

/// Assigns, in place, wherever a mask is true. The mask and the values broadcast.
#[pyfunction]
fn _assign_where(x: &PyArray, mask: &PyArray, values: &Bound<PyAny>) -> Result<()> {
    let (py, values) = (values.py(), Operand::for_assignment(values, x)?);
    let (mask, values) = (mask.value(py)?, values.input_for("assignment", x.dtype(py).0)?);
    x.write(py, &x.layout(py), |cell, window| internal::set_where(cell, window, &mask, values))
}

/// The `at` of the element-wise operation that has this name.
#[pyfunction]
fn _apply_at(name: &str, x: &PyArray, key: &Bound<PyAny>, values: &PyArray) -> Result<()> {
    let Some(&op) = Op::TABLE.iter().find(|op| op.name() == name && op.arity() == 2) else {
        host_only!("there is no operation {name:?} of two operands");
    };
    let (py, key, values) = (key.py(), Key::parse(key, x)?, values.value(key.py())?);
    x.write(py, &x.layout(py), |cell, window| internal::apply_at(cell, window, &key.index, op, &values))
}

/// Adds, in place, to the elements that `take` reads, once for each time that their index occurs, as `numpy.add.at` does.
///
/// The same call on the same device gives the same bits.
///
/// >>> totals = sm.zeros(3, int)
/// >>> sm.scatter_add(totals, [0, 2, 0], 5)
/// >>> totals.tolist()
/// [10, 0, 5]
#[pyfunction]
#[pyo3(signature = (x, indices, values, /, *, axis=0))]
fn scatter_add(x: &PyArray, indices: &Bound<PyAny>, values: &Bound<PyAny>, axis: isize) -> Result<()> {
    let (py, indices, values) =
        (indices.py(), as_index(indices, x)?, Operand::on(values, Some(&x.describe(indices.py()).1))?);
    let (values, window) = (values.input_for("scatter_add", x.dtype(py).0)?, x.layout(py));
    x.write(py, &window, |cell, window| internal::scatter_add(cell, window, &indices, values, axis))
}

/// For each axis, the indices of the elements that aren't zero, in row-major order. It waits for the device.
#[pyfunction]
pub fn nonzero(a: ArrayLike<'_>) -> Result<Bound<'_, PyTuple>> {
    let (py, x) = (a.py(), a.value()?);
    Ok(PyTuple::new(py, released_for(py, [&x], || x.nonzero())?.into_iter().map(PyArray::from))?)
}

/// Repeats each slice along an axis, or each element of the flattened array.
///
/// `repeats` is one count, which fuses, or has a count for each slice, which waits for the device.
#[pyfunction]
#[pyo3(signature = (a, repeats, axis=None))]
fn repeat(a: &Bound<PyAny>, repeats: &Bound<PyAny>, axis: Option<isize>) -> Result<PyArray> {
    let (py, array) = (a.py(), array_on(a, device_of(repeats).as_ref())?);
    let x = array.get();
    let repeats = Operand::parse(repeats)?.map_or_else(|| as_index(repeats, x).map(Operand::Array), Ok)?;
    let ((x, axis), repeats) = (or_flattened(x.value(py)?, axis)?, repeats.input_for("repeat", DType::Int64)?);
    Ok(released_unless(py, matches!(repeats, Input::Scalar(_)), || x.repeat(repeats, axis))?.into())
}

#[pymethods]
impl PyArray {
    /// The slices at some positions along an axis, or the elements at some positions of the flattened array.
    #[pyo3(signature = (indices, axis=None, out=None, mode="raise"))]
    fn take(slf: &Bound<Self>, indices: &Bound<PyAny>, axis: Option<isize>, out: Out, mode: &str) -> Result<Py<PyAny>> {
        take(slf, indices, axis, out, mode)
    }

    /// For each axis, the indices of the elements that aren't zero.
    fn nonzero(slf: Bound<'_, Self>) -> Result<Bound<'_, PyTuple>> {
        nonzero(ArrayLike(slf))
    }

    /// Repeats each slice along an axis, or each element of the flattened array.
    #[pyo3(signature = (repeats, axis=None))]
    fn repeat(slf: &Bound<Self>, repeats: &Bound<PyAny>, axis: Option<isize>) -> Result<Self> {
        repeat(slf, repeats, axis)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: take, take_along_axis, put_along_axis, scatter_add, nonzero, repeat);
    crate::add_functions!(module: _assign_where, _apply_at, _put, _ravel_multi_index, _unravel_index);
    Ok(())
}
