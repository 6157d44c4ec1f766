//! Rearranging and joining arrays.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smelta::Array;
use smelta::internal::{layouts, resolve_axis};
use smelta_core::{Layout, ShapeText, bail};

use crate::arguments::{Integers, axes, count, diagonal};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, arrays, values_in};
use crate::attributes::check_cast;
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::memory::Order;
use crate::out::{Out, deliver};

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

/// The same elements in row-major or column-major order under another shape, in which one length may be -1.
///
/// It is a view if strides allow and `copy` isn't true. With `copy=False`, it is an error if they don't.
///
/// >>> sm.reshape(sm.arange(6), (2, -1)).tolist()
/// [[0, 1, 2], [3, 4, 5]]
#[pyfunction]
#[pyo3(name = "reshape", signature = (a, /, shape, order=Order::C, *, copy=None))]
#[pyo3(text_signature = "(a, /, shape, order='C', *, copy=None)")]
fn reshape_in_order(a: ArrayLike, mut shape: Integers, order: Order, copy: Option<bool>) -> Result<PyArray> {
    if order == Order::K || !order.is_fortran(a.py(), a.get()) {
        return reshape(&a, shape, copy);
    }
    shape.0.reverse();
    let reversed = PyArray::reversed_axes(&a)?.into_pyobject(a.py())?;
    PyArray::reversed_axes(&reshape(&reversed, shape, copy)?.into_pyobject(a.py())?)
}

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

/// A view with the axes in the order given, or else reversed.
#[pyfunction]
#[pyo3(signature = (a, axes=None))]
fn permute_dims(a: ArrayLike, axes: Option<Integers>) -> Result<PyArray> {
    let Some(axes) = axes else { return PyArray::reversed_axes(&a) };
    rearranged(&a, |layout| layouts::permute_dims(layout, &axes.axes()))
}

/// The same as `permute_dims`.
#[pyfunction]
#[pyo3(signature = (a, axes=None))]
fn transpose(a: ArrayLike, axes: Option<Integers>) -> Result<PyArray> {
    permute_dims(a, axes)
}

/// A view with two axes swapped.
#[pyfunction]
fn swapaxes(a: ArrayLike, axis1: isize, axis2: isize) -> Result<PyArray> {
    PyArray::swapaxes(&a, axis1, axis2)
}

/// The elements along one axis: a view if they are consecutive in that order, and otherwise a copy.
#[pyfunction]
#[pyo3(signature = (a, order=Order::C), text_signature = "(a, order='C')")]
fn ravel(a: ArrayLike, order: Order) -> Result<PyArray> {
    PyArray::ravel(&a, order)
}

/// An array's layout, with its axes arranged so that row-major order is `order`.
fn in_order(py: Python, x: &PyArray, order: Order) -> Layout {
    let layout = x.layout(py);
    match order {
        Order::K => {
            let mut axes: Vec<_> = (0..layout.shape.len()).collect();
            if !layout.axes().any(|(length, stride)| length > 1 && stride == 0) {
                axes.sort_by_key(|&axis| std::cmp::Reverse(layout.strides[axis].abs()));
            }
            layout.select_axes(axes)
        }
        _ if order.is_fortran(py, x) => layouts::transpose(&layout),
        _ => layout,
    }
}

/// A view with the last two axes swapped.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn matrix_transpose(x: ArrayLike) -> Result<PyArray> {
    let rank = x.get().ndim(x.py());
    if rank < 2 {
        raise!(Shape, "matrix_transpose: the array needs at least 2 axes, and has {rank}");
    }
    PyArray::swapaxes(&x, -1, -2)
}

/// A view with some axes moved to new places, and the rest in their order.
#[pyfunction]
fn moveaxis(a: ArrayLike, source: Integers, destination: Integers) -> Result<PyArray> {
    rearranged(&a, |layout| layouts::moveaxis(layout, &source.axes(), &destination.axes()))
}

/// A view that is reversed along some axes, or all.
#[pyfunction]
#[pyo3(signature = (m, axis=None))]
fn flip(m: ArrayLike, axis: Option<Integers>) -> Result<PyArray> {
    rearranged(&m, |layout| layouts::flip(layout, &axes(axis)))
}

/// A view without some axes of length 1, or without all that there are.
#[pyfunction]
#[pyo3(signature = (a, axis=None))]
fn squeeze(a: ArrayLike, axis: Option<Integers>) -> Result<PyArray> {
    rearranged(&a, |layout| layouts::squeeze(layout, &axes(axis)))
}

/// A view with new axes of length 1, at these places in the result.
#[pyfunction]
fn expand_dims(a: ArrayLike, axis: Integers) -> Result<PyArray> {
    rearranged(&a, |layout| layouts::expand_dims(layout, &axis.axes()))
}

/// A read-only view that repeats the array over `shape`.
#[pyfunction]
#[pyo3(signature = (array, shape, subok=false))]
fn broadcast_to(array: ArrayLike, shape: Integers, subok: bool) -> Result<PyArray> {
    let (shape, _) = (shape.shape("broadcast_to")?, subok);
    rearranged(&array, |layout| layouts::broadcast_to(layout, &shape)).map(PyArray::read_only)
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
#[pyo3(name = "diagonal", signature = (a, offset=0, axis1=0, axis2=1))]
fn diagonal_of_axes(
    a: ArrayLike,
    #[pyo3(from_py_with = diagonal)] offset: isize,
    axis1: isize,
    axis2: isize,
) -> Result<PyArray> {
    let view = rearranged(&a, |layout| {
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
fn unstack<'py>(x: ArrayLike<'py>, axis: isize) -> Result<Bound<'py, PyTuple>> {
    let (py, whole) = (x.py(), x.get().layout(x.py()));
    let axis = resolve_axis("unstack", axis, whole.shape.len())?;
    let first = whole.select_axes((0..whole.shape.len()).filter(|&other| other != axis));
    let slice = |nth: usize| match first.shape.is_empty() {
        true => Ok(x.get_item(nth)?),
        false => {
            let offset = first.offset + nth as isize * whole.strides[axis];
            Ok(PyArray::view(&x, Layout { offset, ..first.clone() })?.into_pyobject(py)?.into_any())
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

/// The arrays to join, in any type that is asked for and that NumPy's rule `casting` allows.
fn pieces(name: &str, arrays: &Bound<PyAny>, dtype: Option<PyDType>, casting: &str) -> Result<Vec<Array>> {
    let (py, pieces) = (arrays.py(), values_in(arrays)?);
    let Some(dtype) = dtype else { return Ok(pieces) };
    let converted = |piece: Array| {
        check_cast(py, name, piece.dtype(), dtype.into_pyobject(py)?.as_any(), casting)?;
        Ok(piece.astype(dtype.0)?)
    };
    pieces.into_iter().map(converted).collect()
}

/// Joins arrays along an axis that they have. With `axis=None`, they are flattened first.
#[pyfunction]
#[pyo3(signature = (arrays, /, axis=Some(0), out=None, *, dtype=None, casting="same_kind"))]
#[pyo3(text_signature = "(arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind')")]
fn concat(
    arrays: &Bound<PyAny>,
    axis: Option<isize>,
    out: Out,
    dtype: Option<PyDType>,
    casting: &str,
) -> Result<Py<PyAny>> {
    let mut pieces = pieces("concat", arrays, dtype, casting)?;
    if axis.is_none() {
        pieces = pieces.iter().map(|array| array.reshape([-1])).collect::<smelta::Result<_>>()?;
    }
    deliver(arrays.py(), "concat", smelta::concat(pieces, axis.unwrap_or(0))?, out)
}

/// Joins arrays of one shape along a new axis.
///
/// >>> sm.stack([sm.arange(2), [5, 6]], axis=1).tolist()
/// [[0, 5], [1, 6]]
#[pyfunction]
#[pyo3(signature = (arrays, axis=0, out=None, *, dtype=None, casting="same_kind"))]
fn stack(arrays: &Bound<PyAny>, axis: isize, out: Out, dtype: Option<PyDType>, casting: &str) -> Result<Py<PyAny>> {
    deliver(arrays.py(), "stack", smelta::stack(pieces("stack", arrays, dtype, casting)?, axis)?, out)
}

#[pyfunction]
fn _tile(py: Python, x: &PyArray, repetitions: Vec<isize>) -> Result<PyArray> {
    let counts = repetitions.iter().map(|&each| count("tile", "repetitions", each)).collect::<Result<Vec<_>>>()?;
    Ok(PyArray::mutable(x.value(py)?.tile(counts)?))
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
        matrix_transpose(ArrayLike(slf.clone()))
    }

    /// A view with the axes in the order given, or else reversed.
    #[pyo3(signature = (*axes))]
    fn transpose(slf: &Bound<Self>, axes: &Bound<PyTuple>) -> Result<Self> {
        let is_reversal = axes.len() <= 1 && axes.iter().all(|order| order.is_none());
        if is_reversal {
            Self::reversed_axes(slf)
        } else {
            permute_dims(ArrayLike(slf.clone()), Some(Integers::spread(axes)?))
        }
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
    #[pyo3(signature = (*shape, order=Order::C, copy=None), text_signature = "($self, *shape, order='C', copy=None)")]
    fn reshape(slf: &Bound<Self>, shape: &Bound<PyTuple>, order: Order, copy: Option<bool>) -> Result<Self> {
        reshape_in_order(ArrayLike(slf.clone()), Integers::spread(shape)?, order, copy)
    }

    /// The elements along one axis: a view if they are consecutive in that order, and otherwise a copy.
    #[pyo3(signature = (order=Order::C), text_signature = "($self, order='C')")]
    fn ravel(slf: &Bound<Self>, order: Order) -> Result<Self> {
        let layout = in_order(slf.py(), slf.get(), order);
        match layout.is_contiguous().then(|| reshaped(&layout, &[layout.size()])).flatten() {
            Some(flat) => Self::view(slf, flat),
            None => slf.get().flatten(slf.py(), order),
        }
    }

    /// A copy of the elements along one axis.
    #[pyo3(signature = (order=Order::C), text_signature = "($self, order='C')")]
    fn flatten(&self, py: Python, order: Order) -> Result<Self> {
        let value = if order == Order::C { self.value(py) } else { self.value_at(py, &in_order(py, self, order)) };
        Ok(value?.reshape([-1])?.into())
    }

    /// A view without some axes of length 1, or without all that there are.
    #[pyo3(signature = (axis=None))]
    fn squeeze(slf: &Bound<Self>, axis: Option<Integers>) -> Result<Self> {
        squeeze(ArrayLike(slf.clone()), axis)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: reshape_in_order, ravel, transpose, swapaxes);
    crate::add_functions!(module: permute_dims, matrix_transpose, moveaxis, flip, squeeze, expand_dims);
    crate::add_functions!(module: broadcast_to, broadcast_shapes, concat, stack, unstack, _tile, _roll, _resolve_axis);
    crate::add_functions!(module: _diagonal, diagonal_of_axes, _sliding_windows, atleast_1d, atleast_2d, atleast_3d);
    Ok(())
}
