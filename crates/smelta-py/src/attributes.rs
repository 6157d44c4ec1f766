//! An array's attributes, its copies and conversions, and starting its work.

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;
use smelta::internal::layouts;
use smelta::{Array, DType, internal};
use smelta_core::ShapeText;

use crate::arguments::Integers;
use crate::array::PyArray;
use crate::array_like::ArrayLike;
use crate::device::{DeviceArg, PyDevice};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::function::or_on_host;
use crate::gil::released;
use crate::memory::{Order, in_order, laid_out};
use crate::parts::for_type;
use crate::scalar::State;

#[pymethods]
impl PyArray {
    /// The length of each axis. Assigning to it reshapes this array, and no other view of its elements.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.layout(py).shape)
    }

    #[setter]
    fn set_shape(&self, py: Python, shape: Integers) -> Result<()> {
        let own = self.layout(py).shape;
        let wanted = layouts::resolve_shape(&own, &shape.0)?;
        if self.reshape_in_place(py, &wanted)? {
            return Ok(());
        }
        let (from, to) = (ShapeText(&own), ShapeText(&wanted));
        let message = match self.scalar() {
            Some(_) => "shape: a scalar never changes; use reshape".into(),
            None => format!("shape: this view of shape {from} can't become {to} without a copy; use reshape"),
        };
        Err(PyAttributeError::new_err(message).into())
    }

    /// The number of axes.
    #[getter]
    pub fn ndim(&self, py: Python) -> usize {
        self.layout(py).shape.len()
    }

    /// The number of elements.
    #[getter]
    pub fn size(&self, py: Python) -> usize {
        self.layout(py).size()
    }

    /// The type of the elements.
    #[getter]
    pub fn dtype(&self, py: Python) -> PyDType {
        PyDType(self.scalar().map_or_else(|| self.describe(py).0, |scalar| scalar.dtype))
    }

    /// The bytes in one element.
    #[getter]
    fn itemsize(&self, py: Python) -> usize {
        self.dtype(py).0.size()
    }

    /// The bytes that the elements would take if they were all stored.
    #[getter]
    pub fn nbytes(&self, py: Python) -> usize {
        self.size(py) * self.itemsize(py)
    }

    /// Where it lives.
    #[getter]
    pub fn device(&self, py: Python) -> PyDevice {
        PyDevice(self.describe(py).1)
    }

    /// An array with the same elements, which shares no writes with this one.
    #[pyo3(signature = (order=Order::C), text_signature = "($self, order='C')")]
    fn copy(&self, py: Python, order: Order) -> Result<Self> {
        if order.is_fortran(py, self) { laid_out(py, self.value(py)?, true) } else { self.__copy__(py) }
    }

    fn __copy__(&self, py: Python) -> Result<Self> {
        Ok(self.like(self.value(py)?))
    }

    fn __deepcopy__(&self, py: Python, _memo: &Bound<PyAny>) -> Result<Self> {
        self.__copy__(py)
    }

    /// Converts the elements, as `smelta.astype` does. A type that only NumPy has, such as text, gives NumPy's array.
    #[pyo3(name = "astype", signature = (dtype, order=Order::K, casting="unsafe", subok=true, copy=true, *, device=None))]
    #[pyo3(text_signature = "($self, dtype, order='K', casting='unsafe', subok=True, copy=True, *, device=None)")]
    fn astype_method<'py>(
        slf: &Bound<'py, Self>,
        dtype: &Bound<'py, PyAny>,
        order: Order,
        casting: &str,
        subok: bool,
        copy: bool,
        device: Option<DeviceArg>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, _) = (slf.py(), subok);
        if casting != "unsafe" {
            check_cast(py, "astype", slf.get().dtype(py).0, dtype, casting)?;
        }
        let wanted = if dtype.is_none() { Ok(PyDType(DType::Float64)) } else { dtype.extract() };
        let converted = wanted
            .and_then(|wanted| Ok(in_order(astype(slf, wanted, copy, device)?.into_bound(py), slf, order)?.into_any()));
        or_on_host(converted, || py.import("numpy")?.getattr("astype"), [slf, dtype])
    }

    /// Computes the array and copies it to another device. On its own device, it is the result itself.
    #[pyo3(signature = (device, /, *, stream=None))]
    fn to_device(slf: &Bound<Self>, device: DeviceArg, stream: Option<&Bound<PyAny>>) -> Result<Py<Self>> {
        if stream.is_some() {
            raise!(InvalidArgument, "to_device: a device has one queue, so stream must be None");
        }
        astype(slf, slf.get().dtype(slf.py()), false, Some(device))
    }

    /// The `smelta` module.
    #[pyo3(signature = (*, api_version=None))]
    fn __array_namespace__<'py>(&self, py: Python<'py>, api_version: Option<&str>) -> Result<Bound<'py, PyModule>> {
        const VERSIONS: [&str; 5] = ["2021.12", "2022.12", "2023.12", "2024.12", "2025.12"];
        if let Some(version) = api_version.filter(|version| !VERSIONS.contains(version)) {
            raise!(InvalidArgument, "the Array API version {version:?} isn't one of {}", VERSIONS.join(", "));
        }
        Ok(py.import("smelta")?)
    }

    fn __repr__(slf: &Bound<Self>) -> Result<String> {
        let (py, value) = (slf.py(), slf.get().read(slf.py())?.array);
        if let Some(text) = with_print_options(slf, true)? {
            return Ok(text);
        }
        Ok(released(py, || internal::python_repr(&value))?)
    }

    fn __str__(slf: &Bound<Self>) -> Result<String> {
        let (py, value) = (slf.py(), slf.get().read(slf.py())?.array);
        if let Some(text) = with_print_options(slf, false)? {
            return Ok(text);
        }
        Ok(released(py, || internal::text(&value, None))?)
    }
}

/// NumPy's text for an array, if the program has changed how that prints.
fn with_print_options(x: &Bound<PyArray>, is_repr: bool) -> PyResult<Option<String>> {
    x.py().import("smelta._numpy.printing")?.call_method1("custom_text", (x, is_repr))?.extract()
}

/// Refuses a conversion that one of NumPy's rules, such as "same_kind", doesn't allow.
pub fn check_cast(py: Python, name: &str, from: DType, to: &Bound<PyAny>, casting: &str) -> Result<()> {
    if !py.import("numpy")?.call_method1("can_cast", (PyDType(from), to, casting))?.is_truthy()? {
        raise!(DType, "{name}: {from} can't become {to} under the rule {casting:?}");
    }
    Ok(())
}

/// Converts the elements to `dtype`, and moves them to `device`.
///
/// A float becomes an integer by dropping its fraction and saturating, with NaN giving 0, and an integer
/// wraps. With `copy=False`, an array that needs no change is the result itself.
#[pyfunction]
#[pyo3(name = "astype", signature = (x, dtype, /, *, copy=true, device=None))]
fn astype_function(x: ArrayLike, dtype: PyDType, copy: bool, device: Option<DeviceArg>) -> Result<Py<PyArray>> {
    astype(&x, dtype, copy, device)
}

pub fn astype(x: &Bound<PyArray>, dtype: PyDType, copy: bool, device: Option<DeviceArg>) -> Result<Py<PyArray>> {
    let (py, PyDType(dtype)) = (x.py(), dtype);
    let device = device.filter(|device| device.0 != x.get().device(py).0);
    if device.is_none() && !copy && dtype == x.get().dtype(py).0 {
        return Ok(x.clone().unbind());
    }
    let converted = x.get().read(py)?.then(|value| {
        let value = for_type(py, value, dtype)?;
        Ok(match device {
            None => value.astype(dtype),
            Some(DeviceArg(device)) => released(py, || match value.device().supports(dtype) {
                true => value.astype(dtype)?.to_device(&device),
                false => value.to_device(&device)?.astype(dtype),
            }),
        }?)
    })?;
    Ok(x.get().like(converted).into_pyobject(py)?.unbind())
}

/// The values to compute for some arrays. A view needs that of its cell, where the result is kept.
fn cell_values<'a, 'py>(
    name: &str,
    arrays: impl Iterator<Item = Borrowed<'a, 'py, PyAny>>,
) -> Result<SmallVec<[Array; 4]>> {
    let whole = |object: Borrowed<PyAny>| match object.cast::<PyArray>() {
        Ok(array) => array.get().whole(object.py()),
        Err(_) => raise!(DType, "{name}: each argument must be a Smelta array, not {}", object.get_type().name()?),
    };
    arrays.map(whole).collect()
}

/// Starts the pending work of some arrays, which share kernels where they can. It doesn't wait.
///
/// >>> x = sm.arange(4.0)
/// >>> total, peak = x.sum(), x.max()
/// >>> sm.eval(total, peak)
/// >>> total.item(), peak.item()
/// (6.0, 3.0)
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn eval(arrays: &Bound<PyTuple>) -> Result<()> {
    let py = arrays.py();
    let is_done = |object: &Borrowed<PyAny>| {
        object.cast::<PyArray>().is_ok_and(|array| match (array.get().scalar(), array.get().cell()) {
            (Some(scalar), _) => matches!(*scalar.state(py), State::Known(_)),
            (_, cell) => {
                cell.and_then(|cell| cell.try_lock().ok()).is_some_and(|value| internal::is_stored_on_host(&value))
            }
        })
    };
    if arrays.iter_borrowed().all(|object| is_done(&object)) {
        return Ok(());
    }
    let values = cell_values("eval", arrays.iter_borrowed().filter(|object| !is_done(object)))?;
    if values.iter().all(internal::try_eval) {
        return Ok(());
    }
    Ok(released(arrays.py(), || smelta::eval(values))?)
}

/// Describes the kernels that `eval` would run, their bytes, and why each cut between them is made.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn explain(arrays: &Bound<PyTuple>) -> Result<String> {
    let values = cell_values("explain", arrays.iter_borrowed())?;
    Ok(released(arrays.py(), || smelta::explain(values)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: astype_function, eval, explain);
    Ok(())
}
