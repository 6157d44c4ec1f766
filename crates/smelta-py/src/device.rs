//! Devices, and their running totals.

use std::path::PathBuf;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use smelta::{Device, internal};

use crate::array::PyArray;
use crate::error::{Result, raise};
use crate::gil::released;

/// Where arrays live and kernels run. `str(device)` is its id, which it equals: `cpu`, `cuda:N` or `opencl:N`.
///
/// `Device()` is the default device, and `Device("gpu")` the best GPU. A name may also be an id, `gpu:N`, or part of
/// a product name, such as `H100`. Within `with device:` it is the default, for this thread or asyncio task.
///
/// >>> with sm.Device("cpu"):
/// ...     sm.ones(3).device
/// Device('cpu')
#[pyclass(frozen, name = "Device", module = "smelta")]
pub struct PyDevice(pub Device);

#[pymethods]
impl PyDevice {
    #[new]
    #[pyo3(signature = (name=None, /))]
    fn new(py: Python, name: Option<DeviceArg>) -> Result<Self> {
        or_default(py, name).map(Self)
    }

    /// The product name, such as `NVIDIA H100 80GB HBM3`.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// Whether it is a GPU. The host's processor isn't, even through OpenCL.
    #[getter]
    fn is_gpu(&self) -> bool {
        self.0.is_gpu()
    }

    fn __enter__(slf: Bound<Self>) -> PyResult<Bound<Self>> {
        let py = slf.py();
        scopes(py)?.call_method1(intern!(py, "set"), ((&slf, innermost_scope(py)?),))?;
        Ok(slf)
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python, _exception: &Bound<PyTuple>) -> PyResult<()> {
        scopes(py)?.call_method1(intern!(py, "set"), (innermost_scope(py)?.map(|(_, outer)| outer),))?;
        Ok(())
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Device('{}')", self.0)
    }

    fn __eq__(&self, other: &Bound<PyAny>) -> bool {
        match other.cast::<Self>() {
            Ok(other) => other.get().0 == self.0,
            Err(_) => other.cast::<PyString>().is_ok_and(|name| name == self.__str__().as_str()),
        }
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        PyString::new(py, &self.__str__()).hash()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.__str__(),))
    }
}

/// A device, or its name.
pub struct DeviceArg(pub Device);

impl FromPyObject<'_, '_> for DeviceArg {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        if let Ok(device) = object.cast::<PyDevice>() {
            return Ok(Self(device.get().0.clone()));
        }
        let Ok(name) = object.extract::<&str>() else {
            let found = object.get_type().name()?;
            raise!(DType, "a device must be a Device, or a name such as \"cpu\" or \"gpu:0\", not {found}");
        };
        Ok(Self(released(object.py(), || Device::new(name).map_err(crate::error::Error::from))?))
    }
}

/// The context variable that holds the open `with` blocks: `None`, or the innermost one's device and those around it.
/// They aren't kept in the device, which threads and tasks may share.
fn scopes(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static SCOPES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let create = || py.import("contextvars")?.call_method1("ContextVar", ("smelta.device",)).map(Bound::unbind);
    Ok(SCOPES.get_or_try_init(py, create)?.bind(py))
}

fn innermost_scope(py: Python<'_>) -> PyResult<Option<(Bound<'_, PyDevice>, Bound<'_, PyAny>)>> {
    static GET: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    GET.get_or_try_init(py, || scopes(py)?.getattr("get").map(Bound::unbind))?.bind(py).call1((py.None(),))?.extract()
}

/// The device asked for, or else the default one.
pub fn or_default(py: Python, device: Option<DeviceArg>) -> Result<Device> {
    static CHOSEN: PyOnceLock<Device> = PyOnceLock::new();
    if let Some(DeviceArg(device)) = device {
        return Ok(device);
    }
    if let Some(device) = scoped_default(py)?.or_else(|| CHOSEN.get(py).cloned()) {
        return Ok(device);
    }
    let device = released(py, Device::try_default)?;
    _ = CHOSEN.set(py, device.clone());
    Ok(device)
}

/// The device asked for, or else that of NumPy's `like` argument.
#[inline]
pub fn or_that_of(py: Python, device: Option<DeviceArg>, like: Option<&PyArray>) -> Option<DeviceArg> {
    device.or_else(|| Some(DeviceArg(like?.describe(py).1)))
}

/// The device asked for or the default one, once it is open, so that recording an array on it is quick.
pub fn opened(py: Python, device: Option<DeviceArg>) -> Result<Device> {
    let device = or_default(py, device)?;
    if !internal::is_open(&device) {
        released(py, || internal::open(&device))?;
    }
    Ok(device)
}

/// The device of the innermost `with` block, if there is one.
pub fn scoped_default(py: Python) -> Result<Option<Device>> {
    Ok(innermost_scope(py)?.map(|(device, _)| device.get().0.clone()))
}

/// What a device has done so far in this process.
#[pyclass(frozen, get_all, eq, module = "smelta")]
#[derive(PartialEq)]
struct Stats {
    /// Kernels launched. On `cpu`, a program run is a launch.
    launches: u64,
    /// Kernels compiled from source. Those found in the disk cache don't count.
    compiles: u64,
    /// Operations that ran on the host in place of the device.
    offloads: u64,
    /// Bytes in the buffers of live arrays.
    bytes_in_use: usize,
    /// The most that `bytes_in_use` has been.
    peak_bytes: usize,
}

#[pymethods]
impl Stats {
    fn __repr__(&self) -> String {
        let Self { launches, compiles, offloads, bytes_in_use, peak_bytes } = self;
        let counts = format!("launches={launches}, compiles={compiles}, offloads={offloads}");
        format!("Stats({counts}, bytes_in_use={bytes_in_use}, peak_bytes={peak_bytes})")
    }
}

/// The running totals of a device, or of the default one.
#[pyfunction]
#[pyo3(signature = (device=None))]
fn stats(py: Python, device: Option<DeviceArg>) -> Result<Stats> {
    let smelta::Stats { launches, compiles, offloads, bytes_in_use, peak_bytes, .. } = or_default(py, device)?.stats();
    Ok(Stats { launches, compiles, offloads, bytes_in_use, peak_bytes })
}

/// Every device: the CPU, then CUDA's, then OpenCL's.
#[pyfunction]
fn devices(py: Python) -> Vec<PyDevice> {
    released(py, Device::all).into_iter().map(PyDevice).collect()
}

/// Waits for the kernels that every device has been given. Pending arrays stay pending.
#[pyfunction]
fn synchronize(py: Python) -> Result<()> {
    Ok(released(py, smelta::synchronize)?)
}

#[pyfunction]
fn before_exit(py: Python) -> PyResult<()> {
    // A program that ends by an exception, such as Ctrl-C, shouldn't linger.
    if !py.import("sys")?.hasattr("last_value")? {
        released(py, internal::before_exit);
    }
    Ok(())
}

#[pyfunction]
fn _device_info(py: Python, device: DeviceArg) -> PyResult<Bound<PyDict>> {
    let (info, fields) = (internal::device_info(&device.0), PyDict::new(py));
    fields.set_item("name", &info.name)?;
    fields.set_item("is_gpu", info.is_gpu)?;
    fields.set_item("unified_memory", info.unified_memory)?;
    fields.set_item("float64", info.float64)?;
    fields.set_item("exact_division", info.exact_division)?;
    fields.set_item("sub_groups", info.shuffle != smelta_core::Shuffle::None)?;
    fields.set_item("memory", info.memory)?;
    fields.set_item("max_buffer", info.max_buffer)?;
    fields.set_item("max_group_size", info.largest_group())?;
    fields.set_item("max_argument_bytes", info.max_argument_bytes)?;
    Ok(fields)
}

#[pyfunction]
fn _add_library_root(path: PathBuf) {
    internal::add_library_root(path);
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyDevice>()?;
    module.add_class::<Stats>()?;
    crate::add_functions!(module: stats, devices, synchronize, _device_info, _add_library_root);
    module.py().import("atexit")?.call_method1("register", (wrap_pyfunction!(before_exit, module)?,))?;
    Ok(())
}
