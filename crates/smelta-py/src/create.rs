//! Arrays made from nothing.

use pyo3::prelude::*;
use smelta::Array;
use smelta::internal::Input;
use smelta_core::{Class, Scalar};

use crate::arguments::{Integers, count, diagonal};
use crate::array::PyArray;
use crate::array_like::{ArrayLike, device_of};
use crate::device::{self, DeviceArg};
use crate::dtype::{self, PyDType};
use crate::error::{Result, raise};
use crate::memory::{Order, laid_out};
use crate::operand::{Operand, number};

#[pymethods]
impl PyArray {
    /// NumPy's `ndarray(shape, dtype)`, which makes an array whose elements aren't specified, or one on a buffer.
    #[new]
    #[pyo3(
        signature = (shape, dtype=None, buffer=None, offset=0, strides=None, order=Order::C, *, device=None),
        text_signature = "(shape, dtype=None, buffer=None, offset=0, strides=None, order=None, *, device=None)"
    )]
    fn new(
        shape: &Bound<PyAny>,
        dtype: Option<PyDType>,
        buffer: Option<&Bound<PyAny>>,
        offset: isize,
        strides: Option<&Bound<PyAny>>,
        order: Order,
        device: Option<DeviceArg>,
    ) -> Result<Self> {
        let py = shape.py();
        let Some(buffer) = buffer else {
            if offset != 0 || strides.is_some() {
                raise!(DType, "ndarray: an offset and strides need a buffer");
            }
            return zeros(py, shape.extract()?, dtype, order, device, None);
        };
        let arguments = (shape, dtype, buffer, offset, strides, order == Order::F);
        let array = py.import("smelta._exchange")?.call_method1("on_buffer", arguments)?;
        let array = array.cast::<Self>().map_err(PyErr::from)?;
        Self::view(array, array.get().layout(py))
    }
}

/// Each makes an array of one number, in a shape or like another array.
macro_rules! uniform {
    ($($(#[$doc:meta])* $name:ident $like:ident $model:ident $text:literal $make:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (shape, dtype=None, order=Order::C, *, device=None, like=None))]
        #[pyo3(text_signature = "(shape, dtype=None, order='C', *, device=None, like=None)")]
        fn $name(
            py: Python,
            shape: Integers,
            dtype: Option<PyDType>,
            order: Order,
            device: Option<DeviceArg>,
            like: Option<&PyArray>,
        ) -> Result<PyArray> {
            let (shape, device) = (shape.shape(stringify!($name))?, device::opened(py, device::or_that_of(py, device, like))?);
            laid_out(py, Array::$make(shape, dtype::or_default(dtype, Class::Float, &device), &device)?, order == Order::F)
        }

        #[doc = concat!("As `", stringify!($name), "`, by default with the shape, type and device of another array.")]
        #[pyfunction]
        #[pyo3(signature = ($model, dtype=None, order=Order::K, subok=true, shape=None, *, device=None), text_signature = $text)]
        fn $like(
            $model: ArrayLike,
            dtype: Option<PyDType>,
            order: Order,
            subok: bool,
            shape: Option<Integers>,
            device: Option<DeviceArg>,
        ) -> Result<PyArray> {
            let (_, (shape, dtype, order)) = (subok, modelled_on(&$model, shape, dtype, order));
            $name($model.py(), shape, dtype, order, device, Some($model.get()))
        }
    )*};
}

uniform! {
    /// An array of zeros.
    ///
    /// >>> sm.zeros((1, 2), sm.int32).tolist()
    /// [[0, 0]]
    zeros zeros_like a "(a, dtype=None, order='K', subok=True, shape=None, *, device=None)" zeros;
    /// An array of ones.
    ones ones_like a "(a, dtype=None, order='K', subok=True, shape=None, *, device=None)" ones;
    /// An array whose elements aren't specified.
    empty empty_like prototype "(prototype, dtype=None, order='K', subok=True, shape=None, *, device=None)" zeros;
}

/// The shape, type and order that are asked for, or else those of an array.
fn modelled_on(
    x: &ArrayLike,
    shape: Option<Integers>,
    dtype: Option<PyDType>,
    order: Order,
) -> (Integers, Option<PyDType>, Order) {
    let (py, x) = (x.py(), x.get());
    let shape = shape.unwrap_or_else(|| Integers(x.layout(py).shape.iter().map(|&length| length as isize).collect()));
    (shape, Some(dtype.unwrap_or_else(|| x.dtype(py))), if order.is_fortran(py, x) { Order::F } else { Order::C })
}

/// An array filled with a number, or with an array that broadcasts to `shape`.
#[pyfunction]
#[pyo3(signature = (shape, fill_value, dtype=None, order=Order::C, *, device=None, like=None))]
#[pyo3(text_signature = "(shape, fill_value, dtype=None, order='C', *, device=None, like=None)")]
fn full(
    shape: Integers,
    fill_value: &Bound<PyAny>,
    dtype: Option<PyDType>,
    order: Order,
    device: Option<DeviceArg>,
    like: Option<&PyArray>,
) -> Result<PyArray> {
    let (py, shape) = (fill_value.py(), shape.shape("full")?);
    let device = device::or_that_of(py, device, like).or_else(|| device_of(fill_value).map(DeviceArg));
    let device = device::opened(py, device)?;
    let value = Operand::on(fill_value, Some(&device))?;
    let dtype = match &value {
        Operand::Array(array) | Operand::Shared(array) => dtype.map_or(array.dtype(), |dtype| dtype.0),
        Operand::Strong(_, own) => dtype.map_or(*own, |dtype| dtype.0),
        Operand::Weak(number) => dtype::or_default(dtype, number.class(), &device),
        Operand::Huge(_) => dtype::or_default(dtype, Class::Signed, &device),
    };
    let value = value.input_for("full", dtype)?;
    laid_out(py, Array::full(shape, value, dtype, &device)?, order == Order::F)
}

/// As `full`, by default with the shape, type and device of another array.
#[pyfunction]
#[pyo3(signature = (a, fill_value, dtype=None, order=Order::K, subok=true, shape=None, *, device=None))]
#[pyo3(text_signature = "(a, fill_value, dtype=None, order='K', subok=True, shape=None, *, device=None)")]
fn full_like(
    a: ArrayLike,
    fill_value: &Bound<PyAny>,
    dtype: Option<PyDType>,
    order: Order,
    subok: bool,
    shape: Option<Integers>,
    device: Option<DeviceArg>,
) -> Result<PyArray> {
    let (_, (shape, dtype, order)) = (subok, modelled_on(&a, shape, dtype, order));
    full(shape, fill_value, dtype, order, device, Some(a.get()))
}

/// The numbers from `start` up to but not including `stop`, `step` apart. One argument is `stop`, from 0.
///
/// >>> sm.arange(1, 10, 3).tolist()
/// [1, 4, 7]
#[pyfunction]
#[pyo3(signature = (start=None, stop=None, step=None, dtype=None, *, device=None, like=None))]
#[pyo3(text_signature = "(start=None, stop=None, step=1, dtype=None, *, device=None, like=None)")]
fn arange(
    py: Python,
    start: Option<&Bound<PyAny>>,
    stop: Option<&Bound<PyAny>>,
    step: Option<&Bound<PyAny>>,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
    like: Option<&PyArray>,
) -> Result<PyArray> {
    let (start, stop) = match (start, stop) {
        (Some(start), Some(stop)) => (number("arange", start)?, number("arange", stop)?),
        (Some(stop), None) | (None, Some(stop)) => (Scalar::Int(0), number("arange", stop)?),
        (None, None) => raise!(DType, "arange: it needs a number at which to stop"),
    };
    let device = device::or_that_of(py, device, like);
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
#[pyo3(signature = (N, M=None, k=0, dtype=None, order=Order::C, *, device=None, like=None))]
#[pyo3(text_signature = "(N, M=None, k=0, dtype=None, order='C', *, device=None, like=None)")]
#[allow(non_snake_case)]
fn eye(
    py: Python,
    N: isize,
    M: Option<isize>,
    #[pyo3(from_py_with = diagonal)] k: isize,
    dtype: Option<PyDType>,
    order: Order,
    device: Option<DeviceArg>,
    like: Option<&PyArray>,
) -> Result<PyArray> {
    let (rows, columns) = (count("eye", "rows", N)?, count("eye", "columns", M.unwrap_or(N))?);
    let device = device::opened(py, device::or_that_of(py, device, like))?;
    laid_out(
        py,
        Array::eye(rows, columns, k, dtype::or_default(dtype, Class::Float, &device), &device)?,
        order == Order::F,
    )
}

/// The matrices in the last two axes, with zeros above the diagonal `k`. A vector is each row of a square.
#[pyfunction]
#[pyo3(signature = (m, k=0))]
fn tril(m: ArrayLike, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<PyArray> {
    Ok(as_matrices(m.value()?)?.tril(k)?.into())
}

/// The matrices in the last two axes, with zeros below the diagonal `k`. A vector is each row of a square.
#[pyfunction]
#[pyo3(signature = (m, k=0))]
fn triu(m: ArrayLike, #[pyo3(from_py_with = diagonal)] k: isize) -> Result<PyArray> {
    Ok(as_matrices(m.value()?)?.triu(k)?.into())
}

fn as_matrices(x: Array) -> smelta::Result<Array> {
    if x.ndim() == 1 { x.broadcast_to([x.size(); 2]) } else { Ok(x) }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: zeros, ones, full, arange, linspace, eye, tril, triu);
    crate::add_functions!(module: empty, empty_like, zeros_like, ones_like, full_like);
    Ok(())
}
