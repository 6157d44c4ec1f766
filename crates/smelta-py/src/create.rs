//! Arrays made from nothing.

use pyo3::prelude::*;
use pyo3::types::PyType;
use smelta::Array;
use smelta::internal::{Input, layouts};
use smelta_core::{Class, Scalar};

use crate::arguments::{Integers, count, diagonal};
use crate::array::PyArray;
use crate::device::{self, DeviceArg};
use crate::dtype::{self, PyDType};
use crate::error::{Result, raise};
use crate::operand::{Operand, number};

#[pymethods]
impl PyArray {
    /// NumPy's `ndarray(shape, dtype)`, which makes an array whose elements aren't specified.
    #[new]
    #[classmethod]
    #[pyo3(
        signature = (shape, dtype=None, buffer=None, offset=0, strides=None, order=None, *, device=None),
        text_signature = "(shape, dtype=None, buffer=None, offset=0, strides=None, order=None, *, device=None)"
    )]
    #[allow(clippy::too_many_arguments)]
    fn new(
        class: &Bound<PyType>,
        mut shape: Integers,
        dtype: Option<PyDType>,
        buffer: Option<&Bound<PyAny>>,
        offset: isize,
        strides: Option<&Bound<PyAny>>,
        order: Option<&str>,
        device: Option<DeviceArg>,
    ) -> Result<Self> {
        let py = class.py();
        if !class.is(py.get_type::<Self>()) {
            raise!(
                DType,
                "{}: a subclass of Smelta's array can't be made; keep an array as an attribute",
                class.name()?
            );
        }
        if buffer.is_some() || offset != 0 || strides.is_some() {
            raise!(DType, "ndarray: it takes no buffer, offset or strides; make NumPy's array, and pass it to asarray");
        }
        match order.unwrap_or("C") {
            "C" => zeros(py, shape, dtype, device),
            "F" => {
                shape.0.reverse();
                let base = Bound::new(py, zeros(py, shape, dtype, device)?)?;
                Self::view(&base, layouts::transpose(&base.get().layout(py)))
            }
            other => raise!(InvalidArgument, "ndarray: the order must be 'C' or 'F', not {other:?}"),
        }
    }
}

/// An array of zeros.
///
/// >>> sm.zeros((1, 2), sm.int32).tolist()
/// [[0, 0]]
#[pyfunction]
#[pyo3(signature = (shape, dtype=None, *, device=None))]
fn zeros(py: Python, shape: Integers, dtype: Option<PyDType>, device: Option<DeviceArg>) -> Result<PyArray> {
    let (shape, device) = (shape.shape("zeros")?, device::opened(py, device)?);
    Ok(PyArray::mutable(Array::zeros(shape, dtype::or_default(dtype, Class::Float, &device), &device)?))
}

/// An array of ones.
#[pyfunction]
#[pyo3(signature = (shape, dtype=None, *, device=None))]
fn ones(py: Python, shape: Integers, dtype: Option<PyDType>, device: Option<DeviceArg>) -> Result<PyArray> {
    let (shape, device) = (shape.shape("ones")?, device::opened(py, device)?);
    Ok(PyArray::mutable(Array::ones(shape, dtype::or_default(dtype, Class::Float, &device), &device)?))
}

/// An array filled with a number, or with an array that broadcasts to `shape`.
#[pyfunction]
#[pyo3(signature = (shape, fill_value, dtype=None, *, device=None))]
fn full(
    shape: Integers,
    fill_value: &Bound<PyAny>,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let (py, shape, value) = (fill_value.py(), shape.shape("full")?, Operand::require("full", fill_value)?);
    let device = match (&value, device) {
        (Operand::Array(array), None) => array.device().clone(),
        (_, device) => device::opened(py, device)?,
    };
    let dtype = match &value {
        Operand::Array(array) | Operand::Shared(array) => dtype.map_or(array.dtype(), |dtype| dtype.0),
        Operand::Strong(_, own) => dtype.map_or(*own, |dtype| dtype.0),
        Operand::Weak(number) => dtype::or_default(dtype, number.class(), &device),
        Operand::Huge(_) => dtype::or_default(dtype, Class::Signed, &device),
    };
    let value = value.input_for("full", dtype)?;
    Ok(PyArray::mutable(Array::full(shape, value, dtype, &device)?))
}

/// An array whose elements aren't specified.
#[pyfunction]
#[pyo3(signature = (shape, dtype=None, *, device=None))]
fn empty(py: Python, shape: Integers, dtype: Option<PyDType>, device: Option<DeviceArg>) -> Result<PyArray> {
    zeros(py, shape, dtype, device)
}

/// The shape of `x`, and the type and device that are asked for, or else its own.
fn like(
    py: Python,
    x: &PyArray,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
) -> (Integers, Option<PyDType>, Option<DeviceArg>) {
    let ((own, home), shape) = (x.describe(py), x.layout(py).shape.iter().map(|&length| length as isize).collect());
    (Integers(shape), dtype.or(Some(PyDType(own))), device.or(Some(DeviceArg(home))))
}

macro_rules! made_like {
    ($($(#[$doc:meta])* $name:ident $make:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (x, /, dtype=None, *, device=None))]
        fn $name(py: Python, x: &PyArray, dtype: Option<PyDType>, device: Option<DeviceArg>) -> Result<PyArray> {
            let (shape, dtype, device) = like(py, x, dtype, device);
            $make(py, shape, dtype, device)
        }
    )*};
}

made_like! {
    /// An array whose elements aren't specified, with the shape of `x`, and by default its type and device.
    empty_like empty;
    /// Zeros with the shape of `x`, and by default its type and device.
    zeros_like zeros;
    /// Ones with the shape of `x`, and by default its type and device.
    ones_like ones;
}

/// An array filled with `fill_value`, with the shape of `x`, and by default its type and device.
#[pyfunction]
#[pyo3(signature = (x, /, fill_value, dtype=None, *, device=None))]
fn full_like(
    x: &PyArray,
    fill_value: &Bound<PyAny>,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let (shape, dtype, device) = like(fill_value.py(), x, dtype, device);
    full(shape, fill_value, dtype, device)
}

/// The numbers from `start` up to but not including `stop`, `step` apart. One argument is `stop`, from 0.
///
/// >>> sm.arange(1, 10, 3).tolist()
/// [1, 4, 7]
#[pyfunction]
#[pyo3(signature = (start, /, stop=None, step=None, dtype=None, *, device=None))]
#[pyo3(text_signature = "(start, /, stop=None, step=1, dtype=None, *, device=None)")]
fn arange(
    start: &Bound<PyAny>,
    stop: Option<&Bound<PyAny>>,
    step: Option<&Bound<PyAny>>,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let (py, first) = (start.py(), number("arange", start)?);
    let (start, stop) = match stop {
        Some(stop) => (first, number("arange", stop)?),
        None => (Scalar::Int(0), first),
    };
    let step = step.map_or(Ok(Scalar::Int(1)), |step| number("arange", step))?;
    let device = device::opened(py, device)?;
    let dtype = dtype::or_default(dtype, start.class().max(stop.class()).max(step.class()).max(Class::Signed), &device);
    let [start, stop, step] = [start, stop, step].map(Input::Scalar);
    Ok(Array::arange(start, stop, step, dtype, &device)?.into())
}

/// `num` evenly spaced numbers from `start` to `stop`, which is the last of them if `endpoint` is true.
#[pyfunction]
#[pyo3(signature = (start, stop, /, num, *, dtype=None, device=None, endpoint=true))]
fn linspace(
    start: &Bound<PyAny>,
    stop: &Bound<PyAny>,
    num: isize,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
    endpoint: bool,
) -> Result<PyArray> {
    let (py, num) = (start.py(), count("linspace", "samples", num)?);
    let (start, stop) = (number("linspace", start)?, number("linspace", stop)?);
    let device = device::opened(py, device)?;
    let dtype = dtype::or_default(dtype, start.class().max(stop.class()).max(Class::Float), &device);
    let [start, stop] = [start, stop].map(Input::Scalar);
    let points = Array::linspace(start, stop, num + usize::from(!endpoint), dtype, &device)?;
    Ok(if endpoint { points } else { points.slice(smelta::s![..num])? }.into())
}

/// A matrix with ones on the diagonal `k` and zeros elsewhere. Those above the main diagonal are positive.
#[pyfunction]
#[pyo3(signature = (n_rows, n_cols=None, /, k=0, dtype=None, *, device=None))]
fn eye(
    py: Python,
    n_rows: isize,
    n_cols: Option<isize>,
    #[pyo3(from_py_with = diagonal)] k: isize,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let (rows, columns) = (count("eye", "rows", n_rows)?, count("eye", "columns", n_cols.unwrap_or(n_rows))?);
    let device = device::opened(py, device)?;
    Ok(Array::eye(rows, columns, k, dtype::or_default(dtype, Class::Float, &device), &device)?.into())
}

/// The matrices in the last two axes, with zeros above the diagonal `k`.
#[pyfunction]
#[pyo3(signature = (x, /, k=0))]
fn tril(py: Python, x: &PyArray, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<PyArray> {
    Ok(x.value(py)?.tril(k)?.into())
}

/// The matrices in the last two axes, with zeros below the diagonal `k`.
#[pyfunction]
#[pyo3(signature = (x, /, k=0))]
fn triu(py: Python, x: &PyArray, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<PyArray> {
    Ok(x.value(py)?.triu(k)?.into())
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: zeros, ones, full, arange, linspace, eye, tril, triu);
    crate::add_functions!(module: empty, empty_like, zeros_like, ones_like, full_like);
    Ok(())
}
