//! Rearranging and joining arrays.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smelta::internal::{layouts, resolve_axis};
use smelta_core::{Layout, ShapeText, bail};

use crate::arguments::{Integers, axes, diagonal};
use crate::array::PyArray;
use crate::array_like::{arrays, values_in};
use crate::error::{Result, raise};

fn rearranged(x: &Bound<PyArray>, change: impl FnOnce(&Layout) -> smelta::Result<Layout>) -> Result<PyArray> {
    PyArray::view(x, change(&x.get().layout(x.py()))?)
}

/// The same positions under another shape of their size, if strides allow. Consecutive ones need no search for those.
fn reshaped(layout: &Layout, shape: &[usize]) -> Option<Layout> {
    if layout.is_contiguous() {
        Some(Layout { offset: layout.offset, ..Layout::contiguous(shape) })
    } else {
        layout.reshape(shape)
    }
}

/// The same elements in row-major order under another shape, in which one length may be -1.
///
/// It is a view if strides allow and `copy` isn't true. With `copy=False`, it is an error if they don't.
///
/// >>> sm.reshape(sm.arange(6), (2, -1)).tolist()
/// [[0, 1, 2], [3, 4, 5]]
#[pyfunction]
#[pyo3(signature = (x, /, shape, *, copy=None))]
fn reshape(x: &Bound<PyArray>, shape: Integers, copy: Option<bool>) -> Result<PyArray> {
    let layout = x.get().layout(x.py());
    let wanted = layouts::resolve_shape(&layout.shape, &shape.0)?;
    match (reshaped(&layout, &wanted), copy) {
        (Some(layout), None | Some(false)) => PyArray::view(x, layout),
        (None, Some(false)) => {
            let (from, to) = (ShapeText(&layout.shape), ShapeText(&wanted));
            raise!(InvalidArgument, "reshape: this view of shape {from} can't become {to} without a copy")
        }
        _ => Ok(x.get().like(x.get().value(x.py())?.reshape(shape.0)?)),
    }
}

/// A view with all the axes in the order given.
#[pyfunction]
#[pyo3(signature = (x, /, axes))]
fn permute_dims(x: &Bound<PyArray>, axes: Integers) -> Result<PyArray> {
    rearranged(x, |layout| layouts::permute_dims(layout, &axes.axes()))
}

/// A view with the last two axes swapped.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn matrix_transpose(x: &Bound<PyArray>) -> Result<PyArray> {
    let rank = x.get().ndim(x.py());
    if rank < 2 {
        raise!(Shape, "matrix_transpose: the array needs at least 2 axes, and has {rank}");
    }
    PyArray::swapaxes(x, -1, -2)
}

/// A view with some axes moved to new places, and the rest in their order.
#[pyfunction]
#[pyo3(signature = (x, source, destination, /))]
fn moveaxis(x: &Bound<PyArray>, source: Integers, destination: Integers) -> Result<PyArray> {
    rearranged(x, |layout| layouts::moveaxis(layout, &source.axes(), &destination.axes()))
}

/// A view that is reversed along some axes, or all.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None))]
fn flip(x: &Bound<PyArray>, axis: Option<Integers>) -> Result<PyArray> {
    rearranged(x, |layout| layouts::flip(layout, &axes(axis)))
}

/// A view without some axes of length 1, or without all that there are.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None))]
fn squeeze(x: &Bound<PyArray>, axis: Option<Integers>) -> Result<PyArray> {
    rearranged(x, |layout| layouts::squeeze(layout, &axes(axis)))
}

/// A view with new axes of length 1, at these places in the result.
#[pyfunction]
#[pyo3(signature = (x, /, axis))]
fn expand_dims(x: &Bound<PyArray>, axis: Integers) -> Result<PyArray> {
    rearranged(x, |layout| layouts::expand_dims(layout, &axis.axes()))
}

/// A read-only view that repeats the array over `shape`.
#[pyfunction]
#[pyo3(signature = (x, /, shape))]
fn broadcast_to(x: &Bound<PyArray>, shape: Integers) -> Result<PyArray> {
    let shape = shape.shape("broadcast_to")?;
    rearranged(x, |layout| layouts::broadcast_to(layout, &shape)).map(PyArray::read_only)
}

#[pyfunction]
fn _sliding_windows(x: &Bound<PyArray>, window_shape: Integers, axis: Option<Integers>) -> Result<PyArray> {
    let shape = window_shape.shape("sliding_window_view")?;
    rearranged(x, |layout| layouts::sliding_windows(layout, &shape, &axes(axis))).map(PyArray::read_only)
}

/// A view of the diagonal of the last two axes. NumPy's `diagonal` is read-only, and that of its `einsum` isn't.
#[pyfunction]
fn _diagonal(x: &Bound<PyArray>, #[pyo3(from_py_with = diagonal)] offset: isize, is_writable: bool) -> Result<PyArray> {
    let view = rearranged(x, |layout| layouts::diagonal(layout, offset))?;
    Ok(if is_writable { view } else { view.read_only() })
}

/// A read-only view of the diagonal of two axes, or of the one `offset` above it, as the last axis.
#[pyfunction]
#[pyo3(name = "diagonal", signature = (x, /, offset=0, axis1=0, axis2=1))]
fn diagonal_of_axes(
    x: &Bound<PyArray>,
    #[pyo3(from_py_with = diagonal)] offset: isize,
    axis1: isize,
    axis2: isize,
) -> Result<PyArray> {
    let view = rearranged(x, |layout| {
        let rank = layout.shape.len();
        let plane = [resolve_axis("diagonal", axis1, rank)?, resolve_axis("diagonal", axis2, rank)?];
        if plane[0] == plane[1] {
            bail!(InvalidArgument, "diagonal: the axes {axis1} and {axis2} name one twice");
        }
        layouts::diagonal(&layout.select_axes((0..rank).filter(|axis| !plane.contains(axis)).chain(plane)), offset)
    });
    view.map(PyArray::read_only)
}

/// The views at each position along an axis.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=0))]
fn unstack<'py>(x: &Bound<'py, PyArray>, axis: isize) -> Result<Bound<'py, PyTuple>> {
    let (py, whole) = (x.py(), x.get().layout(x.py()));
    let axis = resolve_axis("unstack", axis, whole.shape.len())?;
    let first = whole.select_axes((0..whole.shape.len()).filter(|&other| other != axis));
    let slice = |nth: usize| match first.shape.is_empty() {
        true => Ok(x.get_item(nth)?),
        false => {
            let offset = first.offset + nth as isize * whole.strides[axis];
            Ok(PyArray::view(x, Layout { offset, ..first.clone() })?.into_pyobject(py)?.into_any())
        }
    };
    Ok(PyTuple::new(py, (0..whole.shape[axis]).map(slice).collect::<Result<Vec<_>>>()?)?)
}

/// Each array with the new axes that are listed for its rank, or the only one.
fn widened<'py>(objects: &Bound<'py, PyTuple>, new_axes: &[&[isize]]) -> Result<Bound<'py, PyAny>> {
    let (py, mut views) = (objects.py(), arrays(objects)?);
    for x in &mut views {
        if let Some(&axes) = new_axes.get(x.get().ndim(py)) {
            *x = rearranged(x, |layout| layouts::expand_dims(layout, &axes.into()))?.into_pyobject(py)?;
        }
    }
    Ok(if let [only] = &views[..] { only.clone().into_any() } else { PyTuple::new(py, views)?.into_any() })
}

/// A view with at least one axis, or a tuple of them for several arrays.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn atleast_1d<'py>(arrays: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyAny>> {
    widened(arrays, &[&[0]])
}

/// As `atleast_1d`, for two axes. A vector becomes a row.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn atleast_2d<'py>(arrays: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyAny>> {
    widened(arrays, &[&[0, 1], &[0]])
}

/// As `atleast_1d`, for three axes. A vector takes the middle one, and a matrix the first two.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn atleast_3d<'py>(arrays: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyAny>> {
    widened(arrays, &[&[0, 1, 2], &[0, 2], &[2]])
}

/// The shape to which all of `shapes` broadcast.
#[pyfunction]
#[pyo3(signature = (*shapes))]
fn broadcast_shapes<'py>(shapes: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyTuple>> {
    let parse = |shape: Bound<PyAny>| shape.extract::<Integers>()?.shape("broadcast_shapes");
    let parsed = shapes.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let common =
        layouts::broadcast_shapes("broadcast_shapes", &parsed.iter().map(|shape| &shape[..]).collect::<Vec<_>>())?;
    Ok(PyTuple::new(shapes.py(), common)?)
}

/// Joins arrays along an axis that they have. With `axis=None`, they are flattened first.
#[pyfunction]
#[pyo3(signature = (arrays, /, axis=Some(0)), text_signature = "(arrays, /, axis=0)")]
fn concat(arrays: &Bound<PyAny>, axis: Option<isize>) -> Result<PyArray> {
    let mut arrays = values_in(arrays)?;
    if axis.is_none() {
        arrays = arrays.iter().map(|array| array.reshape([-1])).collect::<smelta::Result<_>>()?;
    }
    Ok(smelta::concat(arrays, axis.unwrap_or(0))?.into())
}

/// Joins arrays of one shape along a new axis.
///
/// >>> sm.stack([sm.arange(2), sm.arange(2) + 5], axis=1).tolist()
/// [[0, 5], [1, 6]]
#[pyfunction]
#[pyo3(signature = (arrays, /, axis=0))]
fn stack(arrays: &Bound<PyAny>, axis: isize) -> Result<PyArray> {
    Ok(smelta::stack(values_in(arrays)?, axis)?.into())
}

#[pyfunction]
fn _roll(py: Python, x: &PyArray, shift: isize, axis: isize) -> Result<PyArray> {
    Ok(x.value(py)?.roll(shift, axis)?.into())
}

#[pyfunction]
fn _resolve_axis(name: &str, axis: isize, rank: usize) -> Result<usize> {
    Ok(resolve_axis(name, axis, rank)?)
}

#[pymethods]
impl PyArray {
    /// A view with the order of the axes reversed.
    #[getter(T)]
    fn reversed_axes(slf: &Bound<Self>) -> Result<Self> {
        rearranged(slf, |layout| Ok(layouts::transpose(layout)))
    }

    /// A view with the last two axes swapped.
    #[getter(mT)]
    fn transposed_matrices(slf: &Bound<Self>) -> Result<Self> {
        matrix_transpose(slf)
    }

    /// A view with the axes in the order given, or else reversed.
    #[pyo3(signature = (*axes))]
    fn transpose(slf: &Bound<Self>, axes: &Bound<PyTuple>) -> Result<Self> {
        let is_reversal = axes.len() <= 1 && axes.iter().all(|order| order.is_none());
        if is_reversal { Self::reversed_axes(slf) } else { permute_dims(slf, Integers::spread(axes)?) }
    }

    /// A view with two axes swapped.
    #[pyo3(signature = (axis1, axis2, /))]
    fn swapaxes(slf: &Bound<Self>, axis1: isize, axis2: isize) -> Result<Self> {
        rearranged(slf, |layout| {
            let rank = layout.shape.len();
            let mut order: Vec<_> = (0..rank).collect();
            order.swap(resolve_axis("swapaxes", axis1, rank)?, resolve_axis("swapaxes", axis2, rank)?);
            Ok(layout.select_axes(order))
        })
    }

    /// The same elements under another shape, as `smelta.reshape` gives them.
    #[pyo3(signature = (*shape, copy=None))]
    fn reshape(slf: &Bound<Self>, shape: &Bound<PyTuple>, copy: Option<bool>) -> Result<Self> {
        reshape(slf, Integers::spread(shape)?, copy)
    }

    /// The elements along one axis: a view if they are consecutive, and otherwise a copy.
    fn ravel(slf: &Bound<Self>) -> Result<Self> {
        let layout = slf.get().layout(slf.py());
        match layout.is_contiguous().then(|| reshaped(&layout, &[layout.size()])).flatten() {
            Some(flat) => Self::view(slf, flat),
            None => slf.get().flatten(slf.py()),
        }
    }

    /// A copy of the elements along one axis.
    fn flatten(&self, py: Python) -> Result<Self> {
        Ok(self.value(py)?.reshape([-1])?.into())
    }

    /// A view without some axes of length 1, or without all that there are.
    #[pyo3(signature = (axis=None))]
    fn squeeze(slf: &Bound<Self>, axis: Option<Integers>) -> Result<Self> {
        squeeze(slf, axis)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: reshape, permute_dims, matrix_transpose, moveaxis, flip, squeeze, expand_dims);
    crate::add_functions!(module: broadcast_to, broadcast_shapes, concat, stack, unstack, _roll, _resolve_axis);
    crate::add_functions!(module: _diagonal, diagonal_of_axes, _sliding_windows, atleast_1d, atleast_2d, atleast_3d);
    Ok(())
}
