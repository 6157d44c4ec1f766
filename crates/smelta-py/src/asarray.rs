//! Arrays from other objects. Host data that needs more than a copy is left to `smelta._creation`.

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_C_CONTIGUOUS};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyFloat, PyInt};
use smelta::internal::{self, Input};
use smelta::{Array, DType, Device};
use smelta_core::{Class, MAX_RANK, Shape};

use crate::array::PyArray;
use crate::array_like::device_of;
use crate::attributes::astype;
use crate::device::{self, DeviceArg, PyDevice};
use crate::dtype::{self, PyDType};
use crate::error::{Result, host_only, raise};
use crate::gil::released_unless;
use crate::memory::{Order, in_order};
use crate::nested::{self, Numbers, is_nest};
use crate::operand::Operand;

type Object<'py> = Bound<'py, PyAny>;

/// NumPy's `copy` argument, which may be anything that is true or false.
fn copy_rule(copy: &Object) -> PyResult<Option<bool>> {
    if copy.is_none() { Ok(None) } else { copy.is_truthy().map(Some) }
}

/// An array from a Smelta or NumPy array, a number, nested sequences, or an object with the buffer protocol.
///
/// A Smelta array that needs no change is the result itself, unless it is a scalar or `copy` is true. Anything else is
/// copied, so later changes to it don't reach results that are still pending. With `copy=False` it shares the memory,
/// as `from_dlpack` does, and needing a copy is an error. Another library's array on a GPU stays there.
///
/// >>> sm.asarray([[1, 2], [3, 4]], sm.float32).shape
/// (2, 2)
#[pyfunction]
#[pyo3(name = "asarray", signature = (a, dtype=None, order=Order::K, *, device=None, copy=None, like=None))]
#[pyo3(text_signature = "(a, dtype=None, order=None, *, device=None, copy=None, like=None)")]
fn as_ordered_array<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    order: Order,
    device: Option<DeviceArg>,
    #[pyo3(from_py_with = copy_rule)] copy: Option<bool>,
    like: Option<&PyArray>,
) -> Result<Bound<'py, PyArray>> {
    if let (Ok(x), None, Order::K, None, None, None) = (a.cast_exact::<PyArray>(), dtype, order, &device, copy, like) {
        return Ok(x.clone());
    }
    let (py, x) = (a.py(), asarray(a, dtype, device::or_that_of(a.py(), device, like), copy)?);
    if copy == Some(false) && !order.holds(py, x.get()) {
        raise!(InvalidArgument, "asarray: a change of order needs a copy, and copy is False");
    }
    in_order(x, a, order)
}

pub fn asarray<'py>(
    obj: &Object<'py>,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
    copy: Option<bool>,
) -> Result<Bound<'py, PyArray>> {
    static FROM_FOREIGN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = obj.py();
    if let Ok(x) = obj.cast::<PyArray>() {
        return converted(x, dtype, device, copy);
    }
    let device = device.map(|device| device.0);
    if copy != Some(false) && is_plain(obj) {
        let home = device::opened(py, device.clone().or_else(|| device_of(obj)).map(DeviceArg))?;
        if let Some(array) = upload(obj, dtype, &home)? {
            return Ok(PyArray::mutable(array).into_pyobject(py)?);
        }
    }
    let from_foreign = FROM_FOREIGN.import(py, "smelta._creation", "from_foreign")?;
    Ok(from_foreign.call1((obj, dtype, device.map(PyDevice), copy))?.cast_into().map_err(PyErr::from)?)
}

/// As `asarray`, but a copy by default, with leading axes of length 1 up to the rank `ndmin`.
///
/// >>> sm.array([1, 2], ndmin=2).shape
/// (1, 2)
#[pyfunction]
#[pyo3(name = "array")]
#[pyo3(signature = (object, dtype=None, *, copy=Some(true), order=Order::K, subok=false, ndmin=0, ndmax=0, device=None, like=None))]
#[pyo3(
    text_signature = "(object, dtype=None, *, copy=True, order='K', subok=False, ndmin=0, ndmax=0, device=None, like=None)"
)]
fn new_array<'py>(
    object: &Object<'py>,
    dtype: Option<PyDType>,
    #[pyo3(from_py_with = copy_rule)] copy: Option<bool>,
    order: Order,
    subok: bool,
    ndmin: isize,
    ndmax: isize,
    device: Option<DeviceArg>,
    like: Option<&PyArray>,
) -> Result<Bound<'py, PyArray>> {
    if ndmax != 0 || subok && is_derived_on_host(object) {
        host_only!("array: only NumPy has ndmax, and keeps its own subclasses");
    }
    let (obj, x) = (object, as_ordered_array(object, dtype, order, device, copy, like)?);
    if ndmin <= 0 || ndmin as usize <= x.get().ndim(obj.py()) {
        return Ok(x);
    }
    if ndmin as usize > MAX_RANK {
        raise!(Shape, "array: {ndmin} axes are more than the limit of {MAX_RANK}");
    }
    let layout = x.get().layout(obj.py());
    let new_axes: Vec<_> = (0..ndmin - layout.shape.len() as isize).collect();
    let layout = internal::layouts::expand_dims(&layout, &new_axes[..].into())?;
    Ok(PyArray::view(&x, layout)?.into_pyobject(obj.py())?)
}

fn is_derived_on_host(object: &Object) -> bool {
    object.is_instance_of::<PyUntypedArray>() && !object.is_exact_instance_of::<PyUntypedArray>()
}

/// As `asarray`, but an array of a subclass stays one.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, order=Order::K, *, device=None, copy=None, like=None))]
#[pyo3(text_signature = "(a, dtype=None, order=None, *, device=None, copy=None, like=None)")]
fn asanyarray<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    order: Order,
    device: Option<DeviceArg>,
    #[pyo3(from_py_with = copy_rule)] copy: Option<bool>,
    like: Option<&PyArray>,
) -> Result<Bound<'py, PyArray>> {
    new_array(a, dtype, copy, order, true, 0, 0, device, like)
}

/// A row-major array with at least one axis, which is `a` if that is one already.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, *, like=None))]
fn ascontiguousarray<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    like: Option<&PyArray>,
) -> Result<Bound<'py, PyArray>> {
    new_array(a, dtype, None, Order::C, false, 1, 0, None, like)
}

/// A column-major array with at least one axis, which is `a` if that is one already.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, *, like=None))]
fn asfortranarray<'py>(a: &Object<'py>, dtype: Option<PyDType>, like: Option<&PyArray>) -> Result<Bound<'py, PyArray>> {
    new_array(a, dtype, None, Order::F, false, 1, 0, None, like)
}

fn converted<'py>(
    x: &Bound<'py, PyArray>,
    dtype: Option<PyDType>,
    device: Option<DeviceArg>,
    copy: Option<bool>,
) -> Result<Bound<'py, PyArray>> {
    let py = x.py();
    if let Some(value) = x.get().scalar() {
        return converted(&PyArray::mutable(value.to_array(py)?).into_pyobject(py)?, dtype, device, copy);
    }
    if dtype.is_none() && device.is_none() && copy != Some(true) {
        return Ok(x.clone());
    }
    let (own, home) = x.get().describe(py);
    let dtype = dtype.unwrap_or(PyDType(own));
    if copy == Some(false) && (dtype.0 != own || device.as_ref().is_some_and(|device| device.0 != home)) {
        raise!(InvalidArgument, "asarray: a change of type or device needs a copy, and copy is False");
    }
    Ok(astype(x, dtype, copy == Some(true), device)?.into_bound(py))
}

fn is_real_number(object: &Object) -> bool {
    object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_instance_of::<PyBool>()
}

/// Whether it is NumPy's own array, a real number, a list or a tuple.
fn is_plain(object: &Object) -> bool {
    is_nest(object) || is_real_number(object) || object.is_exact_instance_of::<PyUntypedArray>()
}

/// A copy of data that is plain, and whose elements needn't be converted.
pub fn upload_plain(object: &Object, device: &Device) -> Result<Option<Array>> {
    if is_plain(object) { upload(object, None, device) } else { Ok(None) }
}

/// A copy of plain data, unless its elements have to be converted.
fn upload(object: &Object, dtype: Option<PyDType>, device: &Device) -> Result<Option<Array>> {
    let py = object.py();
    if is_real_number(object) {
        let Some(Operand::Weak(number)) = Operand::parse(object)? else { return Ok(None) };
        let dtype = dtype::or_default(dtype, number.class(), device);
        let suits = number.fits(dtype) && (number.class() < Class::Float || dtype.class() >= Class::Float);
        return Ok(suits.then(|| Array::full([], Input::Scalar(number), dtype, device)).transpose()?);
    }
    if is_nest(object) {
        if let Some(Numbers { bytes, dtype, shape }) = nested::numbers(object, dtype.map(|dtype| dtype.0), device) {
            return copied(py, &bytes, dtype, &shape, device).map(Some);
        }
        // Smelta's arrays are joined where they are, with no trip through the host.
        let part =
            |item: PyResult<Object>| asarray(&item?, dtype, Some(DeviceArg(device.clone())), None)?.get().value(py);
        let joined = || Ok(smelta::stack(object.try_iter()?.map(part).collect::<Result<Vec<_>>>()?, 0)?);
        return device_of(object).map(|_| joined()).transpose();
    }
    let host = object.cast::<PyUntypedArray>().map_err(PyErr::from)?;
    // SAFETY: it is an array.
    let fields = unsafe { &*_PyArray_GET_ITEM_DATA(host.as_array_ptr()) };
    let is_as_stored = fields.flags & NPY_ARRAY_C_CONTIGUOUS != 0 && host.dtype().is_native_byteorder() != Some(false);
    let own = dtype::of_descr(&host.dtype()).filter(|&own| device.supports(own) && dtype.is_none_or(|to| to.0 == own));
    let Some(own) = own.filter(|_| is_as_stored && !host.is_empty()) else { return Ok(None) };
    // SAFETY: a contiguous array has these bytes, which last as long as it is held.
    let bytes = unsafe { std::slice::from_raw_parts(fields.data.cast::<u8>(), host.len() * own.size()) };
    copied(py, bytes, own, &Shape::from_slice(host.shape()), device).map(Some)
}

fn copied(py: Python, bytes: &[u8], dtype: DType, shape: &[usize], device: &Device) -> Result<Array> {
    let is_quick = internal::is_quick_on(device, bytes.len());
    Ok(released_unless(py, is_quick, || internal::from_bytes(bytes, dtype, shape, device))?)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: as_ordered_array, new_array, asanyarray, ascontiguousarray, asfortranarray);
    Ok(())
}
