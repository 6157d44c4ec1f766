//! Arguments that stand for arrays: Smelta's own, numbers, and data on the host.
//!
//! What no device can hold, such as text or another library's labelled array, raises `HostOnly`. The public function
//! then hands the whole call over to NumPy.

use std::ops::Deref;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};
use smallvec::SmallVec;
use smelta::{Array, Device};
use smelta_core::MAX_RANK;

use crate::array::PyArray;
use crate::asarray::upload_plain;
use crate::device::{self, DeviceArg, PyDevice};
use crate::error::Result;

type Object<'py> = Bound<'py, PyAny>;

/// A function's only array. Data on the host goes to the default device, and a number becomes a scalar.
pub struct ArrayLike<'py>(pub Bound<'py, PyArray>);

impl<'py> FromPyObject<'_, 'py> for ArrayLike<'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(array_on(&object, None)?))
    }
}

impl<'py> Deref for ArrayLike<'py> {
    type Target = Bound<'py, PyArray>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl ArrayLike<'_> {
    /// The elements as they are now.
    #[inline]
    pub fn value(&self) -> Result<Array> {
        self.get().value(self.py())
    }
}

/// An array as it is. Anything else goes to `device`, or else to the default one.
#[inline]
pub fn array_on<'py>(object: &Object<'py>, device: Option<&Device>) -> Result<Bound<'py, PyArray>> {
    object.cast::<PyArray>().map_or_else(|_| uploaded(object, device), |array| Ok(array.clone()))
}

/// The same, as a value.
pub fn value_on(object: &Object, device: &Device) -> Result<Array> {
    array_on(object, Some(device))?.get().value(object.py())
}

#[inline(never)]
fn uploaded<'py>(object: &Object<'py>, device: Option<&Device>) -> Result<Bound<'py, PyArray>> {
    static UPLOAD: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    let device = device::opened(py, device_of(object).or(device.cloned()).map(DeviceArg))?;
    if let Some(array) = upload_plain(object, &device)? {
        return Ok(PyArray::from(array).into_pyobject(py)?);
    }
    let array = UPLOAD.import(py, "smelta._creation", "upload_operand")?.call1((object, PyDevice(device)))?;
    Ok(array.cast_into().map_err(PyErr::from)?)
}

/// The device of an array, or of the array that nested lists start with.
pub fn device_of(object: &Object) -> Option<Device> {
    let mut leading = object.clone();
    for _ in 0..=MAX_RANK {
        if let Ok(array) = leading.cast::<PyArray>() {
            return Some(array.get().describe(object.py()).1);
        }
        let is_nest = leading.is_instance_of::<PyList>() || leading.is_instance_of::<PyTuple>();
        leading = is_nest.then(|| leading.get_item(0).ok())??;
    }
    None
}

/// Several arrays of one call. Numbers keep their own types, and go with host data to the device of the rest.
pub fn arrays<'py>(objects: impl IntoIterator<Item = Object<'py>>) -> Result<SmallVec<[Bound<'py, PyArray>; 2]>> {
    let objects: SmallVec<[_; 2]> = objects.into_iter().collect();
    let are_arrays = objects.iter().all(|object| object.is_instance_of::<PyArray>());
    let device = if are_arrays { None } else { objects.iter().find_map(device_of) };
    objects.iter().map(|object| array_on(object, device.as_ref())).collect()
}

/// The same, as values.
pub fn values<const N: usize>(objects: [&Object; N]) -> Result<[Array; N]> {
    let are_arrays = objects.iter().all(|object| object.is_instance_of::<PyArray>());
    let device = if are_arrays { None } else { objects.into_iter().find_map(device_of) };
    let value = |object: &Object| array_on(object, device.as_ref())?.get().value(object.py());
    let values = objects.into_iter().map(value).collect::<Result<SmallVec<[Array; 4]>>>()?;
    let mut values = values.into_iter();
    Ok(objects.map(|_| values.next().expect("there is one for each")))
}

/// The same, for the items of a sequence or the rows of an array.
pub fn values_in(sequence: &Object) -> Result<Vec<Array>> {
    let items = sequence.try_iter()?.collect::<PyResult<SmallVec<[_; 2]>>>()?;
    arrays(items)?.iter().map(|array| array.get().value(sequence.py())).collect()
}

/// The arrays of a call that Python code makes.
#[pyfunction]
#[pyo3(signature = (*objects))]
fn _operands<'py>(objects: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyList>> {
    Ok(PyList::new(objects.py(), arrays(objects)?)?)
}

#[pyfunction]
#[pyo3(signature = (object, device=None, /))]
fn _operand<'py>(object: &Object<'py>, device: Option<DeviceArg>) -> Result<Bound<'py, PyArray>> {
    array_on(object, device.as_ref().map(|device| &device.0))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    crate::add_functions!(module: _operand, _operands);
    Ok(())
}
