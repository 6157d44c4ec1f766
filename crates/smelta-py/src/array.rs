//! The Python array: NumPy's shared views, built on Rust's values.
//!
//! An array either owns a *cell*, which holds a value, or is a *window* on another's cell. Reading
//! takes the value as it is then, so later writes don't reach results that are still pending.
//!
//! A cell whose memory is [shared](sharing) with another library keeps its buffer, and is read at once.
//!
//! No thread waits for a cell's lock while it has the GIL.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;
use smelta::Array;
use smelta::internal::{self, Input};
use smelta::sharing::{self, Loan, is_shared};
use smelta_core::{Api, Layout, fork};

use crate::device::{DeviceArg, PyDevice};
use crate::dtype::PyDType;
use crate::error::{Result, raise};
use crate::gil::released;

/// An n-dimensional array on a device. Make one with `asarray`, `zeros`, `arange` and the like.
///
/// Operations only record what to compute. Kernels run when a result is read, or at `eval`.
/// As in NumPy, a slice or a transpose is a view: a write through either side shows in the other.
///
/// >>> x = sm.zeros((2, 2), int)
/// >>> x.T[0] = 7
/// >>> (x + 1).tolist()
/// [[8, 1], [8, 1]]
#[pyclass(frozen, weakref, name = "Array", module = "smelta")]
pub struct PyArray {
    storage: Storage,
    is_writable: bool,
}

enum Storage {
    Cell(Mutex<Array>),
    /// The owner has a cell, and the layout gives row-major positions in its value.
    Window {
        owner: Py<PyArray>,
        layout: Box<Layout>,
    },
}

/// An array's elements for the length of one call.
pub struct Reading {
    pub array: Array,
    pub is_shared: bool,
}

impl Reading {
    /// Those in a window on a cell's value.
    pub fn of(whole: &Array, window: &Layout) -> Result<Self> {
        let is_shared = is_shared(whole);
        Ok(Self {
            array: if is_shared { sharing::read(whole, window) } else { internal::window(whole, window) }?,
            is_shared,
        })
    }

    /// What an operation makes of them, as a value that later writes don't reach.
    #[inline]
    pub fn then(self, operation: impl FnOnce(Array) -> Result<Array>) -> Result<Array> {
        let result = operation(self.array)?;
        Ok(if self.is_shared { sharing::detach(result)? } else { result })
    }

    #[inline]
    pub fn settled(self) -> Result<Array> {
        self.then(Ok)
    }
}

fn lock(cell: &Mutex<Array>) -> MutexGuard<'_, Array> {
    match (cell.try_lock(), fork::check(Api::Cpu)) {
        (Ok(value), _) => value,
        // Its holder stayed behind in the parent.
        (Err(TryLockError::WouldBlock), Err(why)) => panic!("{why}"),
        (attempt, _) => {
            drop(attempt);
            cell.lock().unwrap_or_else(PoisonError::into_inner)
        }
    }
}

impl From<Array> for PyArray {
    fn from(value: Array) -> Self {
        // It is no view to Python, so as in NumPy it mustn't hold on to what it was taken from.
        Self { storage: Storage::Cell(Mutex::new(internal::without_base(value))), is_writable: true }
    }
}

impl PyArray {
    /// A view of the cell behind `array`. The layout derives from [`PyArray::layout`].
    pub fn view(array: &Bound<Self>, layout: Layout) -> Self {
        let owner = match &array.get().storage {
            Storage::Cell(_) => array.clone().unbind(),
            Storage::Window { owner, .. } => owner.clone_ref(array.py()),
        };
        Self { storage: Storage::Window { owner, layout: Box::new(layout) }, is_writable: array.get().is_writable }
    }

    pub fn read_only(self) -> Self {
        Self { is_writable: false, ..self }
    }

    /// The elements as they are now.
    #[inline]
    pub fn value(&self, py: Python) -> Result<Array> {
        self.read(py)?.settled()
    }

    /// The elements now at some positions of the cell.
    pub fn value_at(&self, py: Python, layout: &Layout) -> Result<Array> {
        Reading::of(&self.whole(py), layout)?.settled()
    }

    /// The elements, with no copy even if they are shared.
    #[inline]
    pub fn read(&self, py: Python) -> Result<Reading> {
        match &self.storage {
            Storage::Cell(_) => self.read_cell(py),
            Storage::Window { layout, .. } => Reading::of(&self.whole(py), layout),
        }
    }

    /// The same for all of its cell.
    #[inline]
    pub fn read_cell(&self, py: Python) -> Result<Reading> {
        match self.whole(py) {
            whole if is_shared(&whole) => Reading::of(&whole, &Layout::contiguous(whole.shape())),
            array => Ok(Reading { array, is_shared: false }),
        }
    }

    /// Lends the elements to another library, unless strides can't describe them.
    pub fn lend(&self, py: Python) -> Result<Option<Loan>> {
        let (cell, layout) = (self.cell(), self.layout(py));
        Ok(released(py, || Loan::new(&mut lock(cell), &layout))?)
    }

    /// All of the cell's value, which has this array's type and device. It may be shared.
    pub fn whole(&self, py: Python) -> Array {
        self.with_cell(py, |value| value.clone())
    }

    /// Its elements' positions in the cell.
    pub fn layout(&self, py: Python) -> Layout {
        match &self.storage {
            Storage::Cell(_) => self.with_cell(py, |value| Layout::contiguous(value.shape())),
            Storage::Window { layout, .. } => (**layout).clone(),
        }
    }

    /// Whether its elements are just those at `layout` in the cell behind `other`.
    pub fn is_window_on(&self, py: Python, other: &Self, layout: &Layout) -> bool {
        std::ptr::eq(self.cell(), other.cell()) && self.layout(py) == *layout
    }

    /// Whether a write to it could show in `other`.
    pub fn shares_elements(&self, py: Python, other: &Self) -> bool {
        std::ptr::eq(self.cell(), other.cell()) && internal::overlap(&self.layout(py), &other.layout(py))
    }

    pub fn check_writable(&self) -> Result<()> {
        if !self.is_writable {
            raise!(InvalidArgument, "assignment: the array is read-only; write to a copy()");
        }
        Ok(())
    }

    /// Assigns to some positions of the cell. It is in place unless a clone of the cell's value is alive.
    pub fn assign(&self, py: Python, layout: &Layout, value: Input) -> Result<()> {
        self.check_writable()?;
        let cell = self.cell();
        Ok(released(py, || match &mut *lock(cell) {
            whole if is_shared(whole) => sharing::write(whole, layout, value),
            whole => internal::set_window(whole, layout, value),
        })?)
    }

    /// Changes the elements of the cell's value, without the GIL.
    pub fn write(&self, py: Python, change: impl FnOnce(&mut Array) -> smelta::Result<()> + Send) -> Result<()> {
        self.check_writable()?;
        let cell = self.cell();
        Ok(released(py, || match &mut *lock(cell) {
            whole if is_shared(whole) => sharing::change(whole, change),
            whole => change(whole),
        })?)
    }

    /// Computes something from the elements as they are now, without the GIL.
    pub fn compute<T: Send>(&self, py: Python, work: impl FnOnce(Array) -> smelta::Result<T> + Send) -> Result<T> {
        let value = self.value(py)?;
        Ok(released(py, || work(value))?)
    }

    /// Assigns a value that has this array's type, shape and device.
    pub fn replace(&self, py: Python, mut value: Array) -> Result<()> {
        self.check_writable()?;
        let swap = |old: &mut Array| (!is_shared(old)).then(|| std::mem::swap(old, &mut value));
        if matches!(self.storage, Storage::Cell(_)) && self.with_cell(py, swap).is_some() {
            return Ok(());
        }
        self.assign(py, &self.layout(py), Input::Array(&value))
    }

    /// Its cell, unless it is a window on another's, or is shared.
    pub fn own_cell(&self, py: Python) -> Option<&Mutex<Array>> {
        let Storage::Cell(cell) = &self.storage else { return None };
        self.with_cell(py, |value| !is_shared(value)).then_some(cell)
    }

    fn cell(&self) -> &Mutex<Array> {
        match &self.storage {
            Storage::Cell(cell) => cell,
            Storage::Window { owner, .. } => owner.get().cell(),
        }
    }

    /// Runs `action`, which neither blocks nor records an operation, under the cell's lock.
    fn with_cell<T: Send>(&self, py: Python, action: impl FnOnce(&mut Array) -> T + Send) -> T {
        let cell = self.cell();
        if let Ok(mut value) = cell.try_lock() {
            return action(&mut value);
        }
        released(py, || action(&mut lock(cell)))
    }
}

#[pymethods]
impl PyArray {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.layout(py).shape)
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
        PyDType(self.with_cell(py, |value| value.dtype()))
    }

    /// The bytes in one element.
    #[getter]
    fn itemsize(&self, py: Python) -> usize {
        self.dtype(py).0.size()
    }

    /// The bytes that the elements would take if they were all stored.
    #[getter]
    fn nbytes(&self, py: Python) -> usize {
        self.size(py) * self.itemsize(py)
    }

    /// Where it lives.
    #[getter]
    pub fn device(&self, py: Python) -> PyDevice {
        PyDevice(self.with_cell(py, |value| value.device().clone()))
    }

    /// An array with the same elements, which shares no writes with this one.
    fn copy(&self, py: Python) -> Result<Self> {
        self.value(py).map(Self::from)
    }

    fn __copy__(&self, py: Python) -> Result<Self> {
        self.copy(py)
    }

    fn __deepcopy__(&self, py: Python, _memo: &Bound<PyAny>) -> Result<Self> {
        self.copy(py)
    }

    /// Converts the elements, as `smelta.astype` does.
    #[pyo3(name = "astype", signature = (dtype, *, copy=true, device=None))]
    fn astype_method(slf: &Bound<Self>, dtype: PyDType, copy: bool, device: Option<DeviceArg>) -> Result<Py<Self>> {
        astype(slf, dtype, copy, device)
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

    fn __repr__(&self, py: Python) -> Result<String> {
        let value = self.read(py)?.array;
        Ok(released(py, || internal::python_repr(&value))?)
    }

    fn __str__(&self, py: Python) -> Result<String> {
        let value = self.read(py)?.array;
        Ok(released(py, || internal::text(&value, None))?)
    }
}

/// Converts the elements to `dtype`, and moves them to `device`.
///
/// A float becomes an integer by dropping its fraction and saturating, with NaN giving 0, and an integer
/// wraps. With `copy=False`, an array that needs no change is the result itself.
#[pyfunction]
#[pyo3(signature = (x, dtype, /, *, copy=true, device=None))]
fn astype(x: &Bound<PyArray>, dtype: PyDType, copy: bool, device: Option<DeviceArg>) -> Result<Py<PyArray>> {
    let (py, PyDType(dtype)) = (x.py(), dtype);
    let device = device.filter(|device| device.0 != x.get().device(py).0);
    if device.is_none() && !copy && dtype == x.get().dtype(py).0 {
        return Ok(x.clone().unbind());
    }
    let converted = x.get().read(py)?.then(|value| {
        Ok(match device {
            None => value.astype(dtype),
            Some(DeviceArg(device)) => released(py, || match value.device().supports(dtype) {
                true => value.astype(dtype)?.to_device(&device),
                false => value.to_device(&device)?.astype(dtype),
            }),
        }?)
    })?;
    Ok(Py::new(py, PyArray::from(converted))?)
}

/// The values to compute for some arrays. A view needs that of its cell, where the result is kept.
fn cell_values(name: &str, arrays: &Bound<PyTuple>) -> Result<SmallVec<[Array; 4]>> {
    let whole = |object: Borrowed<PyAny>| match object.cast::<PyArray>() {
        Ok(array) => Ok(array.get().whole(arrays.py())),
        Err(_) => raise!(DType, "{name}: each argument must be a Smelta array, not {}", object.get_type().name()?),
    };
    arrays.iter_borrowed().map(whole).collect()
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
    let values = cell_values("eval", arrays)?;
    Ok(released(arrays.py(), || smelta::eval(values))?)
}

/// Describes the kernels that `eval` would run, their bytes, and why each cut between them is made.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn explain(arrays: &Bound<PyTuple>) -> Result<String> {
    let values = cell_values("explain", arrays)?;
    Ok(released(arrays.py(), || smelta::explain(values)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyArray>()?;
    crate::add_functions!(module: astype, eval, explain);
    Ok(())
}
