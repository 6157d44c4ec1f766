//! Special matrices, their diagonals and triangles, and two products.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smelta::internal::{self, layouts};
use smelta::{Array, DType, Device, linalg};
use smelta_core::{Class, ShapeText};

use crate::arguments::{count, diagonal};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, device_of, value_on, values};
use crate::device::{self, DeviceArg};
use crate::dtype::{self, PyDType};
use crate::error::{Result, host_only, raise};
use crate::gil::{released, released_unless};
use crate::operand::Operand;
use crate::options::{Object, Optional, accumulator, cast, truth};
use crate::out::{Out, deliver};

type Indices<'py> = Result<Bound<'py, PyTuple>>;

/// The Kronecker product: a block for each element of `a`, which is that element times `b`.
#[pyfunction]
fn kron(a: &Object, b: &Object) -> Result<PyArray> {
    let [a, b] = values([a, b])?;
    Ok(a.kron(&b)?.into())
}

/// The cross products of the vectors of length 3 along an axis of each array. `axis` stands for all three axes.
#[pyfunction]
#[pyo3(signature = (a, b, axisa=-1, axisb=-1, axisc=-1, axis=None))]
#[pyo3(text_signature = "(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None)")]
fn cross(a: &Object, b: &Object, axisa: isize, axisb: isize, axisc: isize, axis: Option<isize>) -> Result<PyArray> {
    let ([a, b], [axisa, axisb, axisc]) = (values([a, b])?, [axisa, axisb, axisc].map(|own| axis.unwrap_or(own)));
    let (a, b) = (a.moveaxis(axisa, -1)?, b.moveaxis(axisb, -1)?);
    if [&a, &b].iter().any(|vectors| vectors.shape().last() == Some(&2)) {
        host_only!("cross: NumPy has deprecated vectors of length 2, and no device takes them");
    }
    Ok(linalg::cross(&a, &b, -1)?.moveaxis(-1, axisc)?.into())
}

/// The sum along the diagonal of two axes, or along the one `offset` above it.
#[pyfunction]
#[pyo3(signature = (a, offset=0, axis1=0, axis2=1, dtype=None, out=None))]
fn trace(
    a: ArrayLike,
    #[pyo3(from_py_with = diagonal)] offset: isize,
    axis1: isize,
    axis2: isize,
    dtype: Option<PyDType>,
    out: Out,
) -> Result<Py<PyAny>> {
    let x = a.value()?;
    let matrices = if (x.ndim(), axis1, axis2) == (2, 0, 1) { x } else { x.moveaxis([axis1, axis2], [-2, -1])? };
    let dtype = accumulator(&matrices, dtype, out)?;
    deliver(a.py(), "trace", cast(cast(linalg::diagonal(&matrices, offset)?, dtype)?.sum(-1)?, dtype)?, out)
}

/// A read-only view of a matrix's diagonal, or the matrix with a vector as its diagonal. `k` counts those above the
/// main one.
///
/// >>> sm.diag(sm.asarray([1, 2])).tolist()
/// [[1, 0], [0, 2]]
#[pyfunction]
#[pyo3(signature = (v, k=0))]
fn diag(v: ArrayLike, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<PyArray> {
    match v.get().layout(v.py()) {
        layout if layout.shape.len() == 2 => Ok(PyArray::view(&v, layouts::diagonal(&layout, k)?)?.read_only()),
        _ => Ok(v.value()?.diag(k)?.into()),
    }
}

/// `diag` of the flattened array.
#[pyfunction]
#[pyo3(signature = (v, k=0))]
fn diagflat(v: ArrayLike, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<PyArray> {
    Ok(v.value()?.diagflat(k)?.into())
}

/// Assigns, in place, to the elements whose indices are all equal. Too few values are repeated.
///
/// With `wrap`, the diagonal of a tall matrix starts again after a gap of one row.
#[pyfunction]
#[pyo3(signature = (a, val, wrap=false))]
fn fill_diagonal(a: &Object, val: &Object, #[pyo3(from_py_with = truth)] wrap: bool) -> Result<()> {
    let (py, Ok(target)) = (a.py(), a.cast::<PyArray>()) else {
        host_only!("fill_diagonal: the {} isn't on a device; copy it there with smelta.asarray", a.get_type().name()?);
    };
    let (target, values) = (target.get(), Operand::for_assignment(val, target.get())?);
    let values = values.input_for("fill_diagonal", target.dtype(py).0)?;
    target.write(py, &target.layout(py), |cell, window| internal::fill_diagonal(cell, window, values, wrap))
}

/// The device that is asked for, or that of `like`, or else the default one.
fn home(py: Python, device: Option<DeviceArg>, like: Optional) -> Result<Device> {
    device::opened(py, device.or_else(|| like.and_then(device_of).map(DeviceArg)))
}

/// The identity matrix.
#[pyfunction]
#[pyo3(signature = (n, dtype=None, *, like=None, device=None))]
fn identity(
    py: Python,
    n: isize,
    dtype: Option<PyDType>,
    like: Optional,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let device = home(py, device, like)?;
    Ok(Array::identity(count("identity", "rows", n)?, dtype::or_default(dtype, Class::Float, &device), &device)?.into())
}

/// As in NumPy, a negative length counts as 0.
fn length(length: isize) -> usize {
    length.max(0).unsigned_abs()
}

/// A matrix of `N` rows and `M` columns, with ones up to the diagonal `k` and zeros above it.
#[pyfunction]
#[pyo3(signature = (N, M=None, k=0, dtype=None, *, like=None, device=None))]
#[allow(non_snake_case)]
fn tri(
    py: Python,
    N: isize,
    M: Option<isize>,
    #[pyo3(from_py_with = diagonal)] k: isize,
    dtype: Option<PyDType>,
    like: Optional,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let device = home(py, device, like)?;
    let dtype = dtype::or_default(dtype, Class::Float, &device);
    Ok(Array::tri(length(N), length(M.unwrap_or(N)), k, dtype, &device)?.into())
}

fn on_diagonal<'py>(py: Python<'py>, side: usize, ndim: usize, device: &Device) -> Indices<'py> {
    // As in NumPy, they are all one array.
    let first =
        Array::diag_indices(side, ndim, device)?.pop().map(|x| PyArray::from(x).into_pyobject(py)).transpose()?;
    Ok(PyTuple::new(py, std::iter::repeat_n(first, ndim))?)
}

/// The indices of the main diagonal, for each axis.
#[pyfunction]
#[pyo3(signature = (n, ndim=2, *, device=None))]
fn diag_indices(py: Python, n: isize, ndim: isize, device: Option<DeviceArg>) -> Indices {
    on_diagonal(py, length(n), length(ndim), &device::opened(py, device)?)
}

/// `diag_indices` for an array whose axes, two or more, have one length.
#[pyfunction]
fn diag_indices_from(arr: ArrayLike) -> Indices {
    let (py, shape) = (arr.py(), arr.get().layout(arr.py()).shape);
    if shape.len() < 2 || shape.iter().any(|&length| length != shape[0]) {
        raise!(Shape, "diag_indices_from: the array needs two or more axes of one length, not {}", ShapeText(&shape));
    }
    on_diagonal(py, shape[0], shape.len(), &arr.get().describe(py).1)
}

macro_rules! triangles {
    ($($(#[$doc:meta])* $name:ident, $from:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (n, k=0, m=None, *, device=None))]
        fn $name(
            py: Python,
            n: isize,
            #[pyo3(from_py_with = diagonal)] k: isize,
            m: Option<isize>,
            device: Option<DeviceArg>,
        ) -> Result<(PyArray, PyArray)> {
            let (device, rows, columns) = (device::opened(py, device)?, length(n), length(m.unwrap_or(n)));
            let is_quick = internal::is_quick_on(&device, rows.saturating_mul(columns));
            let (rows, columns) = released_unless(py, is_quick, || Array::$name(rows, columns, k, &device))?;
            Ok((rows.into(), columns.into()))
        }

        #[doc = concat!("`", stringify!($name), "` for the shape of a matrix.")]
        #[pyfunction]
        #[pyo3(signature = (arr, k=0))]
        fn $from(arr: ArrayLike, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<(PyArray, PyArray)> {
            let (py, shape) = (arr.py(), arr.get().layout(arr.py()).shape);
            let [rows, columns] = shape[..] else {
                raise!(Shape, "{}: the array must be a matrix, not of shape {}", stringify!($from), ShapeText(&shape));
            };
            $name(py, rows as isize, k, Some(columns as isize), Some(DeviceArg(arr.get().describe(py).1)))
        }
    )*};
}

triangles! {
    /// The rows and the columns of the elements up to the diagonal `k`, in a matrix of `n` by `m`.
    tril_indices, tril_indices_from;
    /// The rows and the columns of the elements from the diagonal `k` on, in a matrix of `n` by `m`.
    triu_indices, triu_indices_from;
}

/// The indices of the elements that `mask_func(ones((n, n), int), k)` doesn't make zero.
#[pyfunction]
#[pyo3(signature = (n, mask_func, k=0, *, device=None))]
fn mask_indices<'py>(n: isize, mask_func: &Object<'py>, k: isize, device: Option<DeviceArg>) -> Indices<'py> {
    let (py, side) = (mask_func.py(), count("mask_indices", "rows", n)?);
    let device = device::opened(py, device)?;
    let ones = PyArray::from(Array::ones([side, side], DType::Int64, &device)?);
    let mask = value_on(&mask_func.call1((ones, k))?, &device)?;
    Ok(PyTuple::new(py, released(py, || mask.nonzero())?.into_iter().map(PyArray::from))?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: kron, cross, trace, diag, diagflat, fill_diagonal, identity, tri, mask_indices);
    crate::add_functions!(module: diag_indices, tril_indices, triu_indices);
    crate::add_functions!(module: diag_indices_from, tril_indices_from, triu_indices_from);
    Ok(())
}
